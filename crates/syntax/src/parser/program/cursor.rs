//! Cursor variables, and OPEN, FETCH, MOVE and CLOSE.

use stampede_base::sqlstate::{DATATYPE_MISMATCH, FEATURE_NOT_SUPPORTED};

use super::*;
use crate::ast::FetchDirection::{self, Absolute, Backward, Forward, Relative};

impl BodyParser<'_> {
    pub(super) fn at_cursor_declaration(&self) -> bool {
        ["CURSOR", "SCROLL CURSOR", "NO SCROLL CURSOR"].iter().any(|words| self.at_words(words))
    }

    /// What follows the variable's name. The arguments are variables that only the query sees.
    pub(super) fn bound_cursor(&mut self, name: &str) -> Result<BoundCursor> {
        let (scroll, scope, mut arguments) = (self.scroll_option(), self.scope, Vec::new());
        self.advance();
        if self.eat(LeftParen) {
            arguments = self.items(|body| {
                let (argument, ty) = (body.label()?, body.variable_type()?);
                Ok(body.declare(argument, Some(name.into()), ty))
            })?;
            self.expect(RightParen)?;
        }
        if !self.eat(IS) {
            self.expect(FOR)?;
        }
        let query = self.statement_until(";")?;
        self.scope = scope;
        Ok(BoundCursor { arguments, query, scroll })
    }

    pub(super) fn open_step(&mut self) -> Result<Action> {
        let cursor = self.cursor_variable()?;
        if let Some(opening) = self.bound_opening(cursor)? {
            return Ok(Action::Open(opening));
        }
        let scroll = self.scroll_option();
        self.expect(FOR)?;
        let source = self.source_until(";")?;
        Ok(Action::Open(Opening { cursor, arguments: Vec::new(), source, scroll }))
    }

    pub(super) fn fetch_step(&mut self, is_move: bool) -> Result<Action> {
        let offset = self.offset();
        let (direction, count) = self.direction()?;
        self.eat_choice(&[(FROM, ()), (IN, ())]);
        let cursor = self.cursor_variable()?;
        if is_move {
            return Ok(Action::Fetch { cursor, direction, count, into: Vec::new() });
        }
        self.expect(INTO)?;
        if let Forward(rows) | Backward(rows) = direction
            && (rows > 1 || count.is_some())
        {
            let message = "FETCH statement cannot return multiple rows";
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message).at(offset));
        }
        Ok(Action::Fetch { cursor, direction, count, into: self.items(Self::target)? })
    }

    /// `name IN cursor (arguments)`, if that is what comes after FOR.
    pub(super) fn cursor_rounds(&mut self, label: &Option<String>) -> Result<Option<Rounds>> {
        let start = self.position;
        if let Ok(name) = self.followed_by(Parser::label, IN)
            && let Ok(Target { variable, field: None }) = self.variable_reference()
            && matches!(self.peek(), LeftParen | Word)
        {
            if let Some(opening) = self.bound_opening(variable)? {
                let record = self.declare(name, label.clone(), VariableType::Implied);
                return Ok(Some(Rounds::Cursor { record, opening }));
            } else if self.at_words("LOOP") {
                return Err(malformed(
                    "cursor FOR loop must use a bound cursor variable",
                    self.tokens[self.position - 1].start,
                ));
            }
        }
        self.position = start;
        Ok(None)
    }

    pub(super) fn cursor_variable(&mut self) -> Result<VariableId> {
        let offset = self.offset();
        match self.variable_reference()? {
            Target { variable, field: None } => Ok(variable),
            _ => Err(Error::new(DATATYPE_MISMATCH, "cursor variable must be a simple variable").at(offset)),
        }
    }

    fn scroll_option(&mut self) -> Option<bool> {
        self.eat_words_choice(&[("SCROLL", true), ("NO SCROLL", false)])
    }

    /// Takes the arguments of a cursor that was declared with its query. `None` for any other.
    fn bound_opening(&mut self, cursor: VariableId) -> Result<Option<Opening>> {
        let Variable { name, ty: VariableType::Cursor(bound), .. } = self.program.variables[cursor].clone()
        else {
            return Ok(None);
        };
        let fault = |body: &Self, problem: String| Err(malformed(problem, body.offset()));
        if self.eat(LeftParen) == bound.arguments.is_empty() {
            let amount = if bound.arguments.is_empty() { "no " } else { "" };
            return fault(self, format!("cursor \"{name}\" has {amount}arguments"));
        }
        let mut arguments = Vec::<(VariableId, FragmentId)>::new();
        for (number, &next) in (1..).zip(&bound.arguments) {
            let mut variable = next;
            if self.peek_at(1) == NamedArrow {
                let given = self.followed_by(Parser::label, NamedArrow)?;
                match bound.arguments.iter().find(|&&it| self.program.variables[it].name == given) {
                    Some(&named) => variable = named,
                    None => {
                        return fault(self, format!("cursor \"{name}\" has no argument named \"{given}\""));
                    }
                }
            }
            if arguments.iter().any(|&(taken, _)| taken == variable) {
                let argument = &self.program.variables[variable].name;
                return fault(
                    self,
                    format!(
                        "value for parameter \"{argument}\" of cursor \"{name}\" specified more than once"
                    ),
                );
            }
            arguments.push((variable, self.expression(&[")", ","])?));
            if self.at(RightParen) != (number == bound.arguments.len()) {
                let amount = if self.at(RightParen) { "not enough" } else { "too many" };
                return fault(self, format!("{amount} arguments for cursor \"{name}\""));
            }
            self.advance();
        }
        Ok(Some(Opening { cursor, arguments, source: Source::Written(bound.query), scroll: bound.scroll }))
    }

    /// Also gives the expression that replaces the direction's count, if there is one.
    fn direction(&mut self) -> Result<(FetchDirection, Option<FragmentId>)> {
        let fixed = [(NEXT, Forward(1)), (PRIOR, Backward(1)), (FIRST, Absolute(1)), (LAST, Absolute(-1))];
        let counted = [
            (ABSOLUTE, Absolute as fn(i64) -> FetchDirection),
            (RELATIVE, Relative),
            (FORWARD, Forward),
            (BACKWARD, Backward),
        ];
        if let Some(direction) = self.eat_choice(&fixed) {
            return Ok((direction, None));
        } else if matches!(self.peek_at(1), Semicolon | INTO | Dot) {
            return Ok((Forward(1), None));
        }
        let direction = self.eat_choice(&counted).unwrap_or(Forward);
        Ok(match self.peek() {
            FROM | IN => (direction(1), None),
            _ if self.eat(ALL) => (direction(i64::MAX), None),
            _ => (direction(1), Some(self.expression(&["FROM", "IN"])?)),
        })
    }
}
