//! CREATE, ALTER and DROP FUNCTION, and DO.

use super::*;

const MODES: [(Kind, ParameterMode); 4] = [
    (VARIADIC, ParameterMode::Variadic),
    (IN, ParameterMode::In),
    (OUT, ParameterMode::Out),
    (INOUT, ParameterMode::InOut),
];

const STRICTNESS: [(&str, bool); 3] =
    [("STRICT", true), ("RETURNS NULL ON NULL INPUT", true), ("CALLED ON NULL INPUT", false)];
const LEAKPROOFNESS: [(&str, bool); 2] = [("LEAKPROOF", true), ("NOT LEAKPROOF", false)];
const SECURITY: [(&str, bool); 4] = [
    ("SECURITY DEFINER", true),
    ("SECURITY INVOKER", false),
    ("EXTERNAL SECURITY DEFINER", true),
    ("EXTERNAL SECURITY INVOKER", false),
];
const UNBUILT_OPTIONS: &str = "DEPENDS ON EXTENSION, SUPPORT, TRANSFORM, WINDOW";

impl Parser<'_> {
    pub(super) fn create_function(&mut self, or_replace: bool, is_procedure: bool) -> Result<Statement> {
        let name = self.followed_by(Self::declared_name, LeftParen)?;
        let mut parameters = self.list_until(RightParen, Self::function_parameter)?;
        let (mut result, mut returns_set) = (None, false);
        if is_procedure && self.at_words("RETURNS") {
            return self.syntax_error();
        } else if self.eat_words("RETURNS TABLE") {
            returns_set = true;
            parameters.extend(self.parenthesized_list(Self::table_column)?);
        } else if !self.at_words("RETURNS NULL") && self.eat_words("RETURNS") {
            returns_set = self.eat(SETOF);
            result = Some(self.declared_type()?);
        }
        let (mut options, mut source, mut standard_body) = Default::default();
        while !self.at_statement_end() {
            let offset = self.offset();
            if self.eat(AS) {
                let text = self.string()?;
                self.set_once(&mut source, text, offset)?;
            } else if self.at_words("RETURN") || self.at_all(&[BEGIN, ATOMIC]) {
                standard_body = Some(self.standard_body()?);
                break;
            } else {
                self.function_option(&mut options)?;
            }
        }
        let function = CreateFunction {
            name,
            or_replace,
            is_procedure,
            parameters,
            result,
            returns_set,
            options,
            source,
            standard_body,
        };
        Ok(Statement::CreateFunction(Box::new(function)))
    }

    pub(super) fn alter_function(&mut self, kind: RoutineKind) -> Result<Statement> {
        let function = self.function_signature()?;
        let action = if self.eat_phrase(&[RENAME, TO])? {
            FunctionAction::Rename(self.ident()?)
        } else if self.eat_all(&[SET, SCHEMA]) {
            FunctionAction::SetSchema(self.ident()?)
        } else if self.eat_phrase(&[OWNER, TO])? {
            FunctionAction::SetOwner(self.role()?)
        } else {
            let mut options = FunctionOptions::default();
            loop {
                if self.at_words("LANGUAGE") {
                    return self.syntax_error();
                }
                self.function_option(&mut options)?;
                if self.eat(RESTRICT) || self.at_statement_end() {
                    break FunctionAction::Set(options);
                }
            }
        };
        Ok(Statement::AlterFunction(Box::new(AlterFunction { function, action, kind })))
    }

    pub(super) fn drop_functions(&mut self, kind: RoutineKind) -> Result<Statement> {
        let (if_exists, functions) = (self.if_exists(), self.list(Self::function_signature)?);
        Ok(Statement::DropFunctions(DropFunctions {
            functions,
            kind,
            if_exists,
            behavior: self.drop_behavior(),
        }))
    }

    pub(super) fn routine_kind(&mut self) -> Option<RoutineKind> {
        use RoutineKind::*;
        self.eat_words_choice(&[
            ("FUNCTION", Function),
            ("AGGREGATE", Aggregate),
            ("PROCEDURE", Procedure),
            ("ROUTINE", Routine),
        ])
    }

    pub(in crate::parser) fn call_statement(&mut self) -> Result<Statement> {
        match self.plain_call()?.map(|expr| expr.kind) {
            Some(ExprKind::Call(call)) => Ok(Statement::Call(call)),
            _ => self.syntax_error(),
        }
    }

    pub(in crate::parser) fn do_block(&mut self) -> Result<Statement> {
        let (mut language, mut source) = (None, None);
        while !self.at_statement_end() {
            let offset = self.offset();
            if self.eat_words("LANGUAGE") {
                let name = self.word_or_string()?;
                self.set_once(&mut language, name, offset)?;
            } else {
                let text = self.string()?;
                self.set_once(&mut source, text, offset)?;
            }
        }
        source.map_or_else(|| self.syntax_error(), |source| Ok(Statement::Do { language, source }))
    }

    /// A type's name, `table.column%TYPE` or `table%ROWTYPE`.
    pub(in crate::parser) fn declared_type(&mut self) -> Result<DeclaredType> {
        let Some(mut name) = self.name_before_percent()? else {
            return self.type_name().map(DeclaredType::Named);
        };
        if self.eat_words("ROWTYPE") {
            return Ok(DeclaredType::RowOf(name));
        }
        self.expect(TYPE)?;
        let Some(table) = name.qualifiers.pop() else {
            let message = format!("improper %TYPE reference (too few dotted names): {name}");
            return Err(malformed(message, name.offset));
        };
        let column = std::mem::replace(&mut name.name, table);
        Ok(DeclaredType::OfColumn {
            table: name,
            column,
            is_array: self.eat_all(&[LeftBracket, RightBracket]),
        })
    }

    /// Takes a dotted name and the `%` after it, if that is what comes next.
    pub(in crate::parser) fn name_before_percent(&mut self) -> Result<Option<QualifiedName>> {
        let dots = (0..3).take_while(|dot| self.peek_at(2 * dot + 1) == Dot).count();
        let is_there = self.peek_at(2 * dots + 1) == Percent;
        is_there.then(|| self.followed_by(Self::dotted_name, Percent)).transpose()
    }

    pub(super) fn declared_name(&mut self) -> Result<QualifiedName> {
        let first = if self.peek_at(1) == Dot { self.ident()? } else { self.word(Kind::is_function_name)? };
        self.qualified_name_after(first)
    }

    pub(super) fn function_signature(&mut self) -> Result<FunctionSignature> {
        let name = self.declared_name()?;
        let parameters = self.at(LeftParen).then(|| self.parameters_of_signature()).transpose()?;
        let inputs = parameters.map(|parameters| {
            parameters.into_iter().filter(|it| it.mode != ParameterMode::Out).map(|it| it.ty).collect()
        });
        Ok(FunctionSignature { name, inputs })
    }

    pub(super) fn function_parameter(&mut self) -> Result<FunctionParameter> {
        let offset = self.offset();
        let mode = self.parameter_mode();
        let ends_type = matches!(
            self.peek_at(1),
            Comma
                | RightParen
                | LeftParen
                | LeftBracket
                | Dot
                | Percent
                | Equals
                | DEFAULT
                | ARRAY
                | PRECISION
        );
        let name = (self.peek().is_function_name() && !ends_type).then(|| self.label()).transpose()?;
        let mode = mode.or_else(|| self.parameter_mode()).unwrap_or(ParameterMode::In);
        let ty = self.declared_type()?;
        let default = (self.eat(DEFAULT) || self.eat(Equals)).then(|| self.expr()).transpose()?;
        Ok(FunctionParameter { name, mode, ty, default, offset })
    }

    fn parameter_mode(&mut self) -> Option<ParameterMode> {
        if self.eat_all(&[IN, OUT]) { Some(ParameterMode::InOut) } else { self.eat_choice(&MODES) }
    }

    fn table_column(&mut self) -> Result<FunctionParameter> {
        let Ident { name, offset } = self.word(Kind::is_function_name)?;
        let ty = self.declared_type()?;
        Ok(FunctionParameter { name: Some(name), mode: ParameterMode::Table, ty, default: None, offset })
    }

    fn function_option(&mut self, options: &mut FunctionOptions) -> Result<()> {
        let offset = self.offset();
        if let SET | RESET = self.peek() {
            return self.setting_change().map(|change| options.settings.push(change));
        }
        let flags = [
            (&STRICTNESS[..], &mut options.is_strict),
            (&LEAKPROOFNESS[..], &mut options.is_leakproof),
            (&SECURITY[..], &mut options.is_security_definer),
        ];
        for (phrases, slot) in flags {
            if let Some(value) = self.eat_words_choice(phrases) {
                return self.set_once(slot, value, offset);
            }
        }
        for (word, slot) in [("COST", &mut options.cost), ("ROWS", &mut options.rows)] {
            if self.eat_words(word) {
                let number = self.signed_number()?.to_string().parse().unwrap_or(0.0);
                return self.set_once(slot, number, offset);
            }
        }
        let slot = if ["IMMUTABLE", "STABLE", "VOLATILE"].iter().any(|word| self.at_words(word)) {
            &mut options.volatility
        } else if self.eat_words("PARALLEL") {
            &mut options.parallel
        } else if self.eat_words("LANGUAGE") {
            &mut options.language
        } else {
            return self.unbuilt("a function with ", UNBUILT_OPTIONS);
        };
        let word = self.word_or_string()?;
        self.set_once(slot, word, offset)
    }

    fn standard_body(&mut self) -> Result<String> {
        let is_atomic = self.eat_all(&[BEGIN, ATOMIC]);
        let start = self.position;
        if !is_atomic {
            self.standard_statement()?;
            return Ok(self.text_since(start).into());
        }
        while !self.at(END) {
            if !self.eat(Semicolon) {
                self.followed_by(Self::standard_statement, Semicolon)?;
            }
        }
        let text = self.text_since(start).into();
        self.advance();
        Ok(text)
    }

    fn standard_statement(&mut self) -> Result<()> {
        if self.eat_words("RETURN") { self.expr().map(drop) } else { self.data_statement().map(drop) }
    }
}
