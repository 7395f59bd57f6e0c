//! The SQL inside a body, and the variables that take its results.

use std::ops::Range;

use stampede_base::sqlstate::ERROR_IN_ASSIGNMENT;

use super::*;
use crate::ast::Statement;
use crate::lexer::Token;

impl BodyParser<'_> {
    /// Passes the tokens before the first of `ends` that is outside all brackets. The text's end is `""`.
    pub(super) fn tokens_until(&mut self, ends: &[&str]) -> Result<Range<usize>> {
        let (start, mut open_brackets) = (self.position, 0_u32);
        while open_brackets > 0 || !ends.iter().any(|end| self.at_words(end)) {
            match self.peek() {
                LeftParen | LeftBracket => open_brackets += 1,
                RightParen | RightBracket if open_brackets > 0 => open_brackets -= 1,
                Invalid => return self.syntax_error(),
                RightParen | RightBracket => return Err(self.error_here("mismatched parentheses")),
                Semicolon | End if open_brackets > 0 => return Err(self.error_here("mismatched parentheses")),
                Semicolon | End if ends[0] == ";" => return self.syntax_error(),
                Semicolon | End => {
                    let message = format!("missing \"{}\" at end of SQL expression", ends[0]);
                    return Err(malformed(message, self.offset()));
                }
                _ => {}
            }
            self.advance();
        }
        Ok(start..self.position)
    }

    pub(super) fn expression(&mut self, ends: &[&str]) -> Result<FragmentId> {
        let tokens = self.tokens_until(ends)?;
        self.expression_of(tokens)
    }

    fn expression_of(&mut self, tokens: Range<usize>) -> Result<FragmentId> {
        if tokens.is_empty() {
            return Err(self.error_here("missing expression"));
        }
        self.fragment(tokens, true, FragmentKind::Expression)
    }

    /// An expression after `keyword`, if that comes next.
    pub(super) fn expression_after(&mut self, keyword: Kind, ends: &[&str]) -> Result<Option<FragmentId>> {
        self.eat(keyword).then(|| self.expression(ends)).transpose()
    }

    /// Parses tokens that have been passed, as a statement or as what follows SELECT.
    pub(super) fn fragment(
        &mut self,
        tokens: Range<usize>,
        lacks_select: bool,
        kind: FragmentKind,
    ) -> Result<FragmentId> {
        let text = self.text_of(tokens.clone()).into();
        let Token { start, .. } = self.tokens[tokens.start];
        let select = lacks_select.then_some(Token { kind: SELECT, start, end: start });
        self.add_fragment(select.into_iter().chain(self.tokens[tokens].iter().copied()).collect(), text, kind)
    }

    /// An SQL statement, with the INTO that may stand anywhere in it.
    pub(super) fn sql_statement(&mut self) -> Result<Action> {
        let start = self.position;
        while self.tokens_until(&[";", "INTO"]).map(|_| self.at(INTO))? {
            if self.position == start || !matches!(self.tokens[self.position - 1].kind, INSERT | MERGE) {
                break;
            }
            self.advance();
        }
        let before = start..self.position;
        let (into, is_strict) = self.destination()?;
        let after = self.tokens_until(&[";"])?;
        let mut text = self.text_of(before.clone()).to_owned();
        if !before.is_empty() && !after.is_empty() {
            let gap_bytes = self.tokens[after.start].start - self.tokens[before.end - 1].end;
            text += &" ".repeat(gap_bytes as usize);
        }
        text += self.text_of(after.clone());
        let tokens = [&self.tokens[before], &self.tokens[after]].concat();
        let source = Source::Written(self.add_fragment(tokens, text, FragmentKind::Statement)?);
        Ok(Action::Run { source, into, is_strict })
    }

    pub(super) fn statement_until(&mut self, end: &str) -> Result<FragmentId> {
        let tokens = self.tokens_until(&[end])?;
        self.fragment(tokens, false, FragmentKind::Statement)
    }

    /// The query of a loop, of OPEN or of RETURN QUERY: a statement, or EXECUTE and its text.
    pub(super) fn source_until(&mut self, end: &str) -> Result<Source> {
        if !self.eat(EXECUTE) {
            return self.statement_until(end).map(Source::Written);
        }
        let text = self.expression(&[end, "USING"])?;
        Ok(Source::Computed { text, using: self.using(&[end, ","])? })
    }

    pub(super) fn using(&mut self, ends: &[&str]) -> Result<Vec<FragmentId>> {
        if self.eat(USING) { self.items(|body| body.expression(ends)) } else { Ok(Vec::new()) }
    }

    /// The targets of INTO, if it comes next, and whether it is STRICT.
    pub(super) fn destination(&mut self) -> Result<(Vec<Target>, bool)> {
        if !self.eat(INTO) {
            return Ok((Vec::new(), false));
        }
        let is_strict = self.eat_words("STRICT");
        Ok((self.items(Self::target)?, is_strict))
    }

    pub(super) fn target(&mut self) -> Result<Target> {
        let offset = self.offset();
        let target = self.variable_reference()?;
        let variable = &self.program.variables[target.variable];
        if variable.is_constant {
            let message = format!("variable \"{}\" is declared CONSTANT", variable.name);
            return Err(Error::new(ERROR_IN_ASSIGNMENT, message).at(offset));
        }
        Ok(target)
    }

    /// `$n`, or `[label.]variable[.field]`.
    pub(super) fn variable_reference(&mut self) -> Result<Target> {
        let (start, offset) = (self.position, self.offset());
        let found = if self.eat(Parameter) {
            let number = self.text_since(start)[1..].parse::<usize>().ok();
            let number = number.filter(|number| (1..=self.header.parameters.len()).contains(number));
            number.map(|number| Target { variable: number - 1, field: None })
        } else {
            let mut names = vec![self.label()?];
            while self.eat(Dot) {
                names.push(self.label()?);
            }
            self.program.find_target(self.scope, &names)
        };
        found.ok_or_else(|| {
            malformed(format!("\"{}\" is not a known variable", self.text_since(start)), offset)
        })
    }

    fn add_fragment(
        &mut self,
        mut tokens: Vec<Token>,
        text: String,
        kind: FragmentKind,
    ) -> Result<FragmentId> {
        let end = tokens.last().map_or(self.offset(), |last| last.end);
        tokens.push(Token { kind: End, start: end, end });
        let statement = match Parser::of_tokens(self.sql, tokens, None).statement_or_refusal()? {
            Statement::Refused(error) => return Err(error),
            statement => statement,
        };
        self.program.fragments.push(Fragment { statement, kind, text, scope: self.scope });
        Ok(self.program.fragments.len() - 1)
    }
}
