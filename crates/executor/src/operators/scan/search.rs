//! Turns an index scan's conditions into ranges of keys.
//!
//! Everything here is in the key encoding, where each column is a byte string and order is `memcmp`'s. So DESC
//! matters only when a comparison is read, and NULL is a value like any other.

use std::ops::Bound as Edge;

use stampede_base::{Error, Result};
use stampede_btree::Range;
use stampede_catalog::IndexKey;
use stampede_eval::{Environment, Scalar};
use stampede_functions::{Bound, Comparison, bound_for};
use stampede_plan::{KeyCondition, KeyTest};
use stampede_types::{Array, KeyCodec, Type};
use stampede_vector::Datum;

use crate::compile::Compiler;
use crate::context::Context;
use crate::index::form::EntryForm;

/// Lists on several keys multiply. Past this many ranges, the later keys are tested on each entry instead.
pub(super) const MAX_COMBINED_RANGES: usize = 1 << 16;

/// The tests of each key, up to the last that has any.
pub(super) struct Conditions(Vec<Vec<Test>>);

enum Test {
    Compare(Comparison, Scalar, Type),
    AnyOf(Scalar),
    RowBound(Comparison, Vec<(Scalar, Type)>),
    IsNull,
    IsNotNull,
}

impl Conditions {
    pub fn compile(compiler: &mut Compiler<'_>, conditions: &[KeyCondition]) -> Result<Self> {
        let mut keys = Vec::new();
        for KeyCondition { key, test } in conditions {
            keys.resize_with(keys.len().max(key + 1), Vec::new);
            keys[*key].push(match test {
                KeyTest::Compare(Comparison::Ne, _) => {
                    return Err(Error::internal("an index cannot search for <>"));
                }
                KeyTest::Compare(comparison, it) => {
                    Test::Compare(*comparison, Scalar::compile(it, compiler)?, it.ty)
                }
                KeyTest::AnyOf(array) => Test::AnyOf(Scalar::compile(array, compiler)?),
                KeyTest::RowBound(comparison, row) => {
                    let values = row.args.iter().map(|it| Ok((Scalar::compile(it, compiler)?, it.ty)));
                    Test::RowBound(*comparison, values.collect::<Result<_>>()?)
                }
                KeyTest::IsNull => Test::IsNull,
                KeyTest::IsNotNull => Test::IsNotNull,
            });
        }
        Ok(Self(keys))
    }

    pub fn evaluate(&self, keys: &[IndexKey], form: &EntryForm, context: &Context) -> Result<Search> {
        let (mut search, codec) = (Search { ranges: 1, ..Search::default() }, &form.codec);
        for (position, tests) in self.0.iter().enumerate() {
            let key = Key { position, definition: &keys[position], codec, context };
            if let ([Test::Compare(Comparison::Eq, value, ty)], true) =
                (tests.as_slice(), search.rest.is_empty())
            {
                let value = value.evaluate(context)?;
                if key.encode(Comparison::Eq, *ty, value.get(0), &mut search.prefix)?.is_none() {
                    return Ok(Search::default());
                }
                search.prefix_keys += 1;
            } else {
                let mut allowed = Allowed::anything();
                tests.iter().try_for_each(|test| key.restrict(&mut allowed, test))?;
                for test in tests {
                    if let Test::RowBound(comparison, values) = test {
                        key.bound_rows(&mut allowed, *comparison, values, keys)?;
                    }
                }
                search.push(allowed);
            }
        }
        // A hash index finds only whole keys. With too many of them to list, all of its entries are tested.
        if form.is_hashed && search.combined < search.rest.len() {
            (search.ranges, search.combined) = (search.ranges.min(1), 0);
        }
        Ok(search)
    }
}

/// One key of the index, while its tests are evaluated.
struct Key<'a> {
    position: usize,
    definition: &'a IndexKey,
    codec: &'a KeyCodec,
    context: &'a Context,
}

