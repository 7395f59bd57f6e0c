//! Functions that SQL spells with keywords. Most become calls of the function that PostgreSQL uses for them.

use super::json_query::Operation;
use super::*;
use crate::parser::type_name::builtin_type;

/// Parses what is between the parentheses, given the keyword's offset.
type Arguments<'a> = fn(&mut Parser<'a>, u32) -> Result<Expr>;

impl<'a> Parser<'a> {
    /// Takes nothing unless such a function comes next.
    pub(super) fn special_function(&mut self) -> Result<Option<Expr>> {
        let offset = self.offset();
        if let Some(value) = self.session_value()? {
            return Ok(Some(Expr { kind: ExprKind::SessionValue(value), offset }));
        }
        let arguments: Arguments<'a> = match self.peek_two() {
            (SYSTEM_USER, _) => {
                return Ok(Some(builtin_call("system_user", Vec::new(), self.advance().start)));
            }
            (CAST, _) => {
                |parser, offset| Ok(cast(parser.followed_by(Self::expr, AS)?, parser.type_name()?, offset))
            }
            (COLLATION, FOR) => {
                self.advance();
                |parser, offset| Ok(builtin_call("pg_collation_for", vec![parser.expr()?], offset))
            }
            (_, next) if next != LeftParen => return Ok(None),
            (COALESCE, _) => |parser, offset| parser.variadic_form(ExprKind::Coalesce, offset),
            (GREATEST, _) => |parser, offset| parser.variadic_form(ExprKind::Greatest, offset),
            (LEAST, _) => |parser, offset| parser.variadic_form(ExprKind::Least, offset),
            (MERGE_ACTION, _) => |_, offset| Ok(builtin_call("merge_action", Vec::new(), offset)),
            (JSON, _) => Self::json_parse,
            (JSON_ARRAY, _) => Self::json_array,
            (JSON_OBJECT, _) => Self::json_object,
            (JSON_ARRAYAGG | JSON_OBJECTAGG, _) => return self.json_aggregate().map(Some),
            (JSON_SCALAR, _) => {
                |parser, offset| Ok(builtin_call("json_scalar", vec![parser.expr()?], offset))
            }
            (JSON_SERIALIZE, _) => Self::json_serialize,
            (JSON_EXISTS, _) => |parser, offset| parser.json_query(Operation::Exists, offset),
            (JSON_QUERY, _) => |parser, offset| parser.json_query(Operation::Query, offset),
            (JSON_VALUE, _) => |parser, offset| parser.json_query(Operation::Value, offset),
            (NULLIF, _) => Self::null_if,
            (EXTRACT, _) => Self::extract,
            (NORMALIZE, _) => Self::normalize,
            (OVERLAY, _) => Self::overlay,
            (POSITION, _) => Self::position_in,
            (SUBSTRING, _) => Self::substring,
            (TRIM, _) => Self::trim,
            (keyword, _) if unbuilt::FUNCTIONS.contains(&keyword) => {
                return self.unsupported(self.text(self.token()).to_ascii_uppercase());
            }
            _ => return Ok(None),
        };
        self.advance();
        self.parenthesized(|parser| arguments(parser, offset)).map(Some)
    }

    fn session_value(&mut self) -> Result<Option<SessionValue>> {
        let with_precision = match self.peek() {
            CURRENT_TIME => SessionValue::CurrentTime,
            CURRENT_TIMESTAMP => SessionValue::CurrentTimestamp,
            LOCALTIME => SessionValue::LocalTime,
            LOCALTIMESTAMP => SessionValue::LocalTimestamp,
            Word => return Ok(None),
            CURRENT_SCHEMA if self.peek_at(1) == LeftParen => return Ok(None),
            _ => {
                return Ok(self.eat_choice(&[
                    (CURRENT_DATE, SessionValue::CurrentDate),
                    (CURRENT_ROLE, SessionValue::CurrentRole),
                    (CURRENT_USER, SessionValue::CurrentUser),
                    (SESSION_USER, SessionValue::SessionUser),
                    (USER, SessionValue::User),
                    (CURRENT_CATALOG, SessionValue::CurrentCatalog),
                    (CURRENT_SCHEMA, SessionValue::CurrentSchema),
                ]));
            }
        };
        self.advance();
        Ok(Some(with_precision(self.precision()?)))
    }

    fn variadic_form(&mut self, form: fn(Vec<Expr>) -> ExprKind, offset: u32) -> Result<Expr> {
        Ok(Expr { kind: form(self.list(Self::expr)?), offset })
    }

    fn null_if(&mut self, offset: u32) -> Result<Expr> {
        let left = self.followed_by(Self::expr, Comma)?;
        Ok(Expr { kind: ExprKind::NullIf(Box::new(left), Box::new(self.expr()?)), offset })
    }

    fn extract(&mut self, offset: u32) -> Result<Expr> {
        let field_offset = self.offset();
        let field = literal(Literal::String(self.followed_by(Self::word_or_string, FROM)?), field_offset);
        Ok(builtin_call("extract", vec![field, self.expr()?], offset))
    }

    fn normalize(&mut self, offset: u32) -> Result<Expr> {
        let mut args = vec![self.expr()?];
        args.extend(self.clause(&[Comma], Self::normal_form)?);
        Ok(builtin_call("normalize", args, offset))
    }

    pub(super) fn normal_form(&mut self) -> Result<Expr> {
        let token = self.expect_any(|kind| matches!(kind, NFC | NFD | NFKC | NFKD))?;
        Ok(literal(Literal::String(self.text(token).to_ascii_uppercase()), token.start))
    }

    fn position_in(&mut self, offset: u32) -> Result<Expr> {
        let needle = self.followed_by(Self::expr_before_keyword, IN)?;
        Ok(builtin_call("position", vec![self.expr_before_keyword()?, needle], offset))
    }

    fn unnamed_argument(&mut self) -> Result<Option<Expr>> {
        (!self.at(RightParen) && self.peek_at(1) != NamedArrow).then(|| self.expr()).transpose()
    }

    fn overlay(&mut self, offset: u32) -> Result<Expr> {
        match self.unnamed_argument()? {
            Some(text) if self.eat(PLACING) => {
                let mut args = vec![text, self.followed_by(Self::expr, FROM)?, self.expr()?];
                args.extend(self.clause(&[FOR], Self::expr)?);
                Ok(builtin_call("overlay", args, offset))
            }
            first => self.ordinary_call(QualifiedName::bare("overlay", offset), first),
        }
    }

    fn substring(&mut self, offset: u32) -> Result<Expr> {
        let args = match self.unnamed_argument()? {
            Some(text) if self.eat(SIMILAR) => {
                vec![text, self.followed_by(Self::expr, ESCAPE)?, self.expr()?]
            }
            Some(text) if self.eat(FROM) => {
                [text, self.expr()?].into_iter().chain(self.clause(&[FOR], Self::expr)?).collect()
            }
            Some(text) if self.eat(FOR) => match (self.expr()?, self.clause(&[FROM], Self::expr)?) {
                (length, Some(start)) => vec![text, start, length],
                (length, None) => {
                    let length = cast(length, builtin_type("int4", Vec::new(), offset), offset);
                    vec![text, literal(Literal::Integer(1), offset), length]
                }
            },
            first => return self.ordinary_call(QualifiedName::bare("substring", offset), first),
        };
        Ok(builtin_call("substring", args, offset))
    }

    fn trim(&mut self, offset: u32) -> Result<Expr> {
        let function = self.eat_choice(&[(BOTH, "btrim"), (LEADING, "ltrim"), (TRAILING, "rtrim")]);
        let first = (!self.at(FROM)).then(|| self.expr()).transpose()?;
        let args = match (self.eat(FROM), first) {
            (false, Some(text)) => self.list_after(text, Self::expr)?,
            (_, characters) => self.list(Self::expr)?.into_iter().chain(characters).collect(),
        };
        Ok(builtin_call(function.unwrap_or("btrim"), args, offset))
    }
}
