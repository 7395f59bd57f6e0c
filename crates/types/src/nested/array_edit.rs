//! Assignment to an element or a slice of an array. Only an array of one dimension grows.

use stampede_base::sqlstate::ARRAY_SUBSCRIPT_ERROR;
use stampede_base::{Error, Result};

use super::array::{Dimensions, count_elements, too_many_elements};
use super::{Array, Dimension};
use crate::Type;

impl Array<'_> {
    /// How many elements these dimensions hold, if they are within the limits.
    pub fn len_of(dimensions: &[Dimension]) -> Result<usize> {
        count_elements(dimensions)
    }

    /// Appends this array with one element replaced. `value` has no modifier.
    pub fn write_with_element(
        &self,
        element: Type,
        subscripts: &[i32],
        value: Option<&[u8]>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if !self.is_empty() && subscripts.len() != self.dimensions().len() {
            return Err(refusal("wrong number of array subscripts"));
        }
        let part: Dimensions = subscripts.iter().map(|&lower| Dimension { len: 1, lower }).collect();
        self.write_with(element, &part, &[value], out)
    }

    /// Appends this array with a slice replaced. A bound that is absent is the array's own.
    pub fn write_with_slice(
        &self,
        element: Type,
        bounds: &[(Option<i32>, Option<i32>)],
        source: &Array,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if !self.is_empty() && bounds.len() > self.dimensions().len() {
            return Err(refusal("wrong number of array subscripts"));
        }
        let dimension_at = |depth: usize| {
            let ((lower, upper), own) =
                (bounds.get(depth).copied().unwrap_or_default(), self.dimensions().get(depth));
            let lower = lower.or(own.map(|own| own.lower));
            let Some((lower, upper)) = lower.zip(upper.or(own.map(|own| own.lower + (own.len - 1)))) else {
                return Err(refusal("array slice subscript must provide both boundaries").detail(
                    "When assigning to a slice of an empty array value, slice boundaries must be fully specified.",
                ));
            };
            if upper < lower {
                return Err(refusal("upper bound cannot be less than lower bound"));
            }
            spanning(lower.into(), i64::from(upper) + 1)
        };
        let part = (0..bounds.len().max(self.dimensions().len()))
            .map(dimension_at)
            .collect::<Result<Dimensions>>()?;
        let count = count_elements(&part)?;
        if source.len() < count {
            return Err(refusal("source array too small"));
        }
        self.write_with(element, &part, &source.iter().take(count).collect::<Vec<_>>(), out)
    }

    fn write_with(
        &self,
        element: Type,
        part: &[Dimension],
        values: &[Option<&[u8]>],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let element = element.without_modifier();
        let mut dimensions = Dimensions::from_slice(self.dimensions());
        let mut elements: Vec<_> = self.iter().collect();
        match (&mut dimensions[..], part) {
            ([], _) => return Array::write(element, Some(part), values.iter().copied(), out),
            ([own], [part]) => {
                let grown = spanning(own.lower.min(part.lower).into(), end_of(own).max(end_of(part)))?;
                let len = count_elements(&[grown])?;
                stampede_base::ceiling::check_room(len * size_of::<Option<&[u8]>>())?;
                elements.splice(..0, std::iter::repeat_n(None, own.lower.abs_diff(grown.lower) as usize));
                elements.resize(len, None);
                *own = grown;
            }
            (own, _) => {
                if own
                    .iter()
                    .zip(part)
                    .any(|(own, part)| part.lower < own.lower || end_of(part) > end_of(own))
                {
                    return Err(refusal("array subscript out of range"));
                }
            }
        }
        let positions = dimensions.iter().zip(part).fold(vec![0], |outer, (own, part)| {
            let first = part.lower.abs_diff(own.lower) as usize;
            let inner = move |outer: usize| {
                (first..first + part.len as usize).map(move |at| outer * own.len as usize + at)
            };
            outer.into_iter().flat_map(inner).collect()
        });
        positions.into_iter().zip(values).for_each(|(position, &value)| elements[position] = value);
        Array::write(element, Some(&dimensions), elements.into_iter(), out)
    }
}

fn end_of(dimension: &Dimension) -> i64 {
    i64::from(dimension.lower) + i64::from(dimension.len)
}

fn spanning(lower: i64, end: i64) -> Result<Dimension> {
    Ok(Dimension { len: (end - lower).try_into().map_err(|_| too_many_elements())?, lower: lower as i32 })
}

fn refusal(message: &str) -> Error {
    Error::new(ARRAY_SUBSCRIPT_ERROR, message)
}
