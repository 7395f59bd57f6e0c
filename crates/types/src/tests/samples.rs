//! Random values of every type, with many ties, near ties and extremes.

use fastrand::Rng;
use stampede_vector::Vector;

use crate::*;

pub fn types() -> Vec<Type> {
    let modified = [
        Type::numeric(15, 2),
        Type::numeric(18, 0),
        Type::numeric(30, 4),
        Type::BPCHAR.with_max_chars(4),
        Type::BPCHAR.with_max_chars(25),
        Type::VARCHAR.with_max_chars(4),
    ];
    let scalars = Kind::ALL
        .iter()
        .filter(|kind| {
            !matches!(kind, Kind::Enum | Kind::Polymorphic | Kind::AclItem | Kind::NodeTree | Kind::Refcursor)
        })
        .map(|&kind| Type::of(kind))
        .chain(modified);
    scalars.flat_map(|ty| [ty, ty.array()]).filter(|ty| ty.oid().0 != 0).collect()
}

/// About one row in eight is NULL.
pub fn column(ty: Type, rows: usize, rng: &mut Rng) -> Vector {
    let mut vector = Vector::new(ty.layout());
    while vector.len() < rows {
        let mut value = Vec::new();
        if rng.u8(..8) == 0 {
            vector.push_null();
        } else if ty.is_array {
            let elements = column(ty.element(), rng.usize(..5), rng);
            let (len, lower) = (elements.len() as i32, rng.i32(0..2));
            let dimensions = [Dimension { len, lower }, Dimension { len: 1, lower: 1 }];
            Array::write(ty.element(), Some(&dimensions[..rng.usize(1..3)]), elements.iter(), &mut value)
                .unwrap();
            vector.push(Some(&value));
        } else if ty.kind == Kind::Record {
            let fields = [Type::BOOL, Type::numeric(15, 2), Type::TEXT].map(|ty| (ty, column(ty, 1, rng)));
            Record::write(fields.iter().map(|(ty, field)| (*ty, field.get(0))), &mut value).unwrap();
            vector.push(Some(&value));
        } else {
            // A text that doesn't fit the type pushes nothing, and another is drawn.
            let _ = Codec::new(ty).parse(text(ty.kind, rng).as_bytes(), &Formats::default(), &mut vector);
        }
    }
    vector
}

/// Usually, but not always, a value of the kind.
pub fn text(kind: Kind, rng: &mut Rng) -> String {
    let mut join = |pieces: &str, most: usize| -> String {
        let pieces: Vec<_> = pieces.split('|').collect();
        (0..rng.usize(most.min(2) % 2..=most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
    };
    match kind {
        Kind::Bool | Kind::Void => join("t|f", 1),
        Kind::Int2 | Kind::Int4 | Kind::Int8 | Kind::Oid | Kind::Xid | crate::oid_alias!() => {
            join("-|||+", 1)
                + &join("0|1|9|.|x|32767|32768|2147483648|9223372036854775807|9223372036854775808", 3)
        }
        Kind::Float4 | Kind::Float8 => join("0|-0|NaN|-NaN|inf|-inf|1|-1|1.5|1e-40|-1e-40|3e38|0.1|1e300", 1),
        Kind::Numeric => {
            join("-||", 1)
                + &join(
                    "NaN|inf|0|0|1|1|10|25|995|12345|9223372036854775808|123456789012345678901234567890123456789012",
                    1,
                )
                + &join("||.|.0|.5|.50|.05|.995|.000000000000000000000|.000000000000000000001", 1)
                + &join("||||||e1|e59|e60|e70|e-60|e-61|e-70", 1)
        }
        Kind::Text
        | Kind::Varchar
        | Kind::Bpchar
        | Kind::Name
        | Kind::Unknown
        | Kind::NodeTree
        | Kind::Refcursor
        | Kind::Char
        | Kind::Enum
        | Kind::Polymorphic
        | Kind::Record => join("a|b| | |\u{1}|é|\"|\\|,|{|NULL|a long shared prefix", 4),
        Kind::Bytea => format!("\\x{}", join("00|01|02|fe|ff", 4)),
        Kind::Uuid | Kind::AclItem => (0..4).map(|_| join("00000000|80000000|000000ff", 1)).collect(),
        Kind::Date | Kind::Timestamp | Kind::Timestamptz => {
            join(
                "infinity|-infinity|2000-01-01|1999-12-31|2024-02-29|2023-02-29|0000-01-01|0044-03-15 BC|294276-12-31",
                1,
            ) + &join("|| 00:00:00.000001| 23:59:59+02", 1)
        }
        Kind::Time => join("00:00|24:00|12:00:00.5|00:00:00.000001", 1),
        Kind::Interval => {
            join("infinity|-infinity|1 mon |30 days |-1 day |720 hours |24 hours |178000000 years ", 2)
        }
        Kind::Int2Vector | Kind::OidVector => join("0 |1 |300 ", 3),
        Kind::Timetz => join("00:00|24:00|12:00:00.5|13:00:00.5", 1) + &join("+00|+01|-15:59:59|+15:59", 1),
        Kind::Json | Kind::Jsonb => json_text(2, rng),
        Kind::Inet | Kind::Cidr => {
            join("0.0.0.0|10|10.0.0.0|10.1.0.0|10.0.0.1|255.255.255.255|::|::1.2.3.4|a00::", 1)
                + &join("||/0|/8|/16|/32", 1)
        }
        Kind::Macaddr | Kind::Macaddr8 => (0..3).map(|_| join("0000|8000|00ff", 1)).collect(),
        Kind::Bit | Kind::Varbit => join("0|1|00000000|1111111", 4),
        Kind::Money => join("-||$", 1) + &join("0|0.005|1,000|92233720368547758.07|92233720368547758.08", 1),
        Kind::Jsonpath => join("$|strict $.a[*]|$ ? (@ > 1)", 1),
        Kind::Point => join("(0,0)|1,-1|(1e300,inf)|(0.1,0)", 1),
        Kind::Tid => join("(0,0)|(0,65535)|(1,0)|(4294967295,1)", 1),
        Kind::Xid8 => join("0|1|010|-1|18446744073709551616", 1),
        Kind::PgSnapshot | Kind::TxidSnapshot => join("1:1:|3:9:3,5|3:9:5,5,|9:3:", 1),
        Kind::Lsn => join("0/0|0/FFFFFFFF|1/0|FFFFFFFF/0", 1),
    }
}

fn json_text(depth: usize, rng: &mut Rng) -> String {
    const SCALARS: [&str; 10] =
        ["null", "true", "false", "0", "1", "1.0", "-1e300", r#""""#, r#""a""#, r#""a\n\u00e9""#];
    let keys = ["b", "c", "aa"].map(|key| rng.bool().then_some(key));
    let choice = if depth == 0 { 0 } else { rng.u8(..3) };
    let mut members = |show: fn(&str, String) -> String| {
        keys.iter().flatten().map(|key| show(key, json_text(depth - 1, rng))).collect::<Vec<_>>().join(",")
    };
    match choice {
        1 => format!("[{}]", members(|_, value| value)),
        2 => format!("{{{}}}", members(|key, value| format!("\"{key}\":{value}"))),
        _ => SCALARS[rng.usize(..SCALARS.len())].into(),
    }
}
