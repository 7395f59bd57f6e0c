//! Type names. Those that SQL spells with keywords become their `pg_type` names.

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;

use super::names::bad_integer;
use super::*;

/// The fields of an interval, largest first.
const INTERVAL_FIELDS: [(Kind, i32); 6] = [
    (YEAR, interval_fields::YEAR),
    (MONTH, interval_fields::MONTH),
    (DAY, interval_fields::DAY),
    (HOUR, interval_fields::HOUR),
    (MINUTE, interval_fields::MINUTE),
    (SECOND, interval_fields::SECOND),
];

pub(super) fn builtin_type(name: &str, modifiers: Vec<i32>, offset: u32) -> TypeName {
    TypeName { name: QualifiedName::builtin(name, offset), modifiers, is_array: false }
}

impl Parser<'_> {
    pub(super) fn type_name(&mut self) -> Result<TypeName> {
        if self.at(SETOF) {
            return self.unsupported("SETOF");
        }
        let mut type_name = self.element_type_name()?;
        if self.eat(ARRAY) {
            type_name.is_array = true;
            self.clause(&[LeftBracket], |parser| parser.followed_by(Self::unsigned_int4, RightBracket))?;
            return Ok(type_name);
        }
        while self.eat(LeftBracket) {
            type_name.is_array = true;
            if !self.eat(RightBracket) {
                self.followed_by(Self::unsigned_int4, RightBracket)?;
            }
        }
        Ok(type_name)
    }

    pub(super) fn element_type_name(&mut self) -> Result<TypeName> {
        if let Some(mut type_name) = self.keyword_type()? {
            match type_name.name.name.as_str() {
                _ if !type_name.modifiers.is_empty() => {}
                "bpchar" | "bit" => type_name.modifiers.push(1),
                "interval" => type_name.modifiers = self.interval_fields()?,
                _ => {}
            }
            return Ok(type_name);
        }
        let first = self.word(Kind::is_function_name)?;
        let name = self.qualified_name_after(first)?;
        Ok(TypeName { name, modifiers: self.optional_modifiers()?, is_array: false })
    }

    /// `timestamp with time zone '...'` and the like, if that is what comes next.
    pub(super) fn keyword_typed_literal(&mut self) -> Result<Option<Expr>> {
        let is_type = match self.peek_two() {
            (DOUBLE, PRECISION) | (NATIONAL, CHAR | CHARACTER) | (_, StringLiteral | VARYING) => true,
            (TIME | TIMESTAMP, WITH | WITHOUT) => self.peek_at(2) == TIME,
            (first, second) => first != JSON && second == LeftParen,
        };
        let Some(mut to) = (if is_type { self.keyword_type()? } else { None }) else { return Ok(None) };
        let value = self.string_literal()?;
        if to.name.name == "interval" && to.modifiers.is_empty() {
            to.modifiers = self.interval_fields()?;
        }
        let offset = to.name.offset;
        Ok(Some(expr::cast(value, to, offset)))
    }

    /// Leaves out what a typed literal treats differently: a default length, and an interval's fields.
    fn keyword_type(&mut self) -> Result<Option<TypeName>> {
        let offset = self.offset();
        let (name, word_count) = match self.peek_two() {
            (SMALLINT, _) => ("int2", 1),
            (INT | INTEGER, _) => ("int4", 1),
            (BIGINT, _) => ("int8", 1),
            (REAL, _) => ("float4", 1),
            (FLOAT, _) => ("float", 1),
            (DOUBLE, PRECISION) => ("float8", 2),
            (DEC | DECIMAL | NUMERIC, _) => ("numeric", 1),
            (BOOLEAN, _) => ("bool", 1),
            (JSON, _) => ("json", 1),
            (BIT, VARYING) => ("varbit", 2),
            (BIT, _) => ("bit", 1),
            (VARCHAR, _) => ("varchar", 1),
            (CHAR | CHARACTER | NCHAR, _) => ("bpchar", 1),
            (NATIONAL, CHAR | CHARACTER) => ("bpchar", 2),
            (TIME, _) => ("time", 1),
            (TIMESTAMP, _) => ("timestamp", 1),
            (INTERVAL, _) => ("interval", 1),
            _ => return Ok(None),
        };
        self.skip(word_count);
        let name = match name {
            "bpchar" if self.eat(VARYING) => "varchar",
            "float" => self.float_name()?,
            name => name,
        };
        let modifiers = match name {
            "numeric" | "bit" | "varbit" => self.optional_modifiers()?,
            "bpchar" | "varchar" | "time" | "timestamp" => self.precision()?.into_iter().collect(),
            "interval" => {
                self.precision()?.map_or_else(Vec::new, |digits| vec![interval_fields::ALL, digits])
            }
            _ => Vec::new(),
        };
        let name = match name {
            "time" if self.with_time_zone()? => "timetz",
            "timestamp" if self.with_time_zone()? => "timestamptz",
            name => name,
        };
        Ok(Some(builtin_type(name, modifiers, offset)))
    }

    pub(super) fn precision(&mut self) -> Result<Option<i32>> {
        self.at(LeftParen).then(|| self.parenthesized(Self::unsigned_int4)).transpose()
    }

    fn float_name(&mut self) -> Result<&'static str> {
        let start = self.position;
        let problem = match self.precision()? {
            Some(1..=24) => return Ok("float4"),
            Some(25..=53) | None => return Ok("float8"),
            Some(0) => "precision for type float must be at least 1 bit",
            Some(_) => "precision for type float must be less than 54 bits",
        };
        Err(Error::new(INVALID_PARAMETER_VALUE, problem).at(self.tokens[start + 1].start))
    }

    fn with_time_zone(&mut self) -> Result<bool> {
        let has_zone = self.at_all(&[WITH, TIME]);
        if has_zone || self.at_all(&[WITHOUT, TIME]) {
            self.skip(2);
            self.expect(ZONE)?;
        }
        Ok(has_zone)
    }

    /// The modifiers for `DAY TO SECOND(3)` and the like.
    pub(super) fn interval_fields(&mut self) -> Result<Vec<i32>> {
        let Some(first) = INTERVAL_FIELDS.iter().position(|field| self.eat(field.0)) else {
            return Ok(Vec::new());
        };
        let smaller = match INTERVAL_FIELDS[first].0 {
            YEAR => &INTERVAL_FIELDS[1..2],
            MONTH => &[],
            _ => &INTERVAL_FIELDS[first + 1..],
        };
        let mut mask = INTERVAL_FIELDS[first].1;
        if !smaller.is_empty() && self.eat(TO) {
            let Some(last) = smaller.iter().position(|field| self.eat(field.0)) else {
                return self.syntax_error();
            };
            mask = smaller[..=last].iter().fold(mask, |mask, field| mask | field.1);
        }
        let precision = if mask & interval_fields::SECOND != 0 { self.precision()? } else { None };
        Ok([mask].into_iter().chain(precision).collect())
    }

    fn optional_modifiers(&mut self) -> Result<Vec<i32>> {
        let written = self.optional_parenthesized_list(Self::expr)?;
        self.modifiers(&written)
    }

    pub(super) fn modifiers(&mut self, written: &[Expr]) -> Result<Vec<i32>> {
        let modifier = |expr: &Expr| {
            let text = match &expr.kind {
                ExprKind::Literal(Literal::Integer(value)) => &value.to_string(),
                ExprKind::Literal(Literal::Numeric(text) | Literal::String(text)) => text,
                ExprKind::Column(names) if names.len() == 1 => &names[0],
                _ => {
                    return Err(malformed(
                        "type modifiers must be simple constants or identifiers",
                        expr.offset,
                    ));
                }
            };
            text.trim().parse().map_err(|_| bad_integer(text, "integer").at(expr.offset))
        };
        written.iter().map(modifier).collect::<Result<_>>().or_else(|error| self.refuse(error))
    }
}
