//! The names by which operators can be called as functions, such as `int4pl` and `texteq`.

use stampede_types::Kind;

use crate::declare::*;
use crate::{Function, Parameter};

/// Each symbol, and the ending of its functions' names: after most types' prefixes, and after `numeric_`.
#[rustfmt::skip]
const ENDINGS: [(&str, &str, &str); 16] = [
    ("=", "eq", "eq"), ("<>", "ne", "ne"), ("<", "lt", "lt"), ("<=", "le", "le"), (">", "gt", "gt"), (">=", "ge", "ge"),
    ("+", "pl", "add"), ("-", "mi", "sub"), ("*", "mul", "mul"), ("/", "div", "div"), ("%", "mod", "mod"),
    ("&", "and", ""), ("|", "or", ""), ("#", "xor", ""), ("<<", "shl", ""), (">>", "shr", ""),
];

/// Names that follow no rule.
#[rustfmt::skip]
const IRREGULAR: [(&str, &str, [Parameter; 2]); 20] = [
    ("like", "~~", [TEXT, TEXT]), ("textlike", "~~", [TEXT, TEXT]), ("notlike", "!~~", [TEXT, TEXT]),
    ("textregexeq", "~", [TEXT, TEXT]), ("jsonb_contains", "@>", [JSONB, JSONB]),
    ("jsonb_contained", "<@", [JSONB, JSONB]), ("jsonb_exists", "?", [JSONB, TEXT]),
    ("jsonb_exists_any", "?|", [JSONB, TEXT_ARRAY]), ("jsonb_exists_all", "?&", [JSONB, TEXT_ARRAY]),
    ("jsonb_concat", "||", [JSONB, JSONB]), ("jsonb_delete", "-", [JSONB, TEXT]), ("jsonb_delete", "-", [JSONB, INT4]),
    ("jsonb_delete_path", "#-", [JSONB, TEXT_ARRAY]), ("jsonb_object_field", "->", [JSONB, TEXT]),
    ("jsonb_object_field_text", "->>", [JSONB, TEXT]), ("jsonb_array_element", "->", [JSONB, INT4]),
    ("json_object_field", "->", [JSON, TEXT]), ("json_object_field_text", "->>", [JSON, TEXT]),
    ("interval_pl", "+", [INTERVAL, INTERVAL]), ("interval_mi", "-", [INTERVAL, INTERVAL]),
];

/// Comes after all the operators are declared.
pub(crate) fn declare(registry: &mut Registry) {
    let mut named = Vec::new();
    for endings in ENDINGS {
        let name = |operator: &Function| Some((name_of(operator, endings)?, operator.parameters.clone()));
        named.extend(
            registry
                .named(endings.0)
                .iter()
                .filter_map(name)
                .map(|(name, operands)| (&*name.leak(), endings.0, operands)),
        );
    }
    for (name, symbol, parameters) in
        named.into_iter().chain(IRREGULAR.map(|(name, symbol, it)| (name, symbol, it.to_vec())))
    {
        let find = |name| registry.named(name).iter().find(|function| function.parameters == parameters);
        if let (Some(operator), None) = (find(symbol), find(name)) {
            registry.insert(Function { name, parameters, comparison: None, ..*operator });
        }
    }
}

fn name_of(operator: &Function, (_, ending, numeric_ending): (&str, &str, &str)) -> Option<String> {
    use Kind::*;
    let [Parameter::Is(left), Parameter::Is(right)] = operator.parameters[..] else { return None };
    let (prefix, is_comparison) = (left.kind.name(), operator.comparison.is_some());
    Some(match (left.kind, right.kind) {
        (Int2 | Int4 | Int8, _) if ending.starts_with("sh") => format!("{prefix}{ending}"),
        (Int2 | Int4 | Int8, Int2 | Int4 | Int8) | (Float4 | Float8, Float4 | Float8) if left != right => {
            format!("{prefix}{}{ending}", right.typlen())
        }
        _ if left != right => return None,
        (Numeric, _) => format!("numeric_{numeric_ending}"),
        (Text, _) if matches!(ending, "eq" | "ne") => format!("text{ending}"),
        (Int2 | Int4 | Int8 | Float4 | Float8, _) => format!("{prefix}{ending}"),
        _ if !is_comparison => return None,
        (Bool | Char | Name | Bpchar | Bytea | Oid | Tid | Bit | Varbit, _) => format!("{prefix}{ending}"),
        (Text | Date | Time | Timetz | Timestamp | Timestamptz | Interval | Uuid | Jsonb, _) => {
            format!("{prefix}_{ending}")
        }
        _ => return None,
    })
}
