//! The description of a type.

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_vector::Layout;

use crate::{Collation, Identity, Polymorphic};

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $constant:ident $name:literal $sql_name:literal $oid:literal $array_oid:literal $layout:ident,)*) => {
        /// A type without its modifier.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Kind {
            $($(#[$doc])* $kind,)*
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            /// The name in `pg_type`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            /// The name in messages.
            pub const fn sql_name(self) -> &'static str {
                match self { $(Self::$kind => $sql_name,)* }
            }

            const fn oids(self) -> (u32, u32) {
                match self { $(Self::$kind => ($oid, $array_oid),)* }
            }

            #[inline]
            const fn from_oid(oid: u32) -> Option<Self> {
                match oid { $($oid => Some(Self::$kind),)* _ => None }
            }

            #[inline]
            const fn layout(self) -> Layout {
                match self { $(Self::$kind => Layout::$layout,)* }
            }
        }

        impl Type {
            $(pub const $constant: Self = Self::of(Kind::$kind);)*
        }
    };
}

kinds! {
    /// A byte that is 0 or 1.
    Bool BOOL "bool" "boolean" 16 1000 Fixed1,
    Int2 INT2 "int2" "smallint" 21 1005 Fixed2,
    Int4 INT4 "int4" "integer" 23 1007 Fixed4,
    Int8 INT8 "int8" "bigint" 20 1016 Fixed8,
    Float4 FLOAT4 "float4" "real" 700 1021 Fixed4,
    Float8 FLOAT8 "float8" "double precision" 701 1022 Fixed8,
    /// See [`Type::packed_scale`] for the second of its two forms.
    Numeric NUMERIC "numeric" "numeric" 1700 1231 Varying,
    Text TEXT "text" "text" 25 1009 Varying,
    Varchar VARCHAR "varchar" "character varying" 1043 1015 Varying,
    /// `char(n)`, held with its padding.
    Bpchar BPCHAR "bpchar" "character" 1042 1014 Varying,
    Name NAME "name" "name" 19 1003 Varying,
    /// The one-byte type of the system catalogs.
    Char CHAR "char" "\"char\"" 18 1002 Fixed1,
    Bytea BYTEA "bytea" "bytea" 17 1001 Varying,
    Uuid UUID "uuid" "uuid" 2950 2951 Fixed16,
    /// Days since 2000-01-01.
    Date DATE "date" "date" 1082 1182 Fixed4,
    /// Microseconds since midnight.
    Time TIME "time" "time without time zone" 1083 1183 Fixed8,
    /// Microseconds since 2000-01-01.
    Timestamp TIMESTAMP "timestamp" "timestamp without time zone" 1114 1115 Fixed8,
    /// Microseconds since 2000-01-01 in UTC.
    Timestamptz TIMESTAMPTZ "timestamptz" "timestamp with time zone" 1184 1185 Fixed8,
    Interval INTERVAL "interval" "interval" 1186 1187 Fixed16,
    Oid OID "oid" "oid" 26 1028 Fixed4,
    Regclass REGCLASS "regclass" "regclass" 2205 2210 Fixed4,
    Regtype REGTYPE "regtype" "regtype" 2206 2211 Fixed4,
    Regproc REGPROC "regproc" "regproc" 24 1008 Fixed4,
    Regprocedure REGPROCEDURE "regprocedure" "regprocedure" 2202 2207 Fixed4,
    Regoper REGOPER "regoper" "regoper" 2203 2208 Fixed4,
    Regoperator REGOPERATOR "regoperator" "regoperator" 2204 2209 Fixed4,
    Regnamespace REGNAMESPACE "regnamespace" "regnamespace" 4089 4090 Fixed4,
    Regrole REGROLE "regrole" "regrole" 4096 4097 Fixed4,
    Regcollation REGCOLLATION "regcollation" "regcollation" 4191 4192 Fixed4,
    /// This and the next are held as arrays whose subscripts start at zero.
    Int2Vector INT2_VECTOR "int2vector" "int2vector" 22 1006 Varying,
    OidVector OID_VECTOR "oidvector" "oidvector" 30 1013 Varying,
    /// An expression in the catalogs, as its stored SQL text.
    NodeTree NODE_TREE "pg_node_tree" "pg_node_tree" 194 0 Varying,
    /// The name of a cursor.
    Refcursor REFCURSOR "refcursor" "refcursor" 1790 2201 Varying,
    /// A row id, as `RowId::to_i64` gives it.
    Tid TID "tid" "tid" 27 1010 Fixed8,
    Xid XID "xid" "xid" 28 1011 Fixed4,
    Xid8 XID8 "xid8" "xid8" 5069 271 Fixed8,
    /// As `TransactionSnapshot::to_bytes` gives it.
    PgSnapshot PG_SNAPSHOT "pg_snapshot" "pg_snapshot" 5038 5039 Varying,
    TxidSnapshot TXID_SNAPSHOT "txid_snapshot" "txid_snapshot" 2970 2949 Varying,
    /// As `acl::AclItem::to_bytes` gives it.
    AclItem ACLITEM "aclitem" "aclitem" 1033 1034 Fixed16,
    /// A position in the log.
    Lsn LSN "pg_lsn" "pg_lsn" 3220 3221 Fixed8,
    /// A [`TimeTz`](crate::datetime::TimeTz), packed.
    Timetz TIMETZ "timetz" "time with time zone" 1266 1270 Fixed8,
    Json JSON "json" "json" 114 199 Varying,
    Jsonb JSONB "jsonb" "jsonb" 3802 3807 Varying,
    /// Held as the text that it prints as.
    Jsonpath JSONPATH "jsonpath" "jsonpath" 4072 4073 Varying,
    Inet INET "inet" "inet" 869 1041 Varying,
    Cidr CIDR "cidr" "cidr" 650 651 Varying,
    Macaddr MACADDR "macaddr" "macaddr" 829 1040 Fixed8,
    Macaddr8 MACADDR8 "macaddr8" "macaddr8" 774 775 Fixed8,
    /// Held as its digits, as is `varbit`.
    Bit BIT "bit" "bit" 1560 1561 Varying,
    Varbit VARBIT "varbit" "bit varying" 1562 1563 Varying,
    /// Cents.
    Money MONEY "money" "money" 790 791 Fixed8,
    Point POINT "point" "point" 600 1017 Fixed16,
    /// A row value. It carries the types of its fields.
    Record RECORD "record" "record" 2249 2287 Varying,
    /// See [`Labels`](crate::Labels). Without an identity, it is the pseudo-type for any enum.
    Enum ENUM "anyenum" "anyenum" 3500 0 Varying,
    /// The type of a function's parameter, and never of a value. Its identity tells which [`Polymorphic`].
    Polymorphic ANY_ELEMENT "anyelement" "anyelement" 2283 0 Varying,
    Void VOID "void" "void" 2278 0 Fixed1,
    /// A string literal or a parameter whose type is still to be inferred. Held as text.
    Unknown UNKNOWN "unknown" "unknown" 705 0 Varying,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    pub kind: Kind,
    /// An array of `kind`, of any number of dimensions.
    pub is_array: bool,
    /// The length, precision or fields, as PostgreSQL's `atttypmod` encodes them.
    pub modifier: i32,
    #[serde(default, skip_serializing_if = "Identity::is_built_in")]
    pub identity: Identity,
}

