//! Calls, their windows, and sort keys.

use stampede_base::Result;

use super::Writer;
use super::expr::{Parent, is_cast_by_function};
use crate::ast::*;

/// The functions whose keywords do not simply stand before each argument.
const IRREGULAR: [&str; 12] = [
    "extract",
    "is_json",
    "is_normalized",
    "json_exists",
    "json_query",
    "json_scalar",
    "json_serialize",
    "json_value",
    "normalize",
    "overlaps",
    "position",
    "timezone",
];

impl Call {
    /// Whether SQL's keywords spelled the call, as in `TRIM(BOTH FROM x)`. The parser qualifies such a name.
    pub fn is_spelled_with_keywords(&self) -> bool {
        let name = &*self.name.name;
        self.name.schema() == Some("pg_catalog")
            && (keywords(name, self.args.len()).is_some()
                || IRREGULAR.contains(&name)
                || name.contains("_construct_"))
    }
}

/// The words before each argument. A call of TRIM has its arguments in reverse.
fn keywords(function: &str, arguments: usize) -> Option<&'static [&'static str]> {
    Some(match (function, arguments) {
        ("btrim", 1) => &["TRIM(BOTH FROM "],
        ("btrim", 2) => &["TRIM(BOTH ", " FROM "],
        ("ltrim", 1) => &["TRIM(LEADING FROM "],
        ("ltrim", 2) => &["TRIM(LEADING ", " FROM "],
        ("rtrim", 1) => &["TRIM(TRAILING FROM "],
        ("rtrim", 2) => &["TRIM(TRAILING ", " FROM "],
        ("substring", 2 | 3) => &["SUBSTRING(", " FROM ", " FOR "],
        ("overlay", 3 | 4) => &["OVERLAY(", " PLACING ", " FROM ", " FOR "],
        ("pg_collation_for", 1) => &["COLLATION FOR ("],
        _ => return None,
    })
}

