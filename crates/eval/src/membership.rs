//! `ANY` and `ALL` over arrays, which include IN lists.

use hashbrown::HashTable;
use stampede_base::Result;
use stampede_functions::{Call, Comparison, cast};
use stampede_plan::{Expr, Quantifier, Routine};
use stampede_types::{Array, Kind, Type, comparator, hash_column};
use stampede_vector::{BATCH_ROWS, Vector};

use crate::conditional::is;
use crate::step::{at, run};

/// Hashes a long array that all rows share, or applies the operator to a whole column for each of its elements.
/// Otherwise it is applied to the elements of many rows' arrays at once.
pub(crate) fn quantified(quantifier: Quantifier, operator: Routine, call: Call<'_>) -> Result<Vector> {
    let stops_at = quantifier == Quantifier::Any;
    let [values, arrays] = [call.args[0], call.args[1]];
    let types = [call.types[0], call.types[1].element().without_modifier()];
    let apply = |left: &Vector, right: &Vector, rows| {
        run(operator, Call { args: &[left, right], types: &types, rows, ..call })
    };

    let shared = arrays.get(0).filter(|_| arrays.len() == 1).map(Array::read);
    if let Some(array) = shared.as_ref().filter(|_| values.len() >= ValueSet::MIN_ROWS)
        && let Some(ty) = ValueSet::hashed_type(quantifier, operator, types, array)
    {
        let elements = elements_of(array, types[1]);
        let elements = widened(&elements, types[1], ty, call)?.unwrap_or(elements);
        return ValueSet::new(quantifier, ty, elements).test(call);
    }

    let (mut stopped, mut unknown) = (vec![0_u8; call.rows], stampede_vector::Nulls::default());
    if let Some(array) = shared.filter(|array| array.len() < call.rows) {
        for element in array.iter() {
            let outcome = apply(values, &Vector::repeat(types[1].layout(), element, 1), call.rows)?;
            stopped.iter_mut().zip(is(&outcome, stops_at).fixed::<u8>()).for_each(|(row, flag)| *row |= flag);
            unknown.union(&outcome.nulls);
        }
    } else {
        let (mut lefts, mut elements) = (Vector::new(values.layout()), Vector::new(types[1].layout()));
        let mut owners = Vec::new();
        for row in 0..call.rows {
            match at(arrays, row).map(Array::read) {
                None => unknown.insert(row),
                Some(array) => {
                    array.push_elements(&mut elements);
                    owners.resize(elements.len(), row);
                    if values.len() > 1 {
                        lefts.push_repeated(values.get(row), array.len());
                    }
                }
            }
            if elements.len() >= BATCH_ROWS || row + 1 == call.rows && !elements.is_empty() {
                let outcome =
                    apply(if values.len() > 1 { &lefts } else { values }, &elements, elements.len())?;
                let flags = is(&outcome, stops_at);
                owners.iter().zip(flags.fixed::<u8>()).for_each(|(&owner, flag)| stopped[owner] |= flag);
                outcome.nulls.rows().for_each(|element| unknown.insert(owners[element]));
                lefts.clear();
                elements.clear();
                owners.clear();
            }
        }
    }
    let nulls = unknown.rows().filter(|&row| stopped[row] == 0).collect();
    Ok(Vector { nulls, ..is(&Vector::from_vec(stopped), stops_at) })
}

/// A long IN or NOT IN list, hashed so that a row costs the same however long it is.
pub(crate) struct ValueSet {
    ty: Type,
    elements: Vector,
    /// The position of one of each different element, NULL aside.
    positions: HashTable<u32>,
    is_negated: bool,
}

impl ValueSet {
    /// Shorter lists are faster as a few vector comparisons.
    const MIN_VALUES: usize = 12;
    /// For fewer, hashing a list that is not constant costs more than it saves.
    const MIN_ROWS: usize = 16;

    /// A constant that must first be converted is left to [`quantified`].
    pub fn of_constant(quantifier: Quantifier, operator: Routine, args: &[Expr]) -> Option<Self> {
        let array = Array::read(args[1].without_relabels().as_constant()?.bytes()?);
        let element = args[1].ty.element().without_modifier();
        let ty = Self::hashed_type(quantifier, operator, [args[0].ty, element], &array)?;
        (ty == element).then(|| Self::new(quantifier, ty, elements_of(&array, element)))
    }

    /// The type that holds the values of both sides, if the test is one that a set can answer.
    fn hashed_type(
        quantifier: Quantifier,
        operator: Routine,
        [ty, element]: [Type; 2],
        array: &Array,
    ) -> Option<Type> {
        let wanted = if quantifier == Quantifier::Any { Comparison::Eq } else { Comparison::Ne };
        match (ty.kind, element.kind) {
            _ if operator.function.comparison != Some(wanted) || array.len() < Self::MIN_VALUES => None,
            // Comparing two records can fail, which a lookup would hide.
            (Kind::Record, _) => None,
            (Kind::Int2 | Kind::Int4 | Kind::Int8, Kind::Int2 | Kind::Int4 | Kind::Int8) => {
                Some(std::cmp::max_by_key(ty, element, |it| it.layout().width_bytes()))
            }
            (left, right) => (left == right).then_some(element),
        }
    }

    fn new(quantifier: Quantifier, ty: Type, elements: Vector) -> Self {
        let (hashes, compare) = (hashes_of(ty, &elements), comparator(ty));
        let mut positions = HashTable::with_capacity(elements.len());
        for (position, value) in elements.iter().enumerate().filter_map(|(at, value)| Some((at, value?))) {
            let is_same = |&known: &u32| compare(elements.values.get(known as usize), value).is_eq();
            positions
                .entry(hashes[position], is_same, |&known| hashes[known as usize])
                .or_insert(position as u32);
        }
        Self { ty, elements, positions, is_negated: quantifier == Quantifier::All }
    }

    /// Looks up the call's first argument.
    pub fn test(&self, call: Call<'_>) -> Result<Vector> {
        let converted = widened(call.args[0], call.types[0], self.ty, call)?;
        let values = converted.as_ref().unwrap_or(call.args[0]);
        let (mut nulls, has_null) = (values.nulls.clone(), self.elements.nulls.any());
        let compare = comparator(self.ty);
        let flags = hashes_of(self.ty, values).into_iter().enumerate().map(|(row, hash)| {
            let is_found = values.get(row).is_some_and(|value| {
                let is_same = |&known: &u32| compare(self.elements.values.get(known as usize), value).is_eq();
                self.positions.find(hash, is_same).is_some()
            });
            if !is_found && has_null {
                nulls.insert(row);
            }
            u8::from(is_found != self.is_negated)
        });
        let flags = Vector::from_vec(flags.collect());
        Ok(Vector { nulls, ..flags })
    }
}

fn elements_of(array: &Array, element: Type) -> Vector {
    let mut elements = Vector::with_capacity(element.layout(), array.len());
    array.push_elements(&mut elements);
    elements
}

/// Converts narrower integers, and numerics that are packed. Other values serve as they are.
fn widened(values: &Vector, from: Type, to: Type, call: Call<'_>) -> Result<Option<Vector>> {
    (from.layout() != to.layout()).then(|| cast::convert(&call, values, from, to)).transpose()
}

fn hashes_of(ty: Type, values: &Vector) -> Vec<u64> {
    let mut hashes = vec![0; values.len()];
    hash_column(ty, values, &mut hashes);
    hashes
}
