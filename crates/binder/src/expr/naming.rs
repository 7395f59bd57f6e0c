//! The name that a select list gives an expression without an alias.

use stampede_syntax::ast::{Accessor, Expr, ExprKind, Query, QueryBody};

pub fn column_name(expr: &Expr) -> Option<String> {
    name_of(expr).map(|(name, _)| name.to_owned())
}

/// The name, and whether it is strong enough to show through a cast or a CASE around it.
fn name_of(expr: &Expr) -> Option<(&str, bool)> {
    let strong = |expr| name_of(expr).filter(|&(_, is_strong)| is_strong);
    let name = match &expr.kind {
        ExprKind::Column(names) | ExprKind::Star(names) => names.last()?,
        ExprKind::Access { operand, path } => {
            let field = path
                .iter()
                .rev()
                .find_map(|it| if let Accessor::Field(name) = it { Some(name) } else { None });
            return field.map(|name| (name.as_str(), true)).or_else(|| name_of(operand));
        }
        ExprKind::Cast { operand, to } => return strong(operand).or(Some((&to.name.name, false))),
        ExprKind::Case { otherwise, .. } => {
            return otherwise.as_deref().and_then(strong).or(Some(("case", false)));
        }
        ExprKind::Collate { operand, .. } => return name_of(operand),
        ExprKind::Call(call) => match &*call.name.name {
            "is_json" => return None,
            _ if let Some(form) = call.json_form => form.keyword,
            "json_with_unique_keys" => "json",
            name => name,
        },
        ExprKind::Subquery(query) => first_column(query).unwrap_or("?column?"),
        ExprKind::Exists(_) => "exists",
        ExprKind::Array(_) | ExprKind::ArrayQuery(_) => "array",
        ExprKind::Row(_) => "row",
        ExprKind::Coalesce(_) => "coalesce",
        ExprKind::Greatest(_) => "greatest",
        ExprKind::Least(_) => "least",
        ExprKind::NullIf(..) => "nullif",
        ExprKind::Grouping(_) => "grouping",
        ExprKind::SessionValue(value) => value.keyword(),
        _ => return None,
    };
    Some((name, true))
}

fn first_column(query: &Query) -> Option<&str> {
    match &query.body {
        QueryBody::Select(select) => {
            let target = select.targets.first()?;
            target.alias.as_deref().or_else(|| Some(name_of(&target.expr)?.0))
        }
        QueryBody::Values(_) => Some("column1"),
        QueryBody::SetOperation { left, .. } => first_column(left),
    }
}