impl Writer<'_> {
    pub(super) fn call(&mut self, call: &Call) -> Result<()> {
        if call.is_spelled_with_keywords() && self.keyword_call(&call.name.name, &call.args)? {
            return Ok(());
        }
        self.push(&format!("{}(", self.lexicon.function(&call.name)));
        self.push_if(call.star, "*");
        self.push_if(call.distinct, "DISTINCT ");
        let unnamed = call.args.len().saturating_sub(call.arg_names.len());
        for (position, arg) in call.args.iter().enumerate() {
            self.push_if(position > 0, ", ");
            self.push_if(call.variadic && position + 1 == call.args.len(), "VARIADIC ");
            if let Some(named) = position.checked_sub(unnamed) {
                self.name(&call.arg_names[named].name);
                self.push(" => ");
            }
            self.expr(arg)?;
        }
        self.push_if(
            !call.order_by.is_empty(),
            if call.within_group { ") WITHIN GROUP (ORDER BY " } else { " ORDER BY " },
        );
        self.order(&call.order_by)?;
        self.list(if call.filter.is_some() { ") FILTER (WHERE " } else { "" }, call.filter.as_slice(), ")")?;
        self.push_if(call.over.is_some(), " OVER ");
        match &call.over {
            Some(Over::Named(window)) => self.name(&window.name),
            Some(Over::Window(window)) => self.window(window)?,
            None => {}
        }
        Ok(())
    }

    /// Returns whether SQL has such a form.
    fn keyword_call(&mut self, function: &str, args: &[Expr]) -> Result<bool> {
        match (function, args) {
            ("timezone", [zone @ .., value]) => self.enclosed(true, |writer| {
                writer.operand(value, Parent::Other)?;
                writer.push(if zone.is_empty() { " AT LOCAL" } else { " AT TIME ZONE " });
                writer.each(zone, "", |writer, zone| writer.operand(zone, Parent::Other))
            })?,
            ("extract", [field, value]) if let Some(field) = string_in(field) => {
                let is_word = !field.is_empty() && field.bytes().all(|byte| byte.is_ascii_alphabetic());
                let field = if is_word { field.into() } else { crate::quote_literal(field) };
                self.spelled(&[&format!("EXTRACT({field} FROM ")], [value])?;
            }
            ("overlaps", [_, _, _, _]) => {
                self.spelled(&["((", ", ", ") OVERLAPS (", ", "], args)?;
                self.push(")");
            }
            ("normalize" | "is_normalized", [text, form @ ..]) if let Some(form) = normal_form(form) => {
                let (open, close) = match (function, form) {
                    ("normalize", "") => ("NORMALIZE(", ")".into()),
                    ("normalize", _) => ("NORMALIZE(", format!(", {form})")),
                    (_, "") => ("(", " IS NORMALIZED)".into()),
                    _ => ("(", format!(" IS {form} NORMALIZED)")),
                };
                self.list(open, std::slice::from_ref(text), &close)?;
            }
            _ if function.contains("json") => return self.json_call(function, args),
            ("position", [text, needle]) => {
                self.spelled(&["POSITION((", ") IN ("], [needle, text])?;
                self.push(")");
            }
            ("substring", [_, pattern, _])
                if string_in(pattern).is_some_and(|it| it.parse::<i32>().is_err()) =>
            {
                self.spelled(&["SUBSTRING(", " SIMILAR ", " ESCAPE "], args)?;
            }
            _ => match keywords(function, args.len()) {
                Some(words) if function.ends_with("trim") => self.spelled(words, args.iter().rev())?,
                Some(words) => self.spelled(words, args)?,
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    /// Each of `words` before its argument, and then a closing parenthesis.
    pub(super) fn spelled<'e>(
        &mut self,
        words: &[&str],
        args: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<()> {
        for (word, arg) in words.iter().zip(args) {
            self.push(word);
            self.expr(arg)?;
        }
        self.push(")");
        Ok(())
    }

    pub(super) fn session_value(&mut self, value: SessionValue) {
        self.push(&value.keyword().to_ascii_uppercase());
        self.push(&value.precision().map(|digits| format!("({digits})")).unwrap_or_default());
    }

    /// A key of ORDER BY, GROUP BY, PARTITION BY or DISTINCT ON.
    pub(super) fn key(&mut self, key: &Expr) -> Result<()> {
        let is_enclosed = match &self.parts.resolve(key).kind {
            ExprKind::Column(_) | ExprKind::Literal(_) => false,
            ExprKind::Cast { operand, .. } if matches!(operand.kind, ExprKind::Literal(_)) => false,
            ExprKind::Cast { to, .. } => self.style.is_pretty || is_cast_by_function(to),
            kind => self.style.is_pretty || matches!(kind, ExprKind::Call(_)),
        };
        self.enclosed(is_enclosed, |writer| writer.expr(key))
    }

    pub(super) fn order(&mut self, items: &[OrderItem]) -> Result<()> {
        self.each(items, ", ", |writer, item| {
            let descending = item.descending || item.using.as_ref().is_some_and(|it| it.name == ">");
            writer.key(&item.expr)?;
            writer.push_if(descending, " DESC");
            writer.push_if(
                item.nulls_first == Some(!descending),
                if descending { " NULLS LAST" } else { " NULLS FIRST" },
            );
            Ok(())
        })
    }

    pub(super) fn window(&mut self, window: &Window) -> Result<()> {
        let mut clauses: Vec<String> =
            window.base.iter().map(|it| crate::quote_identifier(&it.name).into()).collect();
        if !window.partition_by.is_empty() {
            let keys = self.text_of(|writer| writer.each(&window.partition_by, ", ", Self::key))?;
            clauses.push(format!("PARTITION BY {keys}"));
        }
        if !window.order_by.is_empty() {
            clauses.push(format!("ORDER BY {}", self.text_of(|writer| writer.order(&window.order_by))?));
        }
        clauses.extend(
            window.frame.as_ref().map(|frame| self.text_of(|writer| writer.frame(frame))).transpose()?,
        );
        self.push(&format!("({})", clauses.join(" ")));
        Ok(())
    }

    fn frame(&mut self, frame: &Frame) -> Result<()> {
        self.push(match frame.unit {
            FrameUnit::Range => "RANGE ",
            FrameUnit::Rows => "ROWS ",
            FrameUnit::Groups => "GROUPS ",
        });
        self.push_if(frame.is_between, "BETWEEN ");
        self.frame_bound(&frame.start)?;
        if frame.is_between {
            self.push(" AND ");
            self.frame_bound(&frame.end)?;
        }
        self.push(match frame.exclusion {
            FrameExclusion::NoOthers => "",
            FrameExclusion::CurrentRow => " EXCLUDE CURRENT ROW",
            FrameExclusion::Group => " EXCLUDE GROUP",
            FrameExclusion::Ties => " EXCLUDE TIES",
        });
        Ok(())
    }

    fn frame_bound(&mut self, bound: &FrameBound) -> Result<()> {
        let (distance, words) = match bound {
            FrameBound::UnboundedPreceding => (None, "UNBOUNDED PRECEDING"),
            FrameBound::Preceding(distance) => (Some(distance), " PRECEDING"),
            FrameBound::CurrentRow => (None, "CURRENT ROW"),
            FrameBound::Following(distance) => (Some(distance), " FOLLOWING"),
            FrameBound::UnboundedFollowing => (None, "UNBOUNDED FOLLOWING"),
        };
        self.list("", distance.map_or(&[], std::slice::from_ref), words)
    }
}

/// The keyword for the optional last argument of NORMALIZE, which is empty if there is none.
fn normal_form(args: &[Expr]) -> Option<&str> {
    args.first()
        .map_or(Some(""), |form| string_in(form).filter(|it| ["NFC", "NFD", "NFKC", "NFKD"].contains(it)))
}

/// The text of a constant, whether it shows its type or not.
pub(super) fn string_in(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Literal(Literal::String(text)) => Some(text),
        ExprKind::Cast { operand, .. } => string_in(operand),
        _ => None,
    }
}
