//! PostgreSQL's catalogs, computed from the session's view of the schema.
//!
//! A column whose PostgreSQL type is not built has the nearest that is: `text` for `regproc`, `aclitem` and
//! `pg_node_tree`, and an array numbered from zero for `int2vector` and `oidvector`.

pub(super) mod columns;
pub(super) mod definitions;
pub(super) mod indexes;
pub(super) mod relations;
pub(super) mod server;

use stampede_base::{Oid, Result};
use stampede_catalog::Options;
use stampede_types::{Array, Collation, Dimension, Type};
use stampede_vector::Vector;

use super::{Char, Field, column};

const HEAP_ACCESS_METHOD: Oid = Oid(2);
const BTREE_ACCESS_METHOD: Oid = Oid(403);

/// Privileges are not built, so these are always NULL.
type Privileges = Option<Vec<String>>;

#[derive(Default)]
struct FromZero<F>(Vec<F>);

impl<F: Field> Field for FromZero<F> {
    const TYPE: Type = F::TYPE.array();

    fn push_to(&self, arrays: &mut Vector) -> Result<()> {
        let (mut array, dimension) = (Vec::new(), Dimension { len: self.0.len() as i32, lower: 0 });
        Array::write(F::TYPE, Some(&[dimension]), column(&self.0)?.iter(), &mut array)?;
        arrays.push(Some(&array));
        Ok(())
    }
}

/// A column's number counts from one.
fn column_number(position: usize) -> i16 {
    position as i16 + 1
}

fn collation_oid(ty: Type, collation: Collation) -> Oid {
    Oid(match collation {
        _ if !ty.is_collatable() => 0,
        Collation::Default if ty.kind == Type::NAME.kind => 950,
        other => other.oid().0,
    })
}

fn listed(options: &Options) -> Option<Vec<String>> {
    (!options.is_empty()).then(|| options.iter().map(|(name, value)| format!("{name}={value}")).collect())
}
