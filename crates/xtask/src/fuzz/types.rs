//! The types that the generator knows: their values, and the expressions that give them.
//!
//! A statement must have one right answer, whatever its plan. So floats are small multiples of a quarter, whose
//! sums are exact, and nothing shows which of two equal values (`1.0` and `1.00`) a group has kept.
//!
//! In a form, `$` and a type's letter stand for an expression of that type, and `$_` for one of the form's own.

#[derive(Clone, Copy, PartialEq)]
pub struct Type(&'static Facts);

#[derive(PartialEq)]
pub struct Facts {
    pub letter: char,
    /// Ways to declare a column. The first is the type of constants.
    pub names: &'static [&'static str],
    pub values: &'static [&'static str],
    /// The value of a large table's column, from a number `#` that is not negative.
    pub from_number: &'static str,
    /// Prints equal values `#` alike.
    pub shown: &'static str,
    pub forms: &'static [&'static str],
    pub aggregates: &'static [&'static str],
}

impl std::ops::Deref for Type {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        self.0
    }
}

impl Type {
    /// Whether it can be an array's element.
    pub fn is_scalar(self) -> bool {
        self != ARRAY
    }
}

/// The commoner types are listed more than once.
pub const TYPES: [Type; 29] = [
    INT, INT, INT, INT, INT, INT, TEXT, TEXT, NUMERIC, NUMERIC, FLOAT, BOOL, CHAR, DATE, TIMESTAMP, INTERVAL,
    UUID, ARRAY, JSONB, INT, INT, INT, TEXT, ENUM, PAIR, TIME, BYTEA, INET, MONEY,
];

/// Forms of any type.
pub const CONDITIONALS: [&str; 7] = [
    "coalesce($_, $_)",
    "nullif($_, $_)",
    "CASE WHEN $b THEN $_ ELSE $_ END",
    "CASE WHEN $b THEN $_ END",
    "CASE $i WHEN $i THEN $_ WHEN 1 THEN $_ END",
    "greatest($_, $_)",
    "least($_, $_)",
];

pub const INT: Type = Type(&Facts {
    letter: 'i',
    names: &["int", "int", "smallint", "bigint", "whole"],
    values: &["0", "1", "1", "2", "2", "3", "4", "5", "7", "-1", "-3", "10", "100"],
    from_number: "# - 3",
    shown: "#",
    forms: &[
        "$i + $i",
        "$i - $i",
        "$i + 1",
        "$i * $i",
        "$i / nullif($i, 0)",
        "$i % 3",
        "- $i",
        "abs($i)",
        "$i & $i",
        "$i::bigint",
        "length($t)",
        "length($c)",
        "strpos($t, $t)",
        "$b::int",
        "$d - $d",
        "nullif($n, 'NaN')::int",
        "extract(day FROM $d)::int",
        "cardinality($a)",
        "($a)[$i]",
        "($p).n",
        "array_position($a, $i::int)",
        "num_nulls($i, $t)",
        "regexp_count($t, 'a|b+')",
        "octet_length($y)",
        "masklen($w)",
    ],
    aggregates: &[
        "count(*)",
        "count(@$i)",
        "count(@$t)",
        "sum(@$i::int)",
        "min($i)",
        "max($i)",
        "bit_or($i)",
    ],
});

pub const NUMERIC: Type = Type(&Facts {
    letter: 'n',
    names: &["numeric", "numeric(8,2)", "numeric(24,3)", "numeric(6)"],
    values: &["0", "1", "1.00", "2", "2.5", "-1", "-0.25", "3", "0.125", "99.99", "NaN"],
    from_number: "# * 0.25 - 1",
    shown: "trim_scale(#)",
    forms: &[
        "$n + $n",
        "$n - $i",
        "$n * $n",
        "round($n, 1)",
        "floor($n)",
        "$i::numeric",
        "$n % 2",
        "abs($n)",
    ],
    aggregates: &["sum(@$n)", "avg(@$i)", "sum($i::bigint)", "min($n)", "max($n)", "var_pop($i)"],
});