impl Key<'_> {
    /// Appends the value to compare keys with and says how, unless no key can pass. `comparison` is not `<>`.
    fn encode(
        &self,
        comparison: Comparison,
        ty: Type,
        value: Option<&[u8]>,
        out: &mut Vec<u8>,
    ) -> Result<Option<Comparison>> {
        let bound = bound_for(self.definition.ty, comparison, ty, &Datum::from(value), self.context.host())?;
        let Bound::Compare(comparison, value) = bound else { return Ok(None) };
        out.reserve(32);
        self.codec.encode_value(self.position, value.bytes(), out);
        Ok(Some(if self.definition.order.descending { comparison.commuted() } else { comparison }))
    }

    fn restrict(&self, allowed: &mut Allowed, test: &Test) -> Result<()> {
        let mut encoded = Vec::new();
        match test {
            Test::IsNull => {
                self.codec.encode_value(self.position, None, &mut encoded);
                allowed.keep_only(vec![encoded]);
                return Ok(());
            }
            Test::IsNotNull | Test::RowBound(..) => {}
            Test::AnyOf(array) => allowed.keep_only(self.encode_elements(array)?),
            Test::Compare(comparison, value, ty) => {
                match self.encode(*comparison, *ty, value.evaluate(self.context)?.get(0), &mut encoded)? {
                    Some(comparison) => allowed.keep_if(comparison, encoded),
                    None => allowed.keep_only(Vec::new()),
                }
            }
        }
        let not_null = self.codec.not_null_flag();
        allowed.keep_if(Comparison::Ge, vec![not_null]);
        allowed.keep_if(Comparison::Lt, vec![not_null + 1]);
        Ok(())
    }

    /// Lengthens the edge that is the first of `values` by the others, for as long as their keys run the same way.
    fn bound_rows(
        &self,
        allowed: &mut Allowed,
        comparison: Comparison,
        values: &[(Scalar, Type)],
        keys: &[IndexKey],
    ) -> Result<()> {
        let (mut edge, descending) = (Vec::new(), self.definition.order.descending);
        for ((position, definition), (value, ty)) in keys.iter().enumerate().skip(self.position).zip(values) {
            let (key, value) = (Key { position, definition, ..*self }, value.evaluate(self.context)?);
            if definition.order.descending != descending
                || key.encode(Comparison::Eq, *ty, value.get(0), &mut edge)?.is_none()
            {
                break;
            }
        }
        let is_high = (comparison == Comparison::Le) != descending;
        let (first, is_included) =
            if is_high { (&allowed.high.0, allowed.high.1) } else { (&allowed.low.0, !allowed.low.1) };
        if is_included && edge.starts_with(first) {
            allowed.row_edges[usize::from(is_high)] = Some(edge);
        }
        Ok(())
    }

    /// Sorted and distinct.
    fn encode_elements(&self, array: &Scalar) -> Result<Vec<Vec<u8>>> {
        let (array, mut values) = (array.evaluate(self.context)?, Vec::new());
        let Some(array) = array.get(0).map(Array::read) else { return Ok(values) };
        for element in array.iter() {
            let mut encoded = Vec::new();
            if self.encode(Comparison::Eq, array.element_type(), element, &mut encoded)?.is_some() {
                values.push(encoded);
            }
        }
        values.sort_unstable();
        values.dedup();
        Ok(values)
    }
}

/// The values that one key may have: those between two edges, and of those perhaps only some.
#[derive(Clone)]
struct Allowed {
    /// With whether it is excluded, so that the greater of two is the tighter.
    low: (Vec<u8>, bool),
    /// With whether it is included, so that the lesser of two is the tighter.
    high: (Vec<u8>, bool),
    /// Sorted and distinct.
    listed: Option<Vec<Vec<u8>>>,
    /// The low and the high edge, where they go on into the later keys.
    row_edges: [Option<Vec<u8>>; 2],
}

impl Allowed {
    fn anything() -> Self {
        Self { low: (Vec::new(), false), high: (vec![u8::MAX], false), listed: None, row_edges: [None, None] }
    }

