//! PostgreSQL's error codes, under its condition names.

use std::fmt;

/// A five-character SQLSTATE.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SqlState([u8; 5]);

impl SqlState {
    /// Takes any five digits and capital letters.
    pub fn parse(text: &str) -> Option<Self> {
        let is_valid = text.bytes().all(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        text.as_bytes().try_into().ok().filter(|_| is_valid).map(Self)
    }

    /// Whether a value is at fault, as in a division by zero.
    pub fn is_data_exception(self) -> bool {
        self.0.starts_with(b"22")
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("codes are ASCII")
    }
}

impl fmt::Debug for SqlState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

pub const SUCCESSFUL_COMPLETION: SqlState = SqlState(*b"00000");
pub const WARNING: SqlState = SqlState(*b"01000");
pub const PROTOCOL_VIOLATION: SqlState = SqlState(*b"08P01");
pub const CONNECTION_FAILURE: SqlState = SqlState(*b"08006");
pub const FEATURE_NOT_SUPPORTED: SqlState = SqlState(*b"0A000");
pub const STACKED_DIAGNOSTICS_ACCESSED_WITHOUT_ACTIVE_HANDLER: SqlState = SqlState(*b"0Z002");
pub const CASE_NOT_FOUND: SqlState = SqlState(*b"20000");
pub const CARDINALITY_VIOLATION: SqlState = SqlState(*b"21000");
pub const DATA_EXCEPTION: SqlState = SqlState(*b"22000");
pub const STRING_DATA_RIGHT_TRUNCATION: SqlState = SqlState(*b"22001");
pub const NUMERIC_VALUE_OUT_OF_RANGE: SqlState = SqlState(*b"22003");
pub const NULL_VALUE_NOT_ALLOWED: SqlState = SqlState(*b"22004");
pub const ERROR_IN_ASSIGNMENT: SqlState = SqlState(*b"22005");
pub const INVALID_DATETIME_FORMAT: SqlState = SqlState(*b"22007");
pub const DATETIME_FIELD_OVERFLOW: SqlState = SqlState(*b"22008");
pub const INVALID_TIME_ZONE_DISPLACEMENT_VALUE: SqlState = SqlState(*b"22009");
pub const SEQUENCE_GENERATOR_LIMIT_EXCEEDED: SqlState = SqlState(*b"2200H");
pub const SUBSTRING_ERROR: SqlState = SqlState(*b"22011");
pub const STRING_DATA_LENGTH_MISMATCH: SqlState = SqlState(*b"22026");
pub const DUPLICATE_JSON_OBJECT_KEY_VALUE: SqlState = SqlState(*b"22030");
pub const INVALID_ARGUMENT_FOR_SQL_JSON_DATETIME_FUNCTION: SqlState = SqlState(*b"22031");
pub const INVALID_SQL_JSON_SUBSCRIPT: SqlState = SqlState(*b"22033");
pub const MORE_THAN_ONE_SQL_JSON_ITEM: SqlState = SqlState(*b"22034");
pub const NO_SQL_JSON_ITEM: SqlState = SqlState(*b"22035");
pub const NON_NUMERIC_SQL_JSON_ITEM: SqlState = SqlState(*b"22036");
pub const SINGLETON_SQL_JSON_ITEM_REQUIRED: SqlState = SqlState(*b"22038");
pub const SQL_JSON_ARRAY_NOT_FOUND: SqlState = SqlState(*b"22039");
pub const SQL_JSON_MEMBER_NOT_FOUND: SqlState = SqlState(*b"2203A");
pub const SQL_JSON_NUMBER_NOT_FOUND: SqlState = SqlState(*b"2203B");
pub const SQL_JSON_OBJECT_NOT_FOUND: SqlState = SqlState(*b"2203C");
pub const SQL_JSON_SCALAR_REQUIRED: SqlState = SqlState(*b"2203F");
pub const DIVISION_BY_ZERO: SqlState = SqlState(*b"22012");
pub const INVALID_PRECEDING_OR_FOLLOWING_SIZE: SqlState = SqlState(*b"22013");
pub const INVALID_ARGUMENT_FOR_NTILE: SqlState = SqlState(*b"22014");
pub const INTERVAL_FIELD_OVERFLOW: SqlState = SqlState(*b"22015");
pub const INVALID_ARGUMENT_FOR_NTH_VALUE: SqlState = SqlState(*b"22016");
pub const INVALID_USE_OF_ESCAPE_CHARACTER: SqlState = SqlState(*b"2200C");
pub const INVALID_REGULAR_EXPRESSION: SqlState = SqlState(*b"2201B");
pub const INVALID_ARGUMENT_FOR_LOG: SqlState = SqlState(*b"2201E");
pub const INVALID_ARGUMENT_FOR_POWER_FUNCTION: SqlState = SqlState(*b"2201F");
pub const INVALID_ARGUMENT_FOR_WIDTH_BUCKET_FUNCTION: SqlState = SqlState(*b"2201G");
pub const INVALID_ROW_COUNT_IN_LIMIT_CLAUSE: SqlState = SqlState(*b"2201W");
pub const INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE: SqlState = SqlState(*b"2201X");
pub const CHARACTER_NOT_IN_REPERTOIRE: SqlState = SqlState(*b"22021");
pub const INVALID_PARAMETER_VALUE: SqlState = SqlState(*b"22023");
pub const INVALID_ESCAPE_SEQUENCE: SqlState = SqlState(*b"22025");
pub const ARRAY_SUBSCRIPT_ERROR: SqlState = SqlState(*b"2202E");
pub const INVALID_TABLESAMPLE_REPEAT: SqlState = SqlState(*b"2202G");
pub const INVALID_TABLESAMPLE_ARGUMENT: SqlState = SqlState(*b"2202H");
pub const INVALID_TEXT_REPRESENTATION: SqlState = SqlState(*b"22P02");
pub const INVALID_BINARY_REPRESENTATION: SqlState = SqlState(*b"22P03");
pub const BAD_COPY_FILE_FORMAT: SqlState = SqlState(*b"22P04");
pub const UNTRANSLATABLE_CHARACTER: SqlState = SqlState(*b"22P05");
pub const NOT_NULL_VIOLATION: SqlState = SqlState(*b"23502");
pub const RESTRICT_VIOLATION: SqlState = SqlState(*b"23001");
pub const FOREIGN_KEY_VIOLATION: SqlState = SqlState(*b"23503");
pub const UNIQUE_VIOLATION: SqlState = SqlState(*b"23505");
pub const CHECK_VIOLATION: SqlState = SqlState(*b"23514");
pub const INVALID_CURSOR_STATE: SqlState = SqlState(*b"24000");
pub const INVALID_TRANSACTION_STATE: SqlState = SqlState(*b"25000");
pub const ACTIVE_SQL_TRANSACTION: SqlState = SqlState(*b"25001");
pub const READ_ONLY_SQL_TRANSACTION: SqlState = SqlState(*b"25006");
pub const NO_ACTIVE_SQL_TRANSACTION: SqlState = SqlState(*b"25P01");
pub const IN_FAILED_SQL_TRANSACTION: SqlState = SqlState(*b"25P02");
pub const IDLE_IN_TRANSACTION_SESSION_TIMEOUT: SqlState = SqlState(*b"25P03");
pub const TRANSACTION_TIMEOUT: SqlState = SqlState(*b"25P04");
pub const INVALID_SQL_STATEMENT_NAME: SqlState = SqlState(*b"26000");
pub const TRIGGERED_DATA_CHANGE_VIOLATION: SqlState = SqlState(*b"27000");
pub const INVALID_GRANTOR: SqlState = SqlState(*b"0L000");
pub const INVALID_GRANT_OPERATION: SqlState = SqlState(*b"0LP01");
pub const PRIVILEGE_NOT_GRANTED: SqlState = SqlState(*b"01007");
pub const PRIVILEGE_NOT_REVOKED: SqlState = SqlState(*b"01006");
pub const DEPRECATED_FEATURE: SqlState = SqlState(*b"01P01");
pub const INVALID_AUTHORIZATION_SPECIFICATION: SqlState = SqlState(*b"28000");
pub const INVALID_PASSWORD: SqlState = SqlState(*b"28P01");
pub const DEPENDENT_OBJECTS_STILL_EXIST: SqlState = SqlState(*b"2BP01");
pub const INVALID_TRANSACTION_TERMINATION: SqlState = SqlState(*b"2D000");
pub const FUNCTION_EXECUTED_NO_RETURN_STATEMENT: SqlState = SqlState(*b"2F005");
pub const INVALID_CURSOR_NAME: SqlState = SqlState(*b"34000");
pub const INVALID_SAVEPOINT_SPECIFICATION: SqlState = SqlState(*b"3B001");
pub const INVALID_CATALOG_NAME: SqlState = SqlState(*b"3D000");
pub const INVALID_SCHEMA_NAME: SqlState = SqlState(*b"3F000");
pub const SERIALIZATION_FAILURE: SqlState = SqlState(*b"40001");
pub const DEADLOCK_DETECTED: SqlState = SqlState(*b"40P01");
pub const INSUFFICIENT_PRIVILEGE: SqlState = SqlState(*b"42501");
pub const SYNTAX_ERROR: SqlState = SqlState(*b"42601");
pub const INVALID_NAME: SqlState = SqlState(*b"42602");
pub const INVALID_COLUMN_DEFINITION: SqlState = SqlState(*b"42611");
pub const NAME_TOO_LONG: SqlState = SqlState(*b"42622");
pub const DUPLICATE_COLUMN: SqlState = SqlState(*b"42701");
pub const AMBIGUOUS_COLUMN: SqlState = SqlState(*b"42702");
pub const UNDEFINED_COLUMN: SqlState = SqlState(*b"42703");
pub const UNDEFINED_OBJECT: SqlState = SqlState(*b"42704");
pub const DUPLICATE_OBJECT: SqlState = SqlState(*b"42710");
pub const DUPLICATE_ALIAS: SqlState = SqlState(*b"42712");
pub const DUPLICATE_FUNCTION: SqlState = SqlState(*b"42723");
pub const AMBIGUOUS_FUNCTION: SqlState = SqlState(*b"42725");
pub const GROUPING_ERROR: SqlState = SqlState(*b"42803");
pub const DATATYPE_MISMATCH: SqlState = SqlState(*b"42804");
pub const WRONG_OBJECT_TYPE: SqlState = SqlState(*b"42809");
pub const CANNOT_COERCE: SqlState = SqlState(*b"42846");
pub const UNDEFINED_FUNCTION: SqlState = SqlState(*b"42883");
pub const GENERATED_ALWAYS: SqlState = SqlState(*b"428C9");
pub const RESERVED_NAME: SqlState = SqlState(*b"42939");
pub const UNDEFINED_TABLE: SqlState = SqlState(*b"42P01");
pub const UNDEFINED_PARAMETER: SqlState = SqlState(*b"42P02");
pub const DUPLICATE_CURSOR: SqlState = SqlState(*b"42P03");
pub const DUPLICATE_DATABASE: SqlState = SqlState(*b"42P04");
pub const DUPLICATE_PREPARED_STATEMENT: SqlState = SqlState(*b"42P05");
pub const DUPLICATE_SCHEMA: SqlState = SqlState(*b"42P06");
pub const DUPLICATE_TABLE: SqlState = SqlState(*b"42P07");
pub const AMBIGUOUS_PARAMETER: SqlState = SqlState(*b"42P08");
pub const AMBIGUOUS_ALIAS: SqlState = SqlState(*b"42P09");
pub const INVALID_COLUMN_REFERENCE: SqlState = SqlState(*b"42P10");
pub const INVALID_FOREIGN_KEY: SqlState = SqlState(*b"42830");
pub const WITH_CHECK_OPTION_VIOLATION: SqlState = SqlState(*b"44000");
pub const INVALID_CURSOR_DEFINITION: SqlState = SqlState(*b"42P11");
pub const INVALID_FUNCTION_DEFINITION: SqlState = SqlState(*b"42P13");
pub const INVALID_TABLE_DEFINITION: SqlState = SqlState(*b"42P16");
pub const INVALID_OBJECT_DEFINITION: SqlState = SqlState(*b"42P17");
pub const INDETERMINATE_DATATYPE: SqlState = SqlState(*b"42P18");
pub const INVALID_RECURSION: SqlState = SqlState(*b"42P19");
pub const WINDOWING_ERROR: SqlState = SqlState(*b"42P20");
pub const COLLATION_MISMATCH: SqlState = SqlState(*b"42P21");
pub const INDETERMINATE_COLLATION: SqlState = SqlState(*b"42P22");
pub const INSUFFICIENT_RESOURCES: SqlState = SqlState(*b"53000");
pub const DISK_FULL: SqlState = SqlState(*b"53100");
pub const OUT_OF_MEMORY: SqlState = SqlState(*b"53200");
pub const TOO_MANY_CONNECTIONS: SqlState = SqlState(*b"53300");
pub const CONFIGURATION_LIMIT_EXCEEDED: SqlState = SqlState(*b"53400");
pub const PROGRAM_LIMIT_EXCEEDED: SqlState = SqlState(*b"54000");
pub const STATEMENT_TOO_COMPLEX: SqlState = SqlState(*b"54001");
pub const TOO_MANY_COLUMNS: SqlState = SqlState(*b"54011");
pub const TOO_MANY_ARGUMENTS: SqlState = SqlState(*b"54023");
pub const OBJECT_NOT_IN_PREREQUISITE_STATE: SqlState = SqlState(*b"55000");
pub const OBJECT_IN_USE: SqlState = SqlState(*b"55006");
pub const CANT_CHANGE_RUNTIME_PARAM: SqlState = SqlState(*b"55P02");
pub const LOCK_NOT_AVAILABLE: SqlState = SqlState(*b"55P03");
pub const UNSAFE_NEW_ENUM_VALUE_USAGE: SqlState = SqlState(*b"55P04");
pub const QUERY_CANCELED: SqlState = SqlState(*b"57014");
pub const ADMIN_SHUTDOWN: SqlState = SqlState(*b"57P01");
pub const CANNOT_CONNECT_NOW: SqlState = SqlState(*b"57P03");
pub const DATABASE_DROPPED: SqlState = SqlState(*b"57P04");
pub const IDLE_SESSION_TIMEOUT: SqlState = SqlState(*b"57P05");
pub const IO_ERROR: SqlState = SqlState(*b"58030");
pub const UNDEFINED_FILE: SqlState = SqlState(*b"58P01");
pub const DUPLICATE_FILE: SqlState = SqlState(*b"58P02");
pub const CONFIG_FILE_ERROR: SqlState = SqlState(*b"F0000");
pub const LOCK_FILE_EXISTS: SqlState = SqlState(*b"F0001");
pub const RAISE_EXCEPTION: SqlState = SqlState(*b"P0001");
pub const NO_DATA_FOUND: SqlState = SqlState(*b"P0002");
pub const TOO_MANY_ROWS: SqlState = SqlState(*b"P0003");
pub const ASSERT_FAILURE: SqlState = SqlState(*b"P0004");
pub const INTERNAL_ERROR: SqlState = SqlState(*b"XX000");
pub const DATA_CORRUPTED: SqlState = SqlState(*b"XX001");
pub const INDEX_CORRUPTED: SqlState = SqlState(*b"XX002");
