//! Tells the kinds of step apart, and parses the plain ones.

use stampede_base::sqlstate::{DATATYPE_MISMATCH, STATEMENT_TOO_COMPLEX};
use stampede_base::stack;

use super::*;
use crate::ast::{Accessor, Expr, ExprKind, QueryBody, Statement};

/// How deep blocks, loops and branches may nest.
const MAX_NESTING: u32 = 1000;

impl BodyParser<'_> {
    /// The steps before the word that ends their list.
    pub(super) fn steps(&mut self) -> Result<Vec<Step>> {
        stack::check_depth()?;
        if self.depth >= MAX_NESTING {
            let message = format!("a function's statements can be nested at most {MAX_NESTING} levels deep");
            return Err(Error::new(STATEMENT_TOO_COMPLEX, message));
        }
        self.depth += 1;
        let mut steps = Vec::new();
        while !["END", "ELSE", "ELSIF", "ELSEIF", "WHEN", "EXCEPTION"].iter().any(|word| self.at_words(word))
        {
            if !self.eat_all(&[NULL, Semicolon]) {
                let (label, line) = (self.opening_label()?, self.line());
                steps.push(Step { action: self.action(label)?, line });
                self.expect(Semicolon)?;
            }
        }
        self.depth -= 1;
        Ok(steps)
    }

    fn action(&mut self, label: Option<String>) -> Result<Action> {
        if label.is_none() && self.at_assignment() {
            return self.assignment();
        }
        let word = self.text(self.token()).to_ascii_uppercase();
        let rest: fn(&mut Self) -> Result<Action> = match word.as_str() {
            "DECLARE" | "BEGIN" => return self.block(label).map(Action::Block),
            "LOOP" | "WHILE" | "FOR" | "FOREACH" => return self.repetition(label),
            _ if label.is_some() => return self.syntax_error(),
            "IF" => Self::if_step,
            "CASE" => Self::case_step,
            "EXIT" => |body| body.jump(false),
            "CONTINUE" => |body| body.jump(true),
            "RETURN" => Self::return_step,
            "RAISE" => Self::raise,
            "ASSERT" => Self::assert,
            "GET" => Self::get_diagnostics,
            "PERFORM" => Self::perform,
            "EXECUTE" => Self::execute_step,
            "CALL" => return self.statement_until(";").map(Action::Call),
            "OPEN" => Self::open_step,
            "FETCH" => |body| body.fetch_step(false),
            "MOVE" => |body| body.fetch_step(true),
            "CLOSE" => |body| body.cursor_variable().map(Action::Close),
            _ => return self.sql_statement(),
        };
        self.advance();
        rest(self)
    }

    fn at_assignment(&self) -> bool {
        let dots = (0..2).take_while(|dot| self.peek_at(2 * dot + 1) == Dot).count();
        (self.peek().is_label() || self.at(Parameter))
            && matches!(self.peek_at(2 * dots + 1), NamedArrow | Equals | LeftBracket)
    }

    fn assignment(&mut self) -> Result<Action> {
        let (start, target) = (self.position, self.target()?);
        let (name, path) = (start..self.position, self.nested(Parser::access_path)?);
        if !self.eat_assignment_sign() {
            return self.syntax_error();
        }
        let value = self.expression(&[";"])?;
        let text = self.text_since(start).into();
        let fragment = &mut self.program.fragments[value];
        (fragment.kind, fragment.text) = (FragmentKind::Assignment, text);
        if path.is_empty() {
            return Ok(Action::Assign { target, element: None, value });
        }
        let name = self.fragment(name, true, FragmentKind::Expression)?;
        let index =
            |accessor: &Accessor| if let Accessor::Index(it) = accessor { Some(it.clone()) } else { None };
        let element = path.iter().map(index).collect::<Option<Vec<_>>>().map(|subscripts| Element {
            subscripts: subscripts.into_iter().map(|it| self.derived_fragment(name, |_| it)).collect(),
            value,
        });
        let Some(whole) = selected(&mut self.program.fragments[name]).cloned().map(Box::new) else {
            return self.syntax_error();
        };
        let with_part = |value: Expr| Expr {
            offset: value.offset,
            kind: ExprKind::WithPart { whole, path, value: Box::new(value) },
        };
        Ok(Action::Assign { target, element, value: self.derived_fragment(value, with_part) })
    }

    /// A fragment like `original`, whose expression is what `derive` makes of that one's.
    fn derived_fragment(&mut self, original: FragmentId, derive: impl FnOnce(Expr) -> Expr) -> FragmentId {
        let mut fragment = self.program.fragments[original].clone();
        if let Some(expr) = selected(&mut fragment) {
            *expr = derive(expr.clone());
        }
        self.program.fragments.push(fragment);
        self.program.fragments.len() - 1
    }

    fn perform(&mut self) -> Result<Action> {
        let tokens = self.tokens_until(&[";"])?;
        let query = self.fragment(tokens, true, FragmentKind::Statement)?;
        self.program.fragments[query].text.insert_str(0, "SELECT ");
        Ok(Action::Perform(query))
    }

    fn execute_step(&mut self) -> Result<Action> {
        let text = self.expression(&[";", "INTO", "USING"])?;
        let early = self.destination()?;
        let using = self.using(&[";", ",", "INTO"])?;
        let (into, is_strict) = if early.0.is_empty() { self.destination()? } else { early };
        Ok(Action::Run { source: Source::Computed { text, using }, into, is_strict })
    }

    fn return_step(&mut self) -> Result<Action> {
        let Header { has_outputs, returns_set, returns_void, .. } = self.header;
        let mismatch = |body: &Self, message: &str| Error::new(DATATYPE_MISMATCH, message).at(body.offset());
        for word in ["NEXT", "QUERY"] {
            if self.at_words(word) && !returns_set {
                let error = Error::new(
                    DATATYPE_MISMATCH,
                    format!("cannot use RETURN {word} in a non-SETOF function"),
                );
                return Err(error.at(self.tokens[self.position - 1].start));
            }
        }
        if self.eat_words("QUERY") {
            self.source_until(";").map(Action::ReturnQuery)
        } else if self.eat(NEXT) {
            if has_outputs && !self.at(Semicolon) {
                return Err(mismatch(
                    self,
                    "RETURN NEXT cannot have a parameter in function with OUT parameters",
                ));
            }
            (!has_outputs).then(|| self.expression(&[";"])).transpose().map(Action::ReturnNext)
        } else if !(returns_set || returns_void || has_outputs) {
            Ok(Action::Return(Some(self.expression(&[";"])?)))
        } else if self.at(Semicolon) {
            Ok(Action::Return(None))
        } else if returns_set {
            Err(mismatch(self, "RETURN cannot have a parameter in function returning set")
                .hint("Use RETURN NEXT or RETURN QUERY."))
        } else if returns_void {
            Err(mismatch(self, "RETURN cannot have a parameter in function returning void"))
        } else {
            Err(mismatch(self, "RETURN cannot have a parameter in function with OUT parameters"))
        }
    }
}

fn selected(fragment: &mut Fragment) -> Option<&mut Expr> {
    let Statement::Query(query) = &mut fragment.statement else { return None };
    let QueryBody::Select(select) = &mut query.body else { return None };
    select.targets.first_mut().map(|target| &mut target.expr)
}
