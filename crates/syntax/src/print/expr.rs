//! Expressions, and which of their operands need parentheses.

use stampede_base::{Error, Result, stack};

use super::{HALF_STEP, Writer};
use crate::ast::{Accessor, CaseBranch, Expr, ExprKind, IsTest, Literal, Quantifier, Query, TypeName};

/// What an operand belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parent {
    And,
    Or,
    Not,
    /// With its precedence, and whether the operand is on its left.
    Arithmetic(u8, bool),
    Other,
}

impl Writer<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Result<()> {
        use ExprKind::*;
        stack::check_depth()?;
        match &self.parts.resolve(expr).kind {
            Literal(literal) => self.literal(literal),
            Parameter(super::DOMAIN_VALUE) => self.push("VALUE"),
            Parameter(number) => self.push(&format!("${number}")),
            Default => self.push("DEFAULT"),
            Column(names) => self.dotted(names),
            Star(names) => {
                self.push(&format!("{}.*", self.lexicon.relation(names.last().map_or("", |it| it))))
            }
            SessionValue(value) => self.session_value(*value),
            Exists(query) => self.subquery("(EXISTS (", query, "))")?,
            Subquery(query) => self.subquery("(", query, ")")?,
            ArrayQuery(query) => self.subquery("ARRAY(", query, ")")?,
            QuantifiedQuery { left, operator, quantifier, query } => {
                match &left.kind {
                    Row(fields) => self.list("((", fields, ")")?,
                    _ => self.list("(", std::slice::from_ref(left), "")?,
                }
                let test = match (operator.name.as_str(), quantifier) {
                    ("=", Quantifier::Any) => " IN (".into(),
                    (symbol, _) => format!(" {symbol} {} (", keyword(*quantifier)),
                };
                self.subquery(&test, query, "))")?;
            }
            Operator { name, left: Some(left), right }
                if let (Row(fields), Subquery(query)) = (&left.kind, &right.kind) =>
            {
                self.list("((", fields, ")")?;
                self.subquery(&format!(" {} (", name.name), query, "))")?;
            }
            Array(elements) => self.list("ARRAY[", elements, "]")?,
            Row(fields) => self.list("ROW(", fields, ")")?,
            Cast { operand, to } => self.cast(operand, to)?,
            Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref())?
            }
            Call(call) => self.call(call)?,
            Coalesce(values) => self.list("COALESCE(", values, ")")?,
            Greatest(values) => self.list("GREATEST(", values, ")")?,
            Least(values) => self.list("LEAST(", values, ")")?,
            NullIf(left, right) => self.spelled(&["NULLIF(", ", "], [&**left, &**right])?,
            Grouping(keys) => self.list("GROUPING(", keys, ")")?,
            Access { operand, path } => self.access(operand, path)?,
            operation => self.enclosed(!self.style.is_pretty, |writer| writer.operation(operation))?,
        }
        Ok(())
    }

    pub(super) fn list(&mut self, open: &str, exprs: &[Expr], close: &str) -> Result<()> {
        self.push(open);
        self.each(exprs, ", ", Self::expr)?;
        self.push(close);
        Ok(())
    }

    pub(super) fn operand(&mut self, operand: &Expr, parent: Parent) -> Result<()> {
        self.enclosed(self.style.is_pretty && !self.stands_alone(operand, parent), |writer| {
            writer.expr(operand)
        })
    }

    fn operation(&mut self, operation: &ExprKind) -> Result<()> {
        use ExprKind::*;
        let not = |negated: &bool| if *negated { "NOT " } else { "" };
        match operation {
            Operator { name, left, right } => {
                let parent = |is_left| {
                    precedence(operation).map_or(Parent::Other, |it| Parent::Arithmetic(it, is_left))
                };
                if let Some(left) = left {
                    self.operand(left, parent(true))?;
                    self.push(" ");
                }
                self.push(&format!("{} ", name.name));
                self.operand(right, parent(false))?;
            }
            And(conditions) => {
                self.each(conditions, " AND ", |writer, it| writer.operand(it, Parent::And))?
            }
            Or(conditions) => self.each(conditions, " OR ", |writer, it| writer.operand(it, Parent::Or))?,
            Not(condition) => {
                self.push("NOT ");
                self.operand(condition, Parent::Not)?;
            }
            Is { operand, test, negated } => {
                let word = match test {
                    IsTest::Null => "NULL",
                    IsTest::True => "TRUE",
                    IsTest::False => "FALSE",
                    IsTest::Unknown => "UNKNOWN",
                };
                self.operand(operand, Parent::Other)?;
                self.push(&format!(" IS {}{word}", not(negated)));
            }
            IsDistinct { left, right, negated } => {
                self.operand(left, Parent::Other)?;
                self.push(&format!(" IS {}DISTINCT FROM ", not(negated)));
                self.operand(right, Parent::Other)?;
            }
            QuantifiedArray { left, operator, quantifier, array } => {
                self.operand(left, Parent::Other)?;
                self.push(&format!(" {} {} ", operator.name, keyword(*quantifier)));
                self.enclosed(true, |writer| writer.operand(array, Parent::Other))?;
            }
            Collate { operand, collation } => {
                self.operand(operand, Parent::Other)?;
                self.push(&format!(" COLLATE {}", self.lexicon.collation(collation)));
            }
            _ => return Err(Error::internal("the expression is not in canonical form")),
        }
        Ok(())
    }

    fn stands_alone(&self, operand: &Expr, parent: Parent) -> bool {
        use ExprKind::*;
        let kind = &self.parts.resolve(operand).kind;
        match (kind, parent) {
            (Operator { .. }, Parent::Arithmetic(outer, is_left)) => {
                precedence(kind).is_some_and(|own| own > outer || own == outer && is_left)
            }
            (Operator { .. } | Is { .. } | IsDistinct { .. }, _)
            | (Exists(_) | Subquery(_) | ArrayQuery(_) | QuantifiedQuery { .. }, _) => {
                matches!(parent, Parent::And | Parent::Or | Parent::Not)
            }
            (Not(_) | And(_), _) => matches!(parent, Parent::And | Parent::Or),
            (Or(_), _) => parent == Parent::Or,
            (QuantifiedArray { .. } | Collate { .. }, _) => false,
            (Cast { operand, to }, _) => is_cast_by_function(to) || self.stands_alone(operand, Parent::Other),
            _ => true,
        }
    }

    fn literal(&mut self, literal: &Literal) {
        self.push(&match literal {
            Literal::Null => "NULL".into(),
            Literal::Bool(value) => value.to_string(),
            Literal::Integer(value) => value.to_string(),
            Literal::Numeric(text) => text.clone(),
            Literal::String(text) | Literal::Bits(text) => format!("'{}'", text.replace('\'', "''")),
        });
    }

    fn cast(&mut self, operand: &Expr, to: &TypeName) -> Result<()> {
        match &operand.kind {
            ExprKind::Literal(Literal::String(text)) => {
                self.literal(&Literal::String(self.lexicon.constant(text, to)?));
            }
            ExprKind::Literal(Literal::Null) => self.expr(operand)?,
            ExprKind::Literal(Literal::Numeric(_)) if to.name.name == "numeric" => self.expr(operand)?,
            ExprKind::Array(elements) if elements.is_empty() => self.expr(operand)?,
            _ if matches!(self.parts.resolve(operand).kind, ExprKind::Star(_) | ExprKind::Row(_))
                && self.lexicon.is_row_type(to) =>
            {
                self.expr(operand)?
            }
            _ => self.enclosed(!self.style.is_pretty, |writer| writer.operand(operand, Parent::Other))?,
        }
        self.push(&format!("::{}", self.lexicon.type_name(to)?));
        Ok(())
    }

    fn case(
        &mut self,
        operand: Option<&Expr>,
        branches: &[CaseBranch],
        otherwise: Option<&Expr>,
    ) -> Result<()> {
        self.line(0, "CASE");
        self.indent += HALF_STEP;
        self.push_if(operand.is_some(), " ");
        operand.map_or(Ok(()), |operand| self.expr(operand))?;
        for CaseBranch { when, then } in branches {
            self.line(0, "WHEN ");
            self.expr(when)?;
            self.push(" THEN ");
            self.expr(then)?;
        }
        if let Some(otherwise) = otherwise {
            self.line(0, "ELSE ");
            self.expr(otherwise)?;
        }
        self.indent -= HALF_STEP;
        self.line(0, "END");
        Ok(())
    }

    fn access(&mut self, operand: &Expr, path: &[Accessor]) -> Result<()> {
        let is_bare = match (&self.parts.resolve(operand).kind, path) {
            (ExprKind::Access { .. }, [Accessor::Field(_), ..]) => true,
            (ExprKind::Access { path, .. }, _) => matches!(path.last(), Some(Accessor::Field(_))),
            (kind, _) => matches!(kind, ExprKind::Column(_)) && !matches!(path, [Accessor::Field(_), ..]),
        };
        self.enclosed(!is_bare, |writer| writer.expr(operand))?;
        self.path(path)
    }

    pub(super) fn path(&mut self, path: &[Accessor]) -> Result<()> {
        for accessor in path {
            match accessor {
                Accessor::Index(number) => self.list("[", std::slice::from_ref(number), "]")?,
                Accessor::Slice(lower, upper) => {
                    self.list("[", lower.as_slice(), ":")?;
                    self.list("", upper.as_slice(), "]")?;
                }
                Accessor::Field(name) => self.push(&format!(".{}", crate::quote_identifier(name))),
                Accessor::Star => self.push(".*"),
            }
        }
        Ok(())
    }

    pub(super) fn subquery(&mut self, open: &str, query: &Query, close: &str) -> Result<()> {
        self.push(open);
        self.query(query)?;
        self.push(close);
        Ok(())
    }
}

/// In PostgreSQL a cast to a string only relabels or prints its operand, and most others call a function.
pub(super) fn is_cast_by_function(to: &TypeName) -> bool {
    !to.modifiers.is_empty() || !["text", "varchar"].contains(&to.name.name.as_str())
}

fn precedence(operation: &ExprKind) -> Option<u8> {
    let ExprKind::Operator { name, left: Some(_), .. } = operation else { return None };
    match name.name.as_str() {
        "+" | "-" => Some(1),
        "*" | "/" | "%" => Some(2),
        _ => None,
    }
}

fn keyword(quantifier: Quantifier) -> &'static str {
    if quantifier == Quantifier::Any { "ANY" } else { "ALL" }
}
