//! Prints each kind of expression.

use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, Result, stack};
use stampede_functions::cast::Cast;
use stampede_syntax::quote_identifier;
use stampede_types::Formats;

use crate::{
    AggregateCall, ColumnId, Expr, ExprOp, Quantifier, SetCall, Subquery, SubqueryKind, Subscript, WindowCall,
};

/// A computed column is spelled out at each mention, so text can grow much faster than its expression.
const MAX_TEXT_BYTES: usize = 16 << 20;

/// What a column prints as.
#[derive(Clone, Copy)]
pub(crate) enum Meaning<'a> {
    Named {
        qualifier: Option<&'a str>,
        name: &'a str,
    },
    Value(&'a Expr),
    Aggregate(&'a AggregateCall),
    /// With the window's number.
    Window(&'a WindowCall, usize),
    Set(&'a SetCall),
}

/// How to print what an expression takes from outside itself.
pub(crate) trait Names {
    fn meaning(&self, column: ColumnId) -> Meaning<'_>;

    /// Whether the column was computed by an earlier step of a plan, which shows as extra parentheses.
    fn is_computed_earlier(&self, _: ColumnId) -> bool {
        false
    }

    /// Such as "SubPlan 1".
    fn subplan(&self, subquery: &Subquery) -> Result<String>;
}

pub(crate) struct Printer<'a> {
    out: String,
    names: &'a dyn Names,
    pub(super) formats: &'a Formats,
    /// The columns that enclosing expressions have bound, with their text.
    bound: Vec<(ColumnId, String)>,
    /// The column being spelled out has the parentheses for all those inside it.
    is_in_earlier_step: bool,
}

impl<'a> Printer<'a> {
    pub fn new(names: &'a dyn Names, formats: &'a Formats) -> Self {
        Self { out: String::new(), names, formats, bound: Vec::new(), is_in_earlier_step: false }
    }

    /// What `print` prints, on its own.
    pub fn text_of(&mut self, print: impl FnOnce(&mut Self) -> Result<()>) -> Result<String> {
        let before = std::mem::take(&mut self.out);
        print(self)?;
        Ok(std::mem::replace(&mut self.out, before))
    }

    pub fn push(&mut self, text: &str) {
        self.out.push_str(text);
    }

    pub fn expr(&mut self, expr: &Expr) -> Result<()> {
        stack::check_depth()?;
        let args = expr.args.as_slice();
        match &expr.op {
            ExprOp::Constant(value) => self.constant(value, expr.ty),
            ExprOp::Column(id) => self.column(*id),
            ExprOp::Parameter(number) => self.list(&format!("${}", number + 1), [], "", ""),
            ExprOp::Call(routine) => self.call(routine.function, args),
            // PostgreSQL has no cast that only forgets a modifier, unless one was written.
            ExprOp::Cast { is_explicit: false, .. } if args[0].ty.without_modifier() == expr.ty => {
                self.expr(&args[0])
            }
            ExprOp::Cast { .. } => self.cast(&args[0], expr.ty),
            ExprOp::Spelled(spelling) => self.spelled(&args[0], spelling),
            ExprOp::Collate(collation) => {
                self.list("(", args, "", &format!(" COLLATE {})", self.collation_name(*collation)))
            }
            ExprOp::And => self.list("(", args, " AND ", ")"),
            ExprOp::Or => self.list("(", args, " OR ", ")"),
            ExprOp::Not => match tested_for(&args[0].op) {
                Some(value) => self.list("(", &args[0].args, "", &format!(" IS NOT {value})")),
                None => self.list("(NOT ", args, "", ")"),
            },
            ExprOp::IsNull | ExprOp::FieldsAreNull(true) => self.list("(", args, "", " IS NULL)"),
            ExprOp::FieldsAreNull(false) => self.list("(", args, "", " IS NOT NULL)"),
            ExprOp::Is(true) => self.list("(", args, "", " IS TRUE)"),
            ExprOp::Is(false) => self.list("(", args, "", " IS FALSE)"),
            ExprOp::IsDistinct(_) => self.list("(", args, " IS DISTINCT FROM ", ")"),
            ExprOp::Case => self.case(None, args),
            ExprOp::Coalesce => self.list("COALESCE(", args, ", ", ")"),
            ExprOp::NullIf(_) => self.list("NULLIF(", args, ", ", ")"),
            ExprOp::Greatest(_) => self.list("GREATEST(", args, ", ", ")"),
            ExprOp::Least(_) => self.list("LEAST(", args, ", ", ")"),
            ExprOp::Let(id) => self.binding(*id, &args[0], &args[1]),
            ExprOp::Quantified(quantifier, routine) => {
                self.list("(", args, &format!(" {} {} (", routine.function.name, keyword(*quantifier)), "))")
            }
            ExprOp::Array if args.is_empty() => self.list("ARRAY[]::", [], "", &self.type_name(expr.ty)),
            ExprOp::Array => self.list("ARRAY[", args, ", ", "]"),
            ExprOp::Subscript(subscripts) => self.subscripts(subscripts, args),
            ExprOp::Replace(subscripts) => {
                self.subscripts(subscripts, args)?;
                self.list(" := ", args.last(), "", "")
            }
            ExprOp::Row if expr.ty.is_anonymous_record() => self.list("ROW(", args, ", ", ")"),
            ExprOp::Row => self.list("ROW(", args, ", ", &format!(")::{}", self.type_name(expr.ty))),
            ExprOp::Field(position) => {
                let name = args[0].ty.fields().and_then(|fields| Some(fields.get(*position)?.name.clone()));
                self.list(
                    "(",
                    args,
                    "",
                    &format!(").{}", quote_identifier(&name.unwrap_or_else(|| format!("f{}", position + 1)))),
                )
            }
            ExprOp::Subquery(subquery) => self.subquery(subquery, args),
        }
    }

    pub fn list<'e>(
        &mut self,
        open: &str,
        exprs: impl IntoIterator<Item = &'e Expr>,
        separator: &str,
        close: &str,
    ) -> Result<()> {
        self.push(open);
        for (position, expr) in exprs.into_iter().enumerate() {
            self.push(if position > 0 { separator } else { "" });
            self.expr(expr)?;
        }
        self.push(close);
        Ok(())
    }

    pub fn column(&mut self, id: ColumnId) -> Result<()> {
        if self.out.len() > MAX_TEXT_BYTES {
            return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, "expression is too long to print"));
        } else if let Some((_, text)) = self.bound.iter().rfind(|(bound, _)| *bound == id) {
            self.out.push_str(text);
            return Ok(());
        }
        let meaning = self.names.meaning(id);
        let is_bare = match meaning {
            _ if self.is_in_earlier_step => true,
            Meaning::Named { .. } => true,
            Meaning::Value(value) => value.as_column().is_some() || !self.names.is_computed_earlier(id),
            _ => !self.names.is_computed_earlier(id),
        };
        self.push(if is_bare { "" } else { "(" });
        self.is_in_earlier_step |= !is_bare;
        match meaning {
            Meaning::Named { qualifier, name } => {
                let parts: Vec<_> = qualifier.into_iter().chain([name]).map(quote_identifier).collect();
                self.push(&parts.join("."));
            }
            Meaning::Value(value) => self.expr(value)?,
            Meaning::Aggregate(call) => self.aggregate(call)?,
            Meaning::Window(call, number) => self.window_call(call, number)?,
            Meaning::Set(call) => self.call(call.routine.function, &call.args)?,
        }
        self.is_in_earlier_step &= is_bare;
        self.push(if is_bare { "" } else { ")" });
        Ok(())
    }

    fn binding(&mut self, id: ColumnId, value: &Expr, body: &Expr) -> Result<()> {
        let compares_value = |when: &Expr| {
            when.as_comparison()
                .is_some_and(|(left, ..)| left.without_implicit_casts().as_column() == Some(id))
        };
        if body.op == ExprOp::Case && body.args.chunks_exact(2).all(|branch| compares_value(&branch[0])) {
            return self.case(Some(value), &body.args);
        }
        let text = self.text_of(|printer| printer.expr(value))?;
        self.bound.push((id, text));
        self.expr(body)?;
        self.bound.pop();
        Ok(())
    }

    /// With an operand, each condition compares it with a value.
    fn case(&mut self, operand: Option<&Expr>, args: &[Expr]) -> Result<()> {
        self.list(if operand.is_some() { "CASE " } else { "CASE" }, operand, "", "")?;
        for branch in args.chunks_exact(2) {
            let when = if operand.is_some() { &branch[0].args[1] } else { &branch[0] };
            self.list(" WHEN ", [when, &branch[1]], " THEN ", "")?;
        }
        self.list(" ELSE ", args.last(), "", " END")
    }

    /// Prints the value that subscripts follow.
    pub(super) fn subscripted(&mut self, value: &Expr) -> Result<()> {
        let value = if value.op == (ExprOp::Cast { cast: Cast::Relabel, is_explicit: false }) {
            &value.args[0]
        } else {
            value
        };
        let (open, close) = if value.as_column().is_some() { ("", "") } else { ("(", ")") };
        self.list(open, [value], "", close)
    }

    fn subscripts(&mut self, subscripts: &[Subscript], args: &[Expr]) -> Result<()> {
        self.subscripted(&args[0])?;
        let mut numbers = args[1..].iter();
        for subscript in subscripts {
            let mut next_if = |is_present: bool| is_present.then(|| numbers.next()).flatten();
            match *subscript {
                Subscript::Element => self.list("[", next_if(true), "", "]")?,
                Subscript::Slice { has_lower, has_upper } => {
                    self.list("[", next_if(has_lower), "", ":")?;
                    self.list("", next_if(has_upper), "", "]")?;
                }
            }
        }
        Ok(())
    }

    fn subquery(&mut self, subquery: &Subquery, test: &[Expr]) -> Result<()> {
        let name = self.names.subplan(subquery)?;
        let text = match subquery.kind {
            SubqueryKind::Quantified(quantifier) => {
                let outer = self.bound.len();
                let outputs = subquery.outputs.iter().zip(1..);
                self.bound.extend(outputs.map(|(&id, number)| (id, format!("({name}).col{number}"))));
                self.list(&format!("({} ", keyword(quantifier)), test, "", ")")?;
                self.bound.truncate(outer);
                return Ok(());
            }
            _ if subquery.runs_once() => format!("({name}).col1"),
            SubqueryKind::Scalar => format!("({name})"),
            SubqueryKind::Exists => format!("EXISTS({name})"),
            SubqueryKind::Array => format!("ARRAY({name})"),
        };
        self.push(&text);
        Ok(())
    }
}

/// The word after IS, for the tests whose negation is written IS NOT.
fn tested_for(op: &ExprOp) -> Option<&'static str> {
    match op {
        ExprOp::IsNull => Some("NULL"),
        ExprOp::Is(true) => Some("TRUE"),
        ExprOp::Is(false) => Some("FALSE"),
        _ => None,
    }
}

fn keyword(quantifier: Quantifier) -> &'static str {
    match quantifier {
        Quantifier::Any => "ANY",
        Quantifier::All => "ALL",
    }
}
