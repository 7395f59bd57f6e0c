//! Blocks, with their declarations and handlers.

use std::collections::HashSet;

use stampede_base::sqlstate::{NULL_VALUE_NOT_ALLOWED, SqlState};

use super::*;

impl BodyParser<'_> {
    pub(super) fn compiler_options(&mut self) -> Result<()> {
        let conflicts = [
            ("ERROR", Conflict::Error),
            ("USE_VARIABLE", Conflict::UseVariable),
            ("USE_COLUMN", Conflict::UseColumn),
        ];
        while self.eat_words("# VARIABLE_CONFLICT") {
            let conflict = self.expect_words_choice(&conflicts)?;
            self.program.conflict = conflict;
        }
        if self.at_words("#") { self.unsupported("this PL/pgSQL compiler option") } else { Ok(()) }
    }

    pub(super) fn block(&mut self, label: Option<String>) -> Result<Block> {
        self.enclosed(Enclosing { label: label.clone(), is_loop: false }, |parser, depth| {
            let (first, mut names) = (parser.program.variables.len(), HashSet::new());
            while parser.eat(DECLARE) {
                while !parser.at(BEGIN) && !parser.at(DECLARE) {
                    parser.declaration(&label, &mut names)?;
                }
            }
            let variables = first..parser.program.variables.len();
            parser.expect(BEGIN)?;
            let body = parser.steps()?;
            let error_variables = parser.program.variables.len();
            let handlers = if parser.eat_words("EXCEPTION") { parser.handlers()? } else { Vec::new() };
            parser.expect(END)?;
            Ok(Block { depth, variables, body, handlers, error_variables })
        })
    }

    fn declaration(&mut self, label: &Option<String>, taken: &mut HashSet<String>) -> Result<()> {
        let (line, duplicate) = (self.line(), self.error_here("duplicate declaration"));
        let name = self.label()?;
        if !taken.insert(name.clone()) {
            return Err(duplicate);
        } else if self.at_cursor_declaration() {
            let bound = self.bound_cursor(&name)?;
            self.declare(name, label.clone(), VariableType::Cursor(bound));
            return self.expect(Semicolon);
        } else if self.eat_words("ALIAS FOR") {
            let original = self.variable_reference()?.variable;
            self.declare(name, label.clone(), VariableType::Alias(original));
            return self.expect(Semicolon);
        }
        let is_constant = self.eat_words("CONSTANT");
        let ty = self.variable_type()?;
        if self.at(COLLATE) {
            return self.unsupported("COLLATE in a variable's declaration");
        }
        let offset = self.offset();
        let is_not_null = self.eat_phrase(&[NOT, NULL])?;
        let has_default = self.eat_assignment_sign() || self.eat(DEFAULT);
        let default = has_default.then(|| self.expression(&[";"])).transpose()?;
        if is_not_null && !has_default {
            let message =
                format!("variable \"{name}\" must have a default value, since it's declared NOT NULL");
            return Err(Error::new(NULL_VALUE_NOT_ALLOWED, message).at(offset));
        }
        let id = self.declare(name, label.clone(), ty);
        let variable = &mut self.program.variables[id];
        (variable.is_constant, variable.is_not_null) = (is_constant, is_not_null);
        (variable.default, variable.line) = (default, line);
        self.expect(Semicolon)
    }

    pub(super) fn variable_type(&mut self) -> Result<VariableType> {
        let start = self.position;
        if let Some(name) = self.name_before_percent()?
            && name.qualifiers.len() <= 1
            && let Some(variable) = self.program.find(self.scope, name.schema(), &name.name)
            && self.eat(TYPE)
        {
            return Ok(VariableType::Like { variable, is_array: self.eat_all(&[LeftBracket, RightBracket]) });
        }
        self.position = start;
        self.declared_type().map(VariableType::Declared)
    }

    fn handlers(&mut self) -> Result<Vec<Handler>> {
        for name in ["sqlstate", "sqlerrm"] {
            let id = self.declare(name.into(), None, VariableType::Implied);
            self.program.variables[id].is_constant = true;
        }
        let mut handlers = Vec::new();
        while handlers.is_empty() || self.at(WHEN) {
            self.expect(WHEN)?;
            let mut conditions = vec![self.handled_condition()?];
            while self.eat(OR) {
                conditions.push(self.handled_condition()?);
            }
            self.expect(THEN)?;
            handlers.push(Handler { conditions, body: self.steps()? });
        }
        Ok(handlers)
    }

    fn handled_condition(&mut self) -> Result<Option<SqlState>> {
        if self.eat(OTHERS) { Ok(None) } else { self.condition().map(|(code, _)| Some(code)) }
    }
}