const FLOAT: Type = Type(&Facts {
    letter: 'f',
    names: &["float8", "real"],
    values: &["0", "-0", "1", "2", "2.5", "-1", "-0.25", "3", "NaN", "Infinity", "-Infinity"],
    from_number: "# * 0.25 - 1",
    shown: "#::float8 + 0",
    forms: &["$f + $f", "$f - $i", "$f * 2", "- $f", "ceil($f)", "$i::float8"],
    aggregates: &["sum(@$f::float8)", "min($f)", "max($f)"],
});

pub const TEXT: Type = Type(&Facts {
    letter: 't',
    names: &["text", "text", "varchar(400)", "text COLLATE \"C\""],
    values: &[
        "",
        "a",
        "a",
        "a ",
        "ab",
        "abc",
        "b",
        "B",
        "a%",
        "1",
        "a long text with a tail",
        "a long text too",
    ],
    from_number: "repeat('ab', # % 9) || #",
    shown: "#",
    forms: &[
        "$t || $t",
        "upper($t)",
        "left($t, $i::int)",
        "substr($t, 2)",
        "btrim($t)",
        "replace($t, 'a', $t)",
        "$i::text",
        "$c::text",
        "concat($t, $i)",
        "$j ->> 'a'",
        "($p).t",
        "$e::text",
        "split_part($t, ' ', 2)",
        "lpad($t, 4, 'x')",
        "regexp_replace($t, '(a|ab)(b*)', '\\2\\1')",
        "format('%s-%L', $i, $t)",
        "array_to_string($a, ',', '*')",
        "to_char($s, 'YY-Mon-DD')",
    ],
    aggregates: &["min($t)", "max($t)", "string_agg(@#, ',' ORDER BY #)"],
});

const CHAR: Type = Type(&Facts {
    letter: 'c',
    names: &["char(4)"],
    values: &["", "a", "a ", "ab", "b", "é", "abcd"],
    from_number: "#::text",
    shown: "#::text",
    forms: &["$t::char(4)"],
    aggregates: &["min($c)", "max($c)"],
});

pub const BOOL: Type = Type(&Facts {
    letter: 'b',
    names: &["boolean"],
    values: &["true", "false"],
    from_number: "# % 3 = 0",
    shown: "#",
    forms: &[
        "$b IS NOT TRUE",
        "$b IS FALSE",
        "$t LIKE 'a%'",
        "$t NOT LIKE '%b_'",
        "$t ILIKE 'b%'",
        "$t ~ '^ab'",
        "starts_with($t, $t)",
        "$i = ANY ($a)",
        "$i <> ALL ($a)",
        "$a @> $a",
        "$j ? 'a'",
        "$i = $n",
        "$i < $n",
        "$i = $f",
        "$d = $s",
        "$d < $s",
        "$c = $t",
        "$p IS NULL",
        "($i, $t) IS NOT NULL",
        "$a && $a",
        "$j @> $j",
        "$w << $w",
    ],
    aggregates: &["bool_and($b)", "bool_or($b)"],
});

const DATE: Type = Type(&Facts {
    letter: 'd',
    names: &["date"],
    values: &["2000-01-01", "2000-01-02", "1999-12-31", "2000-02-29", "1970-01-01"],
    from_number: "date '1999-12-30' + #",
    shown: "#",
    forms: &["$d + $i::int", "$s::date"],
    aggregates: &["min($d)", "max($d)"],
});

const TIMESTAMP: Type = Type(&Facts {
    letter: 's',
    names: &["timestamp", "timestamptz"],
    values: &["2000-01-01", "2000-01-01 12:00", "2000-01-02", "1999-12-31 23:59:59.5", "1970-01-01"],
    from_number: "timestamp '1999-12-31' + # * interval '6 hours'",
    shown: "#",
    forms: &["$s + $v", "date_trunc('day', $s)", "$d::timestamp"],
    aggregates: &["min($s)", "max($s)"],
});

