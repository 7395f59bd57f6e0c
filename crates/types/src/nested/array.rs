//! The stored form of an array, in which any element is reached in constant time. See the README.

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;
use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, Result};
use stampede_vector::Vector;

use super::{check_size, write_member};
use crate::Type;
use crate::reader::Reader;

const MAX_ELEMENTS: usize = 134_217_727;
/// After the type, the number of dimensions, and whether there are NULLs.
const FIRST_DIMENSION_AT: usize = 6;
const END_BYTES: usize = size_of::<u32>();

/// As it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Dimension {
    pub len: i32,
    /// The first subscript.
    pub lower: i32,
}

pub(super) type Dimensions = SmallVec<[Dimension; Array::MAX_DIMENSIONS]>;

/// Elements are in row-major order. An empty array has no dimensions.
#[derive(Clone, Debug)]
pub struct Array<'a> {
    element: Type,
    /// Of an element, or zero if that varies.
    width_bytes: u8,
    dimensions: &'a [Dimension],
    len: usize,
    /// A set bit for each NULL, or empty if there is none.
    nulls: &'a [u8],
    /// Where each element ends in `data`, for a type of varying width.
    ends: &'a [[u8; END_BYTES]],
    data: &'a [u8],
}

pub(super) fn too_many_dimensions(count: usize) -> Error {
    let limit = Array::MAX_DIMENSIONS;
    let message = format!("number of array dimensions ({count}) exceeds the maximum allowed ({limit})");
    Error::new(PROGRAM_LIMIT_EXCEEDED, message)
}

pub(super) fn too_many_elements() -> Error {
    Error::new(PROGRAM_LIMIT_EXCEEDED, format!("array size exceeds the maximum allowed ({MAX_ELEMENTS})"))
}

/// Checks the dimensions against the limits, and returns how many elements they hold.
pub(super) fn count_elements(dimensions: &[Dimension]) -> Result<usize> {
    if dimensions.len() > Array::MAX_DIMENSIONS {
        return Err(too_many_dimensions(dimensions.len()));
    }
    dimensions.iter().try_fold(usize::from(!dimensions.is_empty()), |count, &Dimension { len, lower }| {
        let count = usize::try_from(len).ok().map(|len| count * len).filter(|&count| count <= MAX_ELEMENTS);
        let count = count.ok_or_else(too_many_elements)?;
        let too_large =
            || Error::new(PROGRAM_LIMIT_EXCEEDED, format!("array lower bound is too large: {lower}"));
        lower.checked_add(len).map(|_| count).ok_or_else(too_large)
    })
}

impl<'a> Array<'a> {
    pub const MAX_DIMENSIONS: usize = 6;

    /// The blank that stands under a NULL reads as an empty array.
    #[inline]
    pub fn read(value: &'a [u8]) -> Self {
        Self::try_read(Reader(value)).unwrap_or(Self {
            element: Type::UNKNOWN,
            width_bytes: 0,
            dimensions: &[],
            len: 0,
            nulls: &[],
            ends: &[],
            data: &[],
        })
    }

    #[inline]
    fn try_read(mut input: Reader<'a>) -> Option<Self> {
        let element = Type::from_tag(u32::from_le_bytes(input.chunk()?))?;
        let [dimension_count, has_nulls] = input.chunk()?;
        let dimensions: &[Dimension] =
            bytemuck::cast_slice(input.take(usize::from(dimension_count) * size_of::<Dimension>())?);
        let len = match *dimensions {
            [only] if { only.lower } == 1 && only.len as usize <= MAX_ELEMENTS => only.len as usize,
            _ => count_elements(dimensions).ok()?,
        };
        let width_bytes = element.layout().width_bytes().unwrap_or(0) as u8;
        let nulls = input.take(if has_nulls == 0 { 0 } else { len.div_ceil(8) })?;
        let ends = input.take(if width_bytes == 0 { len * END_BYTES } else { 0 })?;
        Some(Self {
            element,
            width_bytes,
            dimensions,
            len,
            nulls,
            ends: ends.as_chunks().0,
            data: input.rest(),
        })
    }

