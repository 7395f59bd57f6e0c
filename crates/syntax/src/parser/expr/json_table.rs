//! JSON_TABLE, which becomes a lateral subquery.
//!
//! Each path is a set of items in FROM, and each column a JSON_VALUE, JSON_QUERY or JSON_EXISTS of the item. The paths
//! nested in one are joined to it, and to each other by a FULL JOIN that pairs nothing.

use stampede_base::sqlstate::DUPLICATE_ALIAS;

use super::json_query::{Clauses, Operation};
use super::*;
use crate::parser::query::bare_query;

const MAX_NAMES: usize = 1664;

/// What all levels of one table share.
struct Table {
    variables: Vec<Expr>,
    /// Those of its columns and paths.
    names: Vec<String>,
    /// How many paths there have been, which numbers their aliases.
    levels: usize,
}

impl Parser<'_> {
    /// From after the opening parenthesis to before the closing one.
    pub(in crate::parser) fn json_table(&mut self) -> Result<Box<Query>> {
        let operands = [self.followed_by(Self::json_operand, Comma)?, self.json_path()?];
        let mut table = Table { variables: Vec::new(), names: Vec::new(), levels: 0 };
        self.path_name(&mut table)?;
        table.variables = self.json_variables()?;
        // Each column has its own copy of them, which could give another value, or grow without bound by nesting.
        if !table.variables.iter().all(is_plain) {
            return self.unsupported(
                "PASSING an expression other than a constant, a parameter or a column to JSON_TABLE",
            );
        }
        let raises = self.at_error_after_columns();
        let query = self.json_level(operands, &mut table, raises)?;
        let clauses = self.json_clauses(Operation::Table)?;
        let null = || literal(Literal::Null, self.offset());
        Operation::Table.call([null(), null()], &[], None, clauses, self.offset()).map(|_| query)
    }

    /// Looks ahead for ERROR ON ERROR, which holds for the nested paths too.
    fn at_error_after_columns(&self) -> bool {
        let mut depth = 0;
        let mut rest = self.tokens[self.position..].iter().skip(1).skip_while(|token| {
            let is_inside = depth > 0 || token.kind == LeftParen;
            depth += i32::from(token.kind == LeftParen) - i32::from(token.kind == RightParen);
            is_inside
        });
        rest.next().is_some_and(|&token| self.text(token).eq_ignore_ascii_case("error"))
    }

    fn json_level(&mut self, operands: [Expr; 2], table: &mut Table, raises: bool) -> Result<Box<Query>> {
        self.expect_words("COLUMNS")?;
        table.levels += 1;
        let (offset, level) = (self.offset(), format!("json_items_{}", table.levels));
        let column = |name: &str| Expr { kind: ExprKind::Column(vec![level.clone(), name.into()]), offset };
        let (mut targets, mut nested_targets, mut nested) = (Vec::new(), Vec::new(), None);
        self.expect(LeftParen)?;
        loop {
            if self.eat_words("NESTED PATH") || self.peek_at(1) == StringLiteral && self.eat_words("NESTED") {
                let operands = [column("json_item"), self.json_path()?];
                self.path_name(table)?;
                let name = format!("json_nested_{}", table.levels);
                let query = self.nested(|parser| parser.json_level(operands, table, raises))?;
                nested_targets.push(Target {
                    expr: Expr { kind: ExprKind::Star(vec![name.clone()]), offset },
                    alias: None,
                });
                let next = FromItem::Subquery { query, lateral: true, alias: alias(&name, &[], offset) };
                nested = Some(match nested {
                    Some(earlier) => join(JoinKind::Full, earlier, next, false, offset),
                    None => next,
                });
            } else {
                let name = self.new_name(table)?;
                let expr = match self.eat_words("FOR ORDINALITY") {
                    true => cast(
                        column("json_position"),
                        type_name::builtin_type("int4", Vec::new(), offset),
                        offset,
                    ),
                    false => self.json_column(&name, column("json_item"), table)?,
                };
                targets.push(Target { expr, alias: Some(name) });
            }
            if !self.eat(Comma) {
                break;
            }
        }
        self.expect(RightParen)?;
        let clauses = Clauses { on_error: raises.then_some(("ERROR", None)), ..Clauses::default() };
        let call = Operation::Table.call(operands, &table.variables, None, clauses, offset)?;
        let mut from = FromItem::Functions {
            functions: vec![FromFunction { call, columns: Vec::new() }],
            lateral: true,
            with_ordinality: true,
            alias: alias(&level, &["json_item", "json_position"], offset),
        };
        if let Some(nested) = nested {
            from = join(JoinKind::Left, from, nested, true, offset);
        }
        targets.append(&mut nested_targets);
        Ok(bare_query(QueryBody::Select(Box::new(Select { targets, from: vec![from], ..Select::default() }))))
    }

    fn json_column(&mut self, name: &str, item: Expr, table: &Table) -> Result<Expr> {
        let (offset, ty) = (self.offset(), self.type_name()?);
        let is_test = self.eat(EXISTS);
        let is_json = !is_test && self.json_format()?;
        let path = match self.eat_words("PATH") {
            true => self.json_path()?,
            false => literal(
                Literal::String(format!("$.\"{}\"", name.replace('\\', r"\\").replace('"', "\\\""))),
                offset,
            ),
        };
        let clauses = self.json_clauses(if is_test { Operation::Exists } else { Operation::Query })?;
        let is_structured = ty.is_array || matches!(&*ty.name.name, "json" | "jsonb");
        let operation = match (is_test, is_json || is_structured || clauses.wrapping.is_some()) {
            (true, _) => Operation::Exists,
            (false, true) => Operation::Query,
            (false, false) => Operation::Value,
        };
        operation.call([item, path], &table.variables, Some(ty), clauses, offset)
    }

    fn json_path(&mut self) -> Result<Expr> {
        let offset = self.offset();
        if !self.at(StringLiteral) {
            return self
                .expr()
                .and_then(|_| self.unsupported("a path in JSON_TABLE that is no string constant"));
        }
        Ok(literal(Literal::String(self.string()?), offset))
    }

    fn path_name(&mut self, table: &mut Table) -> Result<()> {
        if self.eat(AS) { self.new_name(table).map(drop) } else { Ok(()) }
    }

    fn new_name(&mut self, table: &mut Table) -> Result<String> {
        let Ident { name, offset } = self.ident()?;
        if table.names.contains(&name) {
            return Err(Error::new(
                DUPLICATE_ALIAS,
                format!("duplicate JSON_TABLE column or path name: {name}"),
            )
            .at(offset));
        } else if table.names.len() == MAX_NAMES {
            return self.unsupported(format!("JSON_TABLE with more than {MAX_NAMES} columns and paths"));
        }
        table.names.push(name.clone());
        Ok(name)
    }
}

pub(super) fn alias(name: &str, columns: &[&str], offset: u32) -> Option<Alias> {
    let ident = |name: &str| Ident { name: name.into(), offset };
    Some(Alias { name: ident(name), columns: columns.iter().copied().map(ident).collect() })
}

fn join(kind: JoinKind, left: FromItem, right: FromItem, pairs_all: bool, offset: u32) -> FromItem {
    let condition = JoinCondition::On(literal(Literal::Bool(pairs_all), offset));
    FromItem::Join(Box::new(Join { kind, left, right, condition, alias: None }))
}

fn is_plain(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Cast { operand, .. } => is_plain(operand),
        kind => matches!(kind, ExprKind::Literal(_) | ExprKind::Parameter(_) | ExprKind::Column(_)),
    }
}
