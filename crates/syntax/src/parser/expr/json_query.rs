//! JSON_EXISTS, JSON_VALUE and JSON_QUERY, which become calls of the functions of those names. The words of their
//! clauses are passed as text.

use super::*;
use crate::parser::type_name::builtin_type;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Exists,
    Value,
    Query,
    Table,
}

/// What to do if a path finds nothing or fails: the words, and the expression after DEFAULT.
type Behavior = (&'static str, Option<Expr>);

const BEHAVIORS: [(&str, &str); 9] = [
    ("ERROR", "ERROR"),
    ("NULL", "NULL"),
    ("TRUE", "TRUE"),
    ("FALSE", "FALSE"),
    ("UNKNOWN", "UNKNOWN"),
    ("EMPTY OBJECT", "EMPTY OBJECT"),
    ("EMPTY ARRAY", "EMPTY ARRAY"),
    ("EMPTY", "EMPTY ARRAY"),
    ("DEFAULT", "DEFAULT"),
];

/// The clauses after the path, its variables and the type.
#[derive(Default)]
pub(super) struct Clauses {
    pub wrapping: Option<&'static str>,
    pub on_empty: Option<Behavior>,
    pub on_error: Option<Behavior>,
}

impl Operation {
    fn function(self) -> &'static str {
        match self {
            Self::Exists => "json_exists",
            Self::Value => "json_value",
            Self::Query => "json_query",
            Self::Table => "json_table",
        }
    }

    fn behaviors(self) -> &'static [&'static str] {
        match self {
            Self::Exists => &["FALSE", "ERROR", "TRUE", "UNKNOWN"],
            Self::Value => &["NULL", "ERROR", "DEFAULT"],
            Self::Query => &["NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT", "DEFAULT"],
            Self::Table => &["EMPTY ARRAY", "ERROR"],
        }
    }

    /// `variables` are names and values in turn. No literal may be written at `offset`, or the plan cache would give
    /// its value to those that are made here.
    pub(super) fn call(
        self,
        [document, path]: [Expr; 2],
        variables: &[Expr],
        returning: Option<TypeName>,
        clauses: Clauses,
        offset: u32,
    ) -> Result<Expr> {
        let (null, text) =
            (|| literal(Literal::Null, offset), |words: &str| literal(Literal::String(words.into()), offset));
        let named = |name| builtin_type(name, Vec::new(), offset);
        let usual = match self {
            Self::Exists => "bool",
            Self::Value => "text",
            Self::Query | Self::Table => "jsonb",
        };
        let mut args = vec![
            cast(null(), returning.unwrap_or_else(|| named(usual)), offset),
            cast(document, named("jsonb"), offset),
            cast(path, named("jsonpath"), offset),
            text(clauses.wrapping.unwrap_or("WITHOUT WRAPPER KEEP QUOTES")),
        ];
        for (event, behavior) in [("EMPTY", clauses.on_empty), ("ERROR", clauses.on_error)] {
            let (words, default) = behavior.unwrap_or((self.behaviors()[0], None));
            if !self.behaviors().contains(&words) {
                return Err(malformed(format!("invalid ON {event} behavior"), offset));
            }
            args.extend([text(words), default.unwrap_or_else(null)]);
        }
        args.extend_from_slice(variables);
        Ok(builtin_call(self.function(), args, offset))
    }
}

impl Parser<'_> {
    pub(super) fn json_query(&mut self, operation: Operation, offset: u32) -> Result<Expr> {
        let operands = [self.followed_by(Self::json_operand, Comma)?, self.expr()?];
        let variables = self.json_variables()?;
        let is_typed = operation != Operation::Exists && self.eat(RETURNING);
        let returning = is_typed.then(|| self.type_name()).transpose()?;
        if is_typed && self.json_format()? && operation == Operation::Value {
            return Err(malformed(
                "cannot specify FORMAT JSON in RETURNING clause of JSON_VALUE()",
                self.offset(),
            ));
        }
        operation.call(operands, &variables, returning, self.json_clauses(operation)?, offset)
    }

    pub(super) fn json_variables(&mut self) -> Result<Vec<Expr>> {
        let mut variables = Vec::new();
        while if variables.is_empty() { self.eat_words("PASSING") } else { self.eat(Comma) } {
            let (value, offset) = (self.followed_by(Self::json_operand, AS)?, self.offset());
            variables.extend([literal(Literal::String(self.label()?), offset), value]);
        }
        Ok(variables)
    }

    pub(super) fn json_clauses(&mut self, operation: Operation) -> Result<Clauses> {
        let mut clauses = Clauses::default();
        if operation == Operation::Query {
            clauses.wrapping = self.json_wrapping()?;
        }
        let mut behavior = self.json_behavior()?;
        if behavior.is_some()
            && matches!(operation, Operation::Value | Operation::Query)
            && self.eat_words("ON EMPTY")
        {
            clauses.on_empty = std::mem::replace(&mut behavior, self.json_behavior()?);
        }
        if behavior.is_some() {
            self.expect_words("ON ERROR")?;
        }
        Ok(Clauses { on_error: behavior, ..clauses })
    }

    fn json_wrapping(&mut self) -> Result<Option<&'static str>> {
        let wrapper = self.eat_words_choice(&[
            ("WITHOUT", "WITHOUT WRAPPER KEEP QUOTES"),
            ("WITH CONDITIONAL", "WITH CONDITIONAL WRAPPER"),
            ("WITH UNCONDITIONAL", "WITH UNCONDITIONAL WRAPPER"),
            ("WITH", "WITH UNCONDITIONAL WRAPPER"),
        ]);
        if wrapper.is_some() {
            self.eat(ARRAY);
            self.expect_words("WRAPPER")?;
        }
        let offset = self.offset();
        let Some(omits) = self.eat_words_choice(&[("KEEP QUOTES", false), ("OMIT QUOTES", true)]) else {
            return Ok(wrapper);
        };
        self.eat_words("ON SCALAR STRING");
        match wrapper.filter(|words| !words.starts_with("WITHOUT")) {
            Some(_) if omits => Err(malformed(
                "SQL/JSON QUOTES behavior must not be specified when WITH WRAPPER is used",
                offset,
            )),
            None if omits => Ok(Some("WITHOUT WRAPPER OMIT QUOTES")),
            wrapper => Ok(wrapper.or(Some("WITHOUT WRAPPER KEEP QUOTES"))),
        }
    }

    fn json_behavior(&mut self) -> Result<Option<Behavior>> {
        let Some(words) = self.eat_words_choice(&BEHAVIORS) else { return Ok(None) };
        Ok(Some((words, (words == "DEFAULT").then(|| self.expr()).transpose()?)))
    }
}