    /// Appends the array of `elements`. Without `dimensions` it has one, which starts at 1.
    pub fn write<'e>(
        element: Type,
        dimensions: Option<&[Dimension]>,
        elements: impl Iterator<Item = Option<&'e [u8]>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let elements: SmallVec<[_; 16]> = stampede_base::ceiling::watch(elements).collect();
        let flat = [Dimension { len: elements.len().try_into().map_err(|_| too_many_elements())?, lower: 1 }];
        write_elements(element, dimensions.unwrap_or(&flat), &elements, out)
    }

    /// Sets an element of the stored array `bytes`, which has one dimension. Without a subscript, appends one.
    /// Returns false, having done nothing, unless that leaves the NULLs and the lower bound as they are.
    pub fn set_in_place(bytes: &mut Vec<u8>, subscript: Option<i32>, value: &[u8]) -> bool {
        let array = Array::read(bytes);
        let &[own] = array.dimensions() else { return false };
        let position =
            subscript.map_or(own.len.into(), |subscript| i64::from(subscript) - i64::from(own.lower));
        let data_at = bytes.len() - array.data.len();
        if let Some(old) = usize::try_from(position).ok().and_then(|position| array.get(position)) {
            let (start, fits) = (data_at + array.start_of(position as usize), old.len() == value.len());
            return fits.then(|| bytes[start..][..value.len()].copy_from_slice(value)).is_some();
        }
        let grown = Dimension { len: own.len + 1, ..own };
        let fits = count_elements(&[grown]).is_ok() && check_size(array.data.len() + value.len()).is_ok();
        if position != own.len.into() || array.has_nulls() || !fits {
            return false;
        }
        let end = (!array.ends.is_empty()).then_some((array.data.len() + value.len()) as u32);
        bytes[FIRST_DIMENSION_AT..][..4].copy_from_slice(&grown.len.to_le_bytes());
        if let Some(end) = end {
            bytes.splice(data_at..data_at, end.to_le_bytes());
        }
        bytes.extend_from_slice(value);
        true
    }

    pub fn element_type(&self) -> Type {
        self.element
    }

    pub fn dimensions(&self) -> &'a [Dimension] {
        self.dimensions
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn has_nulls(&self) -> bool {
        !self.nulls.is_empty()
    }

    /// The element at a position from zero, or `None` if it is NULL or past the end.
    #[inline]
    pub fn get(&self, position: usize) -> Option<&'a [u8]> {
        if position >= self.len
            || self.nulls.get(position / 8).is_some_and(|bits| bits >> (position % 8) & 1 == 1)
        {
            return None;
        }
        self.data.get(self.start_of(position)..self.start_of(position + 1))
    }

    /// Where an element starts in `data`. The position may be that just past the last.
    #[inline]
    fn start_of(&self, position: usize) -> usize {
        match self.width_bytes {
            0 => position.checked_sub(1).map_or(0, |before| u32::from_le_bytes(self.ends[before]) as usize),
            width_bytes => position * usize::from(width_bytes),
        }
    }

    pub fn iter(
        &self,
    ) -> impl ExactSizeIterator<Item = Option<&'a [u8]>> + DoubleEndedIterator + Clone + use<'a> {
        let array = self.clone();
        (0..self.len).map(move |position| array.get(position))
    }

    /// Where the element with these subscripts is, if there is one for each dimension and all are in range.
    pub fn position(&self, subscripts: &[i32]) -> Option<usize> {
        if subscripts.len() != self.dimensions.len() || self.is_empty() {
            return None;
        }
        self.dimensions.iter().zip(subscripts).try_fold(0, |position, (dimension, subscript)| {
            let offset =
                subscript.checked_sub(dimension.lower).filter(|at| (0..dimension.len).contains(at))?;
            Some(position * dimension.len as usize + offset as usize)
        })
    }

    pub fn to_vector(&self) -> Vector {
        let mut vector = Vector::with_capacity(self.element.layout(), self.len);
        self.push_elements(&mut vector);
        vector
    }

    /// `out` has the elements' layout.
    pub fn push_elements(&self, out: &mut Vector) {
        match self.data.get(..self.len * usize::from(self.width_bytes)) {
            Some(whole @ [_, ..]) if !self.has_nulls() => out.values.extend_from_fixed_bytes(whole),
            _ => self.iter().for_each(|element| out.push(element)),
        }
    }

    /// What orders arrays with equal elements: the number of dimensions, their lengths, their lower bounds.
    pub(crate) fn shape(&self) -> impl Iterator<Item = i32> {
        let lens = self.dimensions.iter().map(|dimension| dimension.len);
        let lowers = self.dimensions.iter().map(|dimension| dimension.lower);
        [self.dimensions.len() as i32].into_iter().chain(lens).chain(lowers)
    }
}

fn write_elements(
    ty: Type,
    dimensions: &[Dimension],
    elements: &[Option<&[u8]>],
    out: &mut Vec<u8>,
) -> Result<()> {
    if count_elements(dimensions)? != elements.len() {
        return Err(Error::internal("array dimensions do not match its elements"));
    }
    check_size(elements.iter().flatten().map(|value| value.len()).sum())?;
    let dimensions = if elements.is_empty() { &[] } else { dimensions };
    let has_nulls = elements.contains(&None);
    out.extend_from_slice(&ty.tag().to_le_bytes());
    out.extend_from_slice(&[dimensions.len() as u8, has_nulls.into()]);
    out.extend_from_slice(bytemuck::cast_slice(dimensions));
    if has_nulls {
        let bits =
            |chunk: &[Option<_>]| chunk.iter().rfold(0, |bits, value| bits << 1 | u8::from(value.is_none()));
        out.extend(elements.chunks(8).map(bits));
    }
    if let Some(width) = ty.without_modifier().layout().width_bytes() {
        elements.iter().for_each(|value| out.extend_from_slice(value.unwrap_or(&[0; 16][..width])));
        return Ok(());
    }
    let (ends, data) = (out.len(), out.len() + elements.len() * END_BYTES);
    out.resize(data, 0);
    for (position, element) in elements.iter().enumerate() {
        element.iter().for_each(|value| write_member(ty, value, out));
        let end = (out.len() - data) as u32;
        out[ends + position * END_BYTES..][..END_BYTES].copy_from_slice(&end.to_le_bytes());
    }
    Ok(())
}
