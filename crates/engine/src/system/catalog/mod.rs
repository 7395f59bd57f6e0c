//! PostgreSQL's catalogs, computed from the session's view of the schema.

pub(super) mod columns;
pub(super) mod comments;
pub(super) mod constraints;
pub(super) mod dependencies;
pub(super) mod functions;
pub(super) mod indexes;
pub(super) mod operators;
pub(super) mod relations;
pub(super) mod server;
pub(super) mod types;

use stampede_base::Oid;
use stampede_catalog::{Column, Options};
use stampede_syntax::ast::ExprKind;
use stampede_types::acl::AclItem;
use stampede_types::{Collation, Kind, Type};

const HEAP_ACCESS_METHOD: Oid = Oid(2);

type Privileges = Option<Vec<AclItem>>;

/// A column's number counts from one.
fn column_number(position: usize) -> i16 {
    position as i16 + 1
}

fn column_numbers(positions: impl IntoIterator<Item = usize>) -> Vec<i16> {
    positions.into_iter().map(column_number).collect()
}

fn collation_oid(ty: Type, collation: Collation) -> Oid {
    match collation {
        _ if !ty.is_collatable() => Oid(0),
        _ if !collation.is_default() => collation.oid(),
        _ if ty.kind == Kind::Name => Collation::C.oid(),
        _ => ty.own_collation().oid(),
    }
}

fn listed(options: &Options) -> Option<Vec<String>> {
    unless_empty(options.iter().map(|(name, value)| format!("{name}={value}")).collect())
}

fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

/// The positions of the columns that a stored expression reads, in the order in which it first does.
pub(crate) fn columns_read(sql: &str, columns: &[Column]) -> Vec<usize> {
    let (mut parsed, mut positions) = (stampede_syntax::parse_expression(sql), Vec::new());
    let mut pending: Vec<_> = parsed.iter_mut().collect();
    while let Some(expr) = pending.pop() {
        if let ExprKind::Column(names) = &expr.kind {
            let position = columns.iter().position(|it| !it.is_dropped && Some(&it.name) == names.last());
            positions.extend(position.filter(|position| !positions.contains(position)));
        }
        pending.extend(expr.kind.operands_mut().into_iter().rev());
    }
    positions
}
