//! Branches, loops and jumps.

use super::*;
use crate::ast::{self, ExprKind, QueryBody, Statement};

/// The variable that holds the subject of a CASE. No name in a body can be spelled so.
const SUBJECT: &str = "\0";

impl BodyParser<'_> {
    pub(super) fn if_step(&mut self) -> Result<Action> {
        let mut branches = vec![self.branch()?];
        while self.eat_words("ELSIF") || self.eat_words("ELSEIF") {
            branches.push(self.branch()?);
        }
        let otherwise = if self.eat(ELSE) { self.steps()? } else { Vec::new() };
        self.expect_all(&[END, IF])?;
        Ok(Action::If { branches, otherwise })
    }

    pub(super) fn case_step(&mut self) -> Result<Action> {
        let value = (!self.at(WHEN)).then(|| self.expression(&["WHEN"])).transpose()?;
        let scope = self.scope;
        let subject = value.map(|value| (self.declare(SUBJECT.into(), None, VariableType::Implied), value));
        let mut branches = Vec::new();
        while branches.is_empty() || self.at(WHEN) {
            self.expect(WHEN)?;
            let branch = self.branch()?;
            if subject.is_some() {
                compare_with_subject(&mut self.program.fragments[branch.condition].statement);
            }
            branches.push(branch);
        }
        let otherwise = self.eat(ELSE).then(|| self.steps()).transpose()?;
        self.scope = scope;
        self.expect_all(&[END, CASE])?;
        Ok(Action::Case { subject, branches, otherwise })
    }

    pub(super) fn repetition(&mut self, label: Option<String>) -> Result<Action> {
        self.enclosed(Enclosing { label: label.clone(), is_loop: true }, |parser, depth| {
            let rounds = if parser.eat_words("WHILE") {
                Rounds::While(parser.expression(&["LOOP"])?)
            } else if parser.eat(FOR) {
                parser.for_rounds(label)?
            } else if parser.eat_words("FOREACH") {
                let targets = parser.items(Self::target)?;
                let slice = if parser.eat_words("SLICE") { parser.unsigned_int4()? as usize } else { 0 };
                parser.expect_all(&[IN, ARRAY])?;
                Rounds::Elements { targets, slice, array: parser.expression(&["LOOP"])? }
            } else {
                Rounds::Forever
            };
            parser.expect_words("LOOP")?;
            let body = parser.steps()?;
            parser.expect(END)?;
            parser.expect_words("LOOP").map(|()| Action::Loop { depth, rounds, body })
        })
    }

    pub(super) fn jump(&mut self, continues: bool) -> Result<Action> {
        let offset = self.tokens[self.position - 1].start;
        let to = match self.optional_label()? {
            None => self.enclosing.iter().rposition(|it| it.is_loop).ok_or_else(|| match continues {
                true => malformed("CONTINUE cannot be used outside a loop", offset),
                false => malformed("EXIT cannot be used outside a loop, unless it has a label", offset),
            })?,
            Some(Ident { name, offset }) => {
                let Some(to) = self.enclosing.iter().rposition(|it| it.label.as_ref() == Some(&name)) else {
                    let message = format!(
                        "there is no label \"{name}\" attached to any block or loop enclosing this statement"
                    );
                    return Err(malformed(message, offset));
                };
                if continues && !self.enclosing[to].is_loop {
                    return Err(malformed(
                        format!("block label \"{name}\" cannot be used in CONTINUE"),
                        offset,
                    ));
                }
                to
            }
        };
        Ok(Action::Jump { to, continues, condition: self.expression_after(WHEN, &[";"])? })
    }

    fn branch(&mut self) -> Result<Branch> {
        let condition = self.expression(&["THEN"])?;
        self.advance();
        Ok(Branch { condition, body: self.steps()? })
    }

    /// Only a `..` further on tells whether the first name is a new variable.
    fn for_rounds(&mut self, label: Option<String>) -> Result<Rounds> {
        let start = self.position;
        self.tokens_until(&["LOOP", ".."])?;
        let is_over_integers = self.at_words("..");
        self.position = start;
        if is_over_integers {
            let name = self.followed_by(Parser::label, IN)?;
            let is_reverse = self.eat_words("REVERSE");
            let from = self.expression(&[".."])?;
            self.advance();
            let to = self.expression(&["LOOP", "BY"])?;
            let by = self.expression_after(BY, &["LOOP"])?;
            let variable = self.declare(name, label, VariableType::Implied);
            return Ok(Rounds::Integers { variable, from, to, by, is_reverse });
        }
        if let Some(rounds) = self.cursor_rounds(&label)? {
            return Ok(rounds);
        }
        let offset = self.offset();
        let targets = self.items(Self::target).map_err(|_| {
            malformed(
                "loop variable of loop over rows must be a record variable or list of scalar variables",
                offset,
            )
        })?;
        self.expect(IN)?;
        let source = self.source_until("LOOP")?;
        Ok(Rounds::Rows { targets, source })
    }
}

/// Turns `SELECT a, b` into `SELECT subject IN (a, b)`.
fn compare_with_subject(statement: &mut Statement) {
    if let Statement::Query(query) = statement
        && let QueryBody::Select(select) = &mut query.body
    {
        let operand = Box::new(ast::Expr { kind: ExprKind::Column(vec![SUBJECT.into()]), offset: 0 });
        let list = select.targets.drain(..).map(|target| target.expr).collect();
        let expr = ast::Expr { kind: ExprKind::InList { operand, list, negated: false }, offset: 0 };
        select.targets.push(ast::Target { expr, alias: None });
    }
}