impl Type {
    pub const NO_MODIFIER: i32 = -1;

    /// The most digits that always fit in 64 bits.
    const MAX_PACKED_DIGITS: i32 = 18;

    pub const fn of(kind: Kind) -> Self {
        Self { kind, is_array: false, modifier: Self::NO_MODIFIER, identity: Identity::BUILT_IN }
    }

    /// A packed `numeric` changes its layout here, so its values need a cast.
    pub const fn without_modifier(self) -> Self {
        Self { modifier: Self::NO_MODIFIER, ..self }
    }

    pub(crate) const fn built_in_oid(self) -> Oid {
        let (oid, array_oid) = self.kind.oids();
        Oid(if self.is_array { array_oid } else { oid })
    }

    #[inline]
    pub(crate) fn from_built_in_oid(oid: Oid) -> Option<Self> {
        let arrays = Kind::ALL.iter().map(|&kind| Self::of(kind).array());
        let mut others = arrays.chain(Polymorphic::all().map(Polymorphic::to_type));
        Kind::from_oid(oid.0).map(Self::of).or_else(|| others.find(|other| oid.0 != 0 && other.oid() == oid))
    }

    /// The `p` and `s` of `numeric(p,s)`.
    #[inline]
    pub const fn precision_and_scale(self) -> Option<(i32, i32)> {
        if !matches!(self.kind, Kind::Numeric) || self.modifier < 4 {
            return None;
        }
        let bits = self.modifier - 4;
        Some((bits >> 16, ((bits & 0x7ff) ^ 0x400) - 0x400))
    }

    /// A `numeric(p,s)` of up to 18 digits is *packed*: an `i64` that is the value times `10^s`, with
    /// `i64::MAX` for NaN. Returns `s` for such a type.
    #[inline]
    pub const fn packed_scale(self) -> Option<u32> {
        match self.precision_and_scale() {
            Some((..=Self::MAX_PACKED_DIGITS, scale @ 0..=Self::MAX_PACKED_DIGITS)) if !self.is_array => {
                Some(scale as u32)
            }
            _ => None,
        }
    }

    /// Every vector of this type has this layout, in memory and in pages.
    #[inline]
    pub const fn layout(self) -> Layout {
        if self.is_array {
            Layout::Varying
        } else if self.packed_scale().is_some() {
            Layout::Fixed8
        } else {
            self.kind.layout()
        }
    }

    /// Whether SQL can group values of this type.
    pub const fn has_equality(self) -> bool {
        !matches!(
            self.kind,
            Kind::Void | Kind::Json | Kind::Jsonpath | Kind::Point | Kind::PgSnapshot | Kind::TxidSnapshot
        )
    }

    /// Whether SQL can sort values of this type.
    pub const fn has_order(self) -> bool {
        self.has_equality() && !matches!(self.kind, Kind::Xid)
    }

    pub const fn is_collatable(self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Varchar | Kind::Bpchar | Kind::Name)
    }
}

/// How one column of a key is ordered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SortOrder {
    pub descending: bool,
    pub nulls_first: bool,
    pub collation: Collation,
}
