//! The kinds of token. Each keyword is a kind of its own, spelled as in SQL, so that the grammar reads like SQL.
//!
//! An unreserved keyword that the grammar never asks for is left out: it behaves just like any other word.

/// Where a word may stand as a name without quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordClass {
    /// Anywhere.
    Unreserved,
    /// As a column or a table, but not as a function or a type.
    Column,
    /// As a function or a type, but not as a column or a table.
    Function,
    /// Only after AS or a dot.
    Reserved,
}

macro_rules! kinds {
    ($($other:ident)*; $($class:ident: $($keyword:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        pub enum Kind {
            $($($keyword,)*)*
            $($other,)*
        }

        /// In the order of `Kind`, which indexes it.
        const KEYWORDS: &[(Kind, &str, WordClass)] =
            &[$($((Kind::$keyword, stringify!($keyword), WordClass::$class),)*)*];
    };
}

kinds! {
    Word QuotedName StringLiteral BitString IntegerLiteral DecimalLiteral Parameter
    LeftParen RightParen LeftBracket RightBracket Comma Semicolon Dot Colon DoubleColon NamedArrow
    Plus Minus Star Slash Percent Caret Equals Comparison OtherOperator Stray Invalid End;

    Reserved:
        ALL ANALYSE ANALYZE AND ANY ARRAY AS ASC ASYMMETRIC BOTH CASE CAST CHECK COLLATE COLUMN CONSTRAINT
        CREATE CURRENT_CATALOG CURRENT_DATE CURRENT_ROLE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER DEFAULT
        DEFERRABLE DESC DISTINCT DO ELSE END EXCEPT FALSE FETCH FOR FOREIGN FROM GRANT GROUP HAVING IN INITIALLY
        INTERSECT INTO LATERAL LEADING LIMIT LOCALTIME LOCALTIMESTAMP NOT NULL OFFSET ON ONLY OR ORDER PLACING
        PRIMARY REFERENCES RETURNING SELECT SESSION_USER SOME SYMMETRIC SYSTEM_USER TABLE THEN TO TRAILING TRUE
        UNION UNIQUE USER USING VARIADIC WHEN WHERE WINDOW WITH;
    Function:
        AUTHORIZATION BINARY COLLATION CONCURRENTLY CROSS CURRENT_SCHEMA FREEZE FULL ILIKE INNER IS ISNULL JOIN
        LEFT LIKE NATURAL NOTNULL OUTER OVERLAPS RIGHT SIMILAR TABLESAMPLE VERBOSE;
    Column:
        BETWEEN BIGINT BIT BOOLEAN CHAR CHARACTER COALESCE DEC DECIMAL EXISTS EXTRACT FLOAT GREATEST GROUPING
        INOUT INT INTEGER INTERVAL JSON JSON_ARRAY JSON_ARRAYAGG JSON_EXISTS JSON_OBJECT JSON_OBJECTAGG
        JSON_QUERY JSON_SCALAR JSON_SERIALIZE JSON_TABLE JSON_VALUE LEAST MERGE_ACTION NATIONAL NCHAR NONE
        NORMALIZE NULLIF NUMERIC OUT OVERLAY POSITION PRECISION REAL ROW SETOF SMALLINT SUBSTRING TIME TIMESTAMP
        TREAT TRIM VALUES VARCHAR XMLATTRIBUTES XMLCONCAT XMLELEMENT XMLEXISTS XMLFOREST XMLNAMESPACES XMLPARSE
        XMLPI XMLROOT XMLSERIALIZE XMLTABLE;
    Unreserved:
        ABORT ABSOLUTE ACCESS ACTION ADD ADMIN ALTER ALWAYS ASENSITIVE AT ATOMIC BACKWARD BEGIN BY CACHE CASCADE
        CASCADED CATALOG CHAIN CHARACTERISTICS CHECKPOINT CLOSE CLUSTER COMMENTS COMMIT COMMITTED COMPRESSION
        CONFLICT CONNECTION CONSTRAINTS CONTENT CONTINUE COPY CSV CUBE CURRENT CURSOR CYCLE DATA DATABASE DAY
        DEALLOCATE DECLARE DEFAULTS DEFERRED DELETE DELIMITER DELIMITERS DISCARD DOCUMENT DOUBLE DROP ENCODING
        ENCRYPTED ENFORCED ESCAPE EXCLUDE EXCLUDING EXCLUSIVE EXECUTE EXPLAIN EXPRESSION FILTER FIRST FOLLOWING
        FORCE FORWARD GENERATED GLOBAL GROUPS HEADER HOLD HOUR IDENTITY IF IMMEDIATE INCLUDE INCLUDING INCREMENT
        INDEX INDEXES INHERIT INHERITS INSENSITIVE INSERT ISOLATION KEY LAST LEVEL LOCAL LOCK LOCKED LOGGED
        MATCH MATERIALIZED MAXVALUE MERGE MINUTE MINVALUE MODE MONTH MOVE NAME NAMES NEW NEXT NFC NFD NFKC NFKD
        NO NORMALIZED NOTHING NOWAIT NULLS OF OIDS OLD OPERATOR OPTION OPTIONS ORDINALITY OTHERS OVER OVERRIDING
        OWNED OWNER PARTIAL PARTITION PASSWORD PERIOD PLANS PRECEDING PREPARE PREPARED PRESERVE PRIOR PROGRAM
        QUOTE RANGE READ RECURSIVE REINDEX RELATIVE RELEASE RENAME REPEATABLE REPLACE RESET RESTART RESTRICT ROLE
        ROLLBACK ROLLUP ROWS SAVEPOINT SCHEMA SCROLL SEARCH SECOND SEQUENCE SEQUENCES SERIALIZABLE SESSION SET
        SETS SHARE SHOW SIMPLE SKIP SNAPSHOT START STATISTICS STDIN STDOUT STORAGE STORED SYSID SYSTEM
        TABLESPACE TEMP TEMPORARY TIES TRANSACTION TRUNCATE TYPE UESCAPE UNBOUNDED UNCOMMITTED UNKNOWN UNLOGGED
        UNTIL UPDATE VACUUM VALID VALIDATE VALUE VARYING VIEW VIRTUAL WITHIN WITHOUT WORK WRITE XML YEAR ZONE;
}

/// The keywords that have no kind.
const OTHER_KEYWORDS: &str = "absent after aggregate also assertion assignment attach attribute before breadth call \
    called class columns comment conditional configuration conversion cost definer depends depth detach dictionary \
    disable domain each empty enable enum error event extension external family finalize format function functions \
    granted handler immutable implicit import indent inline input instead invoker keep keys label language large \
    leakproof listen load location mapping matched method nested notify object objects off omit parallel parameter \
    parser passing path plan policy privileges procedural procedure procedures publication quotes reassign ref \
    referencing refresh replica return returns revoke routine routines rule scalar schemas security server source sql \
    stable standalone statement strict string strip subscription support tables target template text transform \
    trigger trusted types unconditional unencrypted unlisten validator version views volatile whitespace wrapper yes";

/// PostgreSQL's keywords in order, each with its class and whether it can name an output column without AS.
pub fn keywords() -> Vec<(String, WordClass, bool)> {
    let with_kinds =
        KEYWORDS.iter().map(|&(kind, word, class)| (word.to_lowercase(), class, kind.is_bare_label()));
    let others = OTHER_KEYWORDS.split(' ').map(|word| (word.into(), WordClass::Unreserved, true));
    let mut all: Vec<_> = with_kinds.chain(others).collect();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

const SLOT_BITS: u32 = 11;
const SLOT_COUNT: usize = 1 << SLOT_BITS;
const VACANT: u16 = u16::MAX;

/// Indexes into `KEYWORDS`, by open addressing. Sparse, so that most names are ruled out by one load.
static SLOTS: [u16; SLOT_COUNT] = {
    let mut slots = [VACANT; SLOT_COUNT];
    let mut index = 0;
    while index < KEYWORDS.len() {
        let mut slot = first_slot(KEYWORDS[index].1.as_bytes());
        while slots[slot] != VACANT {
            slot = (slot + 1) % SLOT_COUNT;
        }
        slots[slot] = index as u16;
        index += 1;
    }
    slots
};

/// Ignores case. The word is not empty.
const fn first_slot(word: &[u8]) -> usize {
    let sample = u32::from_le_bytes([word[0], word[word.len() / 2], word[word.len() - 1], word.len() as u8]);
    ((sample | 0x0020_2020).wrapping_mul(0x9E37_79B1) >> (32 - SLOT_BITS)) as usize
}

impl Kind {
    /// The keyword that a word spells, or else `Word`. The word is not empty.
    pub fn of_word(word: &[u8]) -> Self {
        let mut slot = first_slot(word);
        while let Some((kind, spelling, _)) = KEYWORDS.get(usize::from(SLOTS[slot])) {
            if word.eq_ignore_ascii_case(spelling.as_bytes()) {
                return *kind;
            }
            slot = (slot + 1) % SLOT_COUNT;
        }
        Self::Word
    }

    /// Absent for a token that is neither a name nor a keyword.
    pub fn word_class(self) -> Option<WordClass> {
        match self {
            Self::Word | Self::QuotedName => Some(WordClass::Unreserved),
            _ => KEYWORDS.get(self as usize).map(|keyword| keyword.2),
        }
    }

    pub fn is_label(self) -> bool {
        self.word_class().is_some()
    }

    pub fn is_column_name(self) -> bool {
        matches!(self.word_class(), Some(WordClass::Unreserved | WordClass::Column))
    }

    pub fn is_function_name(self) -> bool {
        matches!(self.word_class(), Some(WordClass::Unreserved | WordClass::Function))
    }

    pub fn is_only_function_name(self) -> bool {
        self.word_class() == Some(WordClass::Function)
    }

    pub fn is_nonreserved_word(self) -> bool {
        self.word_class().is_some_and(|class| class != WordClass::Reserved)
    }

    /// Whether it can name an output column without AS.
    pub fn is_bare_label(self) -> bool {
        use Kind::*;
        const NEED_AS: &[Kind] = &[
            ARRAY, AS, CHAR, CHARACTER, CREATE, DAY, EXCEPT, FETCH, FILTER, FOR, FROM, GRANT, GROUP, HAVING,
            HOUR, INTERSECT, INTO, ISNULL, LIMIT, MINUTE, MONTH, NOTNULL, OFFSET, ON, ORDER, OVER, OVERLAPS,
            PRECISION, RETURNING, SECOND, TO, UNION, VARYING, WHERE, WINDOW, WITH, WITHIN, WITHOUT, YEAR,
        ];
        self.is_label() && !NEED_AS.contains(&self)
    }

    pub fn is_operator(self) -> bool {
        use Kind::*;
        matches!(self, Plus | Minus | Star | Slash | Percent | Caret | Equals | Comparison | OtherOperator)
    }
}
