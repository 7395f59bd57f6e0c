//! Prints calls of operators, functions and aggregates.

use stampede_base::Result;
use stampede_catalog::name_of_function;
use stampede_functions::Function;
use stampede_syntax::quote_identifier;
use stampede_types::SortOrder;

use super::Printer;
use crate::{AggregateCall, Expr, Routine, WindowCall};

/// The functions that SQL spells as keywords, without empty parentheses.
const KEYWORD_FUNCTIONS: [&str; 11] = [
    "current_catalog",
    "current_date",
    "current_role",
    "current_schema",
    "current_time",
    "current_timestamp",
    "current_user",
    "localtime",
    "localtimestamp",
    "session_user",
    "user",
];

impl Printer<'_> {
    pub fn call(&mut self, function: &Function, args: &[Expr]) -> Result<()> {
        let name = function.name;
        match args {
            _ if function.defined_oid().is_some() => {
                self.arguments(function, args, (0..args.len()).map(|at| (at, None)))
            }
            [document, path @ ..] if function.is_variadic && name.contains("_extract_path") => {
                self.list(&format!("{name}("), [document], "", "")?;
                self.list(", VARIADIC ARRAY[", path, ", ", "])")
            }
            [_] if function.is_operator() => self.list(&format!("({name} "), args, "", ")"),
            _ if function.is_operator() => self.list("(", args, &format!(" {name} "), ")"),
            [] if KEYWORD_FUNCTIONS.contains(&name) => self.list(&name.to_uppercase(), args, "", ""),
            _ if KEYWORD_FUNCTIONS.contains(&name) && args.iter().all(|arg| arg.as_constant().is_some()) => {
                self.list(&format!("{}(", name.to_uppercase()), args, "", ")")
            }
            [value, position] if name == "name_byte" => {
                self.list("(", [value], "", ")")?;
                self.list("[", [position], "", "]")
            }
            [field, value]
                if name == "extract"
                    && let Some(field) = lowercase_word(field) =>
            {
                self.list(&format!("EXTRACT({field} FROM "), [value], "", ")")
            }
            _ => self.list(&format!("{}(", quote_identifier(name)), args, ", ", ")"),
        }
    }

    /// Prints a call with those of `inputs` that are `shown`, each under its name if it has one.
    pub(super) fn arguments<'n>(
        &mut self,
        function: &Function,
        inputs: &[Expr],
        shown: impl Iterator<Item = (usize, Option<&'n str>)>,
    ) -> Result<()> {
        let stored =
            function.defined_oid().filter(|_| self.formats.relations.is_none()).map(name_of_function);
        self.push(&format!("{}(", quote_identifier(stored.as_deref().unwrap_or(function.name))));
        for (number, (position, name)) in shown.enumerate() {
            self.push(if number > 0 { ", " } else { "" });
            self.push(if function.is_variadic && position + 1 == inputs.len() { "VARIADIC " } else { "" });
            self.push(&name.map(|name| format!("{} => ", quote_identifier(name))).unwrap_or_default());
            self.expr(&inputs[position])?;
        }
        self.push(")");
        Ok(())
    }

    /// Prints what follows a sort key.
    pub fn order(&mut self, order: SortOrder) {
        if !order.collation.is_default() {
            self.push(&format!(" COLLATE {}", self.collation_name(order.collation)));
        }
        self.push(match (order.descending, order.nulls_first) {
            (false, false) => "",
            (false, true) => " NULLS FIRST",
            (true, true) => " DESC",
            (true, false) => " DESC NULLS LAST",
        });
    }

    pub(super) fn aggregate(&mut self, call: &AggregateCall) -> Result<()> {
        if let ([(key, order)], true) = (call.order.as_slice(), call.routine.function.is_ordered_set()) {
            let name = quote_identifier(call.routine.function.name);
            self.list(&format!("{name}("), &call.args[..call.args.len() - 1], ", ", ")")?;
            self.list(" WITHIN GROUP (ORDER BY ", [key], "", "")?;
            self.order(*order);
            return self.close_call(call.filter.as_ref());
        }
        self.open_call(call.routine, call.is_distinct, &call.args)?;
        for (position, (key, order)) in call.order.iter().enumerate() {
            self.list(if position == 0 { " ORDER BY " } else { ", " }, [key], "", "")?;
            self.order(*order);
        }
        self.close_call(call.filter.as_ref())
    }

    pub(super) fn window_call(&mut self, call: &WindowCall, window_number: usize) -> Result<()> {
        self.open_call(call.routine, false, &call.args)?;
        self.close_call(call.filter.as_ref())?;
        self.push(&format!(" OVER w{window_number}"));
        Ok(())
    }

    fn open_call(
        &mut self,
        Routine { function, .. }: Routine,
        is_distinct: bool,
        args: &[Expr],
    ) -> Result<()> {
        let open =
            format!("{}({}", quote_identifier(function.name), if is_distinct { "DISTINCT " } else { "" });
        self.list(&open, args, ", ", if args.is_empty() && function.is_aggregate() { "*" } else { "" })
    }

    fn close_call(&mut self, filter: Option<&Expr>) -> Result<()> {
        self.list(if filter.is_some() { ") FILTER (WHERE " } else { "" }, filter, "", ")")
    }
}

/// A constant that the grammar of EXTRACT takes without quotes.
fn lowercase_word(expr: &Expr) -> Option<&str> {
    let word = str::from_utf8(expr.as_constant()?.bytes()?).ok()?;
    (quote_identifier(word) == word).then_some(word)
}