    fn keep_if(&mut self, comparison: Comparison, value: Vec<u8>) {
        use Comparison::*;
        match comparison {
            Gt | Ge => self.low = std::mem::take(&mut self.low).max((value, comparison == Gt)),
            Lt | Le => self.high = std::mem::take(&mut self.high).min((value, comparison == Le)),
            Eq | Ne => self.keep_only(vec![value]),
        }
    }

    fn keep_only(&mut self, mut values: Vec<Vec<u8>>) {
        values.retain(|value| self.contains(value));
        self.listed = Some(values);
    }

    fn contains(&self, value: &[u8]) -> bool {
        (value, false) >= (&self.low.0, self.low.1)
            && (value, true) <= (&self.high.0, self.high.1)
            && self
                .listed
                .as_ref()
                .is_none_or(|listed| listed.binary_search_by(|it| it[..].cmp(value)).is_ok())
    }
}

/// The keys that one scan wants, as disjoint ranges in ascending order. A range is made when it is needed.
#[derive(Clone, Default)]
pub(super) struct Search {
    /// The leading keys that have one value each. For a lookup, this is all there is.
    prefix: Vec<u8>,
    prefix_keys: usize,
    /// What the keys after those allow.
    rest: Vec<Allowed>,
    /// How many of `rest` are lists whose combinations start the ranges.
    combined: usize,
    pub ranges: usize,
}

impl Search {
    /// Narrows a search that does not test the first key to the `values` that it has, which ascend.
    pub fn list_first_key(&mut self, values: Vec<Vec<u8>>) {
        let mut keys = std::mem::take(&mut self.rest);
        if let Some(first) = keys.first_mut() {
            first.listed = Some(values);
            (self.ranges, self.combined) = (1, 0);
        }
        keys.into_iter().for_each(|allowed| self.push(allowed));
    }

    fn push(&mut self, mut allowed: Allowed) {
        if let Some(listed) = allowed.listed.take() {
            allowed.keep_only(listed);
        }
        if let Some(listed) = &allowed.listed {
            let ranges = self.ranges.saturating_mul(listed.len());
            if self.combined == self.rest.len()
                && ranges <= MAX_COMBINED_RANGES.max(listed.len()).max(self.ranges)
            {
                (self.ranges, self.combined) = (ranges, self.combined + 1);
            }
        }
        self.rest.push(allowed);
    }

    pub fn range(&self, number: usize, form: &EntryForm) -> Range {
        if self.rest.is_empty() && !form.is_hashed {
            return Range::prefix(&self.prefix);
        } else if self.combined < self.rest.len() && form.is_hashed {
            return Range::all();
        }
        let (mut start, mut combinations) = (self.prefix.clone(), self.ranges);
        for listed in self.rest[..self.combined].iter().flat_map(|allowed| &allowed.listed) {
            combinations /= listed.len();
            start.extend(&listed[number / combinations % listed.len()]);
        }
        let Some(Allowed { low, high, row_edges, .. }) = self.rest.get(self.combined) else {
            form.finish_key(&mut start);
            return Range::prefix(&start);
        };
        let [from, to] = [(low, &row_edges[0]), (high, &row_edges[1])]
            .map(|((edge, _), longer)| [&start[..], longer.as_ref().unwrap_or(edge)].concat());
        Range::new(
            if low.1 { Edge::Excluded(&from) } else { Edge::Included(&from) },
            if high.1 { Edge::Included(&to) } else { Edge::Excluded(&to) },
        )
    }

    /// Whether every key in the ranges is wanted, so that none needs [`Search::matches`].
    pub fn is_exact(&self) -> bool {
        matches!(&self.rest[self.combined..], [] | [Allowed { listed: None, .. }])
    }

    pub fn matches(&self, stored: &[u8], form: &EntryForm) -> bool {
        let (key, codec, mut start) = (form.encoded(stored), &form.codec, self.prefix.len());
        let field_matches = |(allowed, keys): (&Allowed, usize)| {
            let end = codec.prefix_len(key, keys);
            allowed.contains(&key[std::mem::replace(&mut start, end)..end])
        };
        self.ranges > 0
            && key.starts_with(&self.prefix)
            && self.rest.iter().zip(self.prefix_keys + 1..).all(field_matches)
    }
}
