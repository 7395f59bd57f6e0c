//! `ANY` and `ALL` over arrays, which include IN lists.

use hashbrown::HashSet;
use stampede_base::Result;
use stampede_functions::{Call, Comparison};
use stampede_plan::{Expr, Quantifier, Routine};
use stampede_types::{Array, Kind, Type, equal_means_identical, scalar};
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
        && let Some(set) = ValueSet::new(quantifier, operator, types, array)
    {
        return Ok(set.test(values));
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
    values: HashSet<Box<[u8]>>,
    has_null: bool,
    is_negated: bool,
    ignores_padding: bool,
}

impl ValueSet {
    /// Shorter lists are faster as a few vector comparisons.
    const MIN_VALUES: usize = 12;
    /// For fewer, hashing a list that is not constant costs more than it saves.
    const MIN_ROWS: usize = 128;

    pub fn of_constant(quantifier: Quantifier, operator: Routine, args: &[Expr]) -> Option<Self> {
        let array = Array::read(args[1].without_relabels().as_constant()?.bytes()?);
        Self::new(quantifier, operator, [args[0].ty, args[1].ty.element().without_modifier()], &array)
    }

    fn new(
        quantifier: Quantifier,
        operator: Routine,
        [ty, element]: [Type; 2],
        array: &Array,
    ) -> Option<Self> {
        let is_negated = match (quantifier, operator.function.comparison?) {
            (Quantifier::Any, Comparison::Eq) => false,
            (Quantifier::All, Comparison::Ne) => true,
            _ => return None,
        };
        let ignores_padding = ty.kind == Kind::Bpchar;
        let compares_bytes = (ty.kind, ty.layout()) == (element.kind, element.layout())
            && (ignores_padding || equal_means_identical(element));
        (compares_bytes && array.len() >= Self::MIN_VALUES).then(|| {
            let mut set =
                Self { values: HashSet::new(), has_null: array.has_nulls(), is_negated, ignores_padding };
            set.values = array.iter().flatten().map(|value| set.significant(value).into()).collect();
            set
        })
    }

    pub fn test(&self, values: &Vector) -> Vector {
        let mut nulls = values.nulls.clone();
        let flags = (0..values.len()).map(|row| {
            let is_found = self.values.contains(self.significant(values.values.get(row)));
            if !is_found && self.has_null {
                nulls.insert(row);
            }
            u8::from(is_found != self.is_negated)
        });
        let flags = Vector::from_vec(flags.collect());
        Vector { nulls, ..flags }
    }

    fn significant<'a>(&self, value: &'a [u8]) -> &'a [u8] {
        if self.ignores_padding { scalar::trim_blanks(value) } else { value }
    }
}