const INTERVAL: Type = Type(&Facts {
    letter: 'v',
    names: &["interval"],
    values: &["0", "1 day", "24 hours", "-1 day", "12 hours", "1 day -1 second"],
    from_number: "# * interval '6 hours'",
    shown: "extract(epoch FROM #)",
    forms: &["$v + $v", "$s - $s", "- $v"],
    aggregates: &["sum($v)", "max($v)"],
});

const UUID: Type = Type(&Facts {
    letter: 'u',
    names: &["uuid"],
    values: &[
        "00000000000000000000000000000000",
        "c4ca4238a0b923820dcc509a6f75849b",
        "ffffffffffffffffffffffffffffffff",
    ],
    from_number: "md5(#::text)::uuid",
    shown: "#",
    forms: &["md5($t)::uuid"],
    aggregates: &[],
});

const ARRAY: Type = Type(&Facts {
    letter: 'a',
    names: &["int[]"],
    values: &["{}", "{1}", "{1,2}", "{2,1}", "{1,NULL}", "{0,3,5}"],
    from_number: "ARRAY[# % 5, #]",
    shown: "#",
    forms: &["ARRAY[$i, $i]::int[]", "$a || $a", "($a)[1:2]", "array_remove($a, 1)"],
    aggregates: &["max($a)"],
});

pub const JSONB: Type = Type(&Facts {
    letter: 'j',
    names: &["jsonb"],
    values: &["null", "1", "\"a\"", "[1, 2]", "{}", "{\"a\": 1}", "{\"a\": \"b\", \"b\": [true]}"],
    from_number: "jsonb_build_object('a', #)",
    shown: "#",
    forms: &["$j -> 'a'", "to_jsonb($i)", "jsonb_build_array($t, $b)"],
    aggregates: &[],
});

const ENUM: Type = Type(&Facts {
    letter: 'e',
    names: &["mood"],
    values: &["sad", "fine", "glad"],
    from_number: "(enum_range(NULL::mood))[# % 3 + 1]",
    shown: "#",
    forms: &["$e::text::mood"],
    aggregates: &["min($e)", "max($e)"],
});

const PAIR: Type = Type(&Facts {
    letter: 'p',
    names: &["pair"],
    values: &["(,)", "(1,)", "(,a)", "(1,a)", "(1,b)", "(2,a)"],
    from_number: "(# % 7, #)::pair",
    shown: "#",
    // Without the call, PostgreSQL would compare the fields with a subquery's columns.
    forms: &["coalesce(($i, $t)::pair)"],
    aggregates: &[],
});

const TIME: Type = Type(&Facts {
    letter: 'h',
    names: &["time", "time(1)"],
    values: &["00:00", "06:00", "12:00", "23:59:59.5", "24:00"],
    from_number: "time '00:00' + # * interval '6 hours'",
    shown: "#",
    forms: &["$h + $v", "$s::time"],
    aggregates: &["min($h)", "max($h)"],
});

const BYTEA: Type = Type(&Facts {
    letter: 'y',
    names: &["bytea"],
    values: &["", "a", "ab", r"\x00", r"\x6100", r"\xff"],
    from_number: "#::int::bytea",
    shown: "#",
    forms: &["$y || $y", "convert_to($t, 'UTF8')", "substr($y, 2)"],
    aggregates: &["max($y)"],
});

const INET: Type = Type(&Facts {
    letter: 'w',
    names: &["inet"],
    values: &["10.0.0.0/8", "10.0.0.1", "10.0.0.1/24", "10.1.0.0/16", "9.0.0.1", "::1", "::/0"],
    from_number: "inet '10.0.0.0' + #",
    shown: "#",
    forms: &["set_masklen($w, 16)", "broadcast($w)"],
    aggregates: &["min($w)", "max($w)"],
});

pub const MONEY: Type = Type(&Facts {
    letter: 'm',
    names: &["money"],
    values: &["0", "1", "-1", "2.50", "0.01"],
    from_number: "(# - 3)::money",
    shown: "#",
    forms: &["$m + $m", "$m * $i", "$i::bigint::money"],
    aggregates: &["sum(@$m)", "max($m)"],
});
