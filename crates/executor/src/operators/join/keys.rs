//! A join's keys: where they stand in each side's batches, and how they are compared.

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_eval::Projection;
use stampede_plan::{ColumnId, Expr, JoinKey};
use stampede_types::{Type, compare, equal_means_identical, hash_column};
use stampede_vector::{Batch, Nulls, Values, Vector};

use crate::compile::Compiler;
use crate::context::Context;
use crate::operators::stage::{Stage, Transform};
use crate::stream::Operator;

pub(crate) struct Keys {
    keys: Vec<Key>,
    /// Whether the keys fit in a word, so that rows with equal words have equal keys.
    are_packed: bool,
}

#[derive(Clone)]
struct Key {
    ty: Type,
    nulls_match: bool,
    compares_bytes: bool,
    left: usize,
    right: usize,
}

impl Keys {
    /// `positions` has those of the keys in left batches, and in right ones.
    pub fn new(keys: &[JoinKey], [left, right]: [Vec<usize>; 2]) -> Result<Arc<Self>> {
        if let Some(JoinKey { left, right, .. }) = keys.iter().find(|key| key.left.ty != key.right.ty) {
            return Err(Error::internal(format!("a join key is both {} and {}", left.ty, right.ty)));
        }
        let key = |(key, (left, right)): (&JoinKey, _)| {
            let (ty, nulls_match) = (key.left.ty, key.nulls_match);
            Key { ty, nulls_match, compares_bytes: equal_means_identical(ty), left, right }
        };
        let keys: Vec<_> = keys.iter().zip(left.into_iter().zip(right)).map(key).collect();
        let width =
            |key: &Key| key.ty.layout().width_bytes().filter(|_| key.compares_bytes && !key.nulls_match);
        let are_packed =
            keys.iter().map(width).sum::<Option<usize>>().is_some_and(|it| it <= size_of::<u64>());
        Ok(Arc::new(Self { keys, are_packed }))
    }

    /// Each key on its own.
    pub fn each(&self) -> Vec<Self> {
        self.keys.iter().map(|key| Self { keys: vec![key.clone()], are_packed: false }).collect()
    }

    /// The hash of each row that is not unmatchable.
    pub fn matchable_hashes(&self, columns: &[&Vector], rows: usize) -> Vec<Option<u64>> {
        let (unmatchable, hashes) = (self.unmatchable(columns), self.hashes(columns, rows));
        hashes
            .into_iter()
            .enumerate()
            .map(|(row, hash)| (!unmatchable.contains(row)).then_some(hash))
            .collect()
    }

    pub fn are_packed(&self) -> bool {
        self.are_packed
    }

    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.keys.iter().map(|key| key.ty)
    }

    pub fn of_left<'a>(&self, batch: &'a Batch) -> Vec<&'a Vector> {
        self.keys.iter().map(|key| &*batch.columns[key.left]).collect()
    }

    pub fn of_right<'a>(&self, batch: &'a Batch) -> Vec<&'a Vector> {
        self.keys.iter().map(|key| &*batch.columns[key.right]).collect()
    }

    /// The rows that have a NULL where NULL matches nothing.
    pub fn unmatchable(&self, columns: &[&Vector]) -> Nulls {
        let mut rows = Nulls::default();
        let strict = self.keys.iter().zip(columns).filter(|(key, _)| !key.nulls_match);
        strict.for_each(|(_, column)| rows.union(&column.nulls));
        rows
    }

    pub fn hashes(&self, columns: &[&Vector], rows: usize) -> Vec<u64> {
        let mut hashes = vec![0; rows];
        self.keys.iter().zip(columns).for_each(|(key, column)| hash_column(key.ty, column, &mut hashes));
        hashes
    }

    /// A word for each row: its keys side by side if they are packed, and otherwise their hash. A lone integer's
    /// word is its value.
    pub fn words(&self, columns: &[&Vector], rows: usize) -> Vec<u64> {
        fn pack<T: Copy + Into<i64>>(words: &mut Vec<u64>, values: &[T]) {
            let bits = 8 * size_of::<T>() as u32;
            if words.is_empty() {
                words.extend(values.iter().map(|&value| value.into() as u64));
            } else {
                let pairs = words.iter_mut().zip(values);
                pairs.for_each(|(word, &value)| *word = (*word << bits).wrapping_add(value.into() as u64));
            }
        }
        if !self.are_packed {
            return self.hashes(columns, rows);
        }
        let mut words = Vec::new();
        for column in columns {
            match &column.values {
                Values::Fixed1(values) => pack(&mut words, values),
                Values::Fixed2(values) => pack(&mut words, values),
                Values::Fixed4(values) => pack(&mut words, values),
                Values::Fixed8(values) => pack(&mut words, values),
                Values::Fixed16(_) | Values::Varying(_) => unreachable!("packed keys fit in a word"),
            }
        }
        words.resize(rows, 0);
        words
    }

    /// For two rows whose words are equal, and neither of which is unmatchable.
    #[inline]
    pub fn are_equal(&self, one: (&[&Vector], usize), other: (&[&Vector], usize)) -> bool {
        let is_equal =
            |(number, key): (usize, &Key)| match (one.0[number].get(one.1), other.0[number].get(other.1)) {
                (Some(one), Some(other)) if !key.compares_bytes => compare(key.ty, one, other).is_eq(),
                (one, other) => one == other,
            };
        self.are_packed || self.keys.iter().enumerate().all(is_equal)
    }
}

/// A join's inputs, whose batches hold its keys.
pub(super) struct KeyedInputs {
    pub left: Arc<dyn Operator>,
    pub right: Arc<dyn Operator>,
    pub keys: Arc<Keys>,
}

impl KeyedInputs {
    pub fn compile(
        compiler: &mut Compiler<'_>,
        keys: &[JoinKey],
        [left, right]: [(Arc<dyn Operator>, &[ColumnId]); 2],
    ) -> Result<Self> {
        let (left, in_left) = with_keys(compiler, left, keys.iter().map(|key| &key.left))?;
        let (right, in_right) = with_keys(compiler, right, keys.iter().map(|key| &key.right))?;
        Ok(Self { left, right, keys: Keys::new(keys, [in_left, in_right])? })
    }
}

/// Appends to an input's `columns` those keys that are not among them. Returns the positions of all keys.
fn with_keys<'a>(
    compiler: &mut Compiler<'_>,
    (input, columns): (Arc<dyn Operator>, &[ColumnId]),
    keys: impl Iterator<Item = &'a Expr>,
) -> Result<(Arc<dyn Operator>, Vec<usize>)> {
    let mut computed = Vec::new();
    let place = |key: &'a Expr| {
        let column = key.without_relabels().as_column();
        columns.iter().position(|&it| Some(it) == column).unwrap_or_else(|| {
            computed.push(key);
            columns.len() + computed.len() - 1
        })
    };
    let positions = keys.map(place).collect();
    if computed.is_empty() {
        return Ok((input, positions));
    }
    let reads_ahead = !computed.iter().any(|key| key.is_volatile());
    let transform = Box::new(AddKeys(Projection::compile(computed, columns, compiler)?));
    Ok((Arc::new(Stage { input, transform, reads_ahead }), positions))
}

struct AddKeys(Projection);

impl Transform for AddKeys {
    fn apply(&self, mut batch: Batch, context: &Context, _: &mut Option<Error>) -> Result<Batch> {
        batch.columns.extend(self.0.evaluate(&batch, context)?.columns);
        Ok(batch)
    }
}
