//! `json_agg`, `json_object_agg` and their kin. Values are converted as they come, and joined at the end.

use hashbrown::HashSet;
use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Result};
use stampede_types::json::Shape;
use stampede_types::{Formats, Kind, Type};
use stampede_vector::{Nulls, Vector};

use super::Accumulator;
use super::fold::{Fold, Targets};
use crate::declare::*;
use crate::json::compose::{Container, Form, Style};
use crate::json::convert::{Converter, Rules, check_unique};
use crate::json::null_key;
use crate::kernel::{Output, Value, check_size};

macro_rules! aggregates {
    ($registry:ident; $($json:literal $jsonb:literal $parameters:tt $skips_nulls:literal $is_unique:literal,)*) => {$({
        const RULES: Rules = Rules { skips_nulls: $skips_nulls, needs_unique_keys: $is_unique };
        $registry.ordered_aggregate($json, &$parameters, JSON, |types| start(Form::Json, RULES, types));
        $registry.ordered_aggregate($jsonb, &$parameters, JSONB, |types| start(Form::Jsonb, RULES, types));
    })*};
}

pub(super) fn declare(registry: &mut Registry) {
    aggregates! { registry;
        "json_agg" "jsonb_agg" [ANY_ELEMENT] false false,
        "json_agg_strict" "jsonb_agg_strict" [ANY_ELEMENT] true false,
        "json_object_agg" "jsonb_object_agg" [ANY, ANY] false false,
        "json_object_agg_strict" "jsonb_object_agg_strict" [ANY, ANY] true false,
        "json_object_agg_unique" "jsonb_object_agg_unique" [ANY, ANY] false true,
        "json_object_agg_unique_strict" "jsonb_object_agg_unique_strict" [ANY, ANY] true true,
    }
}

fn start(form: Form, rules: Rules, types: &[Type]) -> Box<dyn Accumulator> {
    let (key, value) = (types.get(1).map(|_| types[0]), types[types.len() - 1]);
    Gather { form, rules, key, value, formats: Formats::default() }.start()
}

struct Gather {
    form: Form,
    rules: Rules,
    /// `None` for an array.
    key: Option<Type>,
    value: Type,
    formats: Formats,
}

/// Keys and values, end to end. A value that is left out is empty.
#[derive(Default)]
struct Members {
    bytes: Vec<u8>,
    lens: Vec<[u32; 2]>,
}

impl Fold for Gather {
    type State = Members;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        let mut converter = Converter::new(self.form, &self.formats);
        let missing_key = || match self.form {
            Form::Json => null_key(),
            Form::Jsonb => Error::new(INVALID_PARAMETER_VALUE, "field name must not be null"),
        };
        let rows = args[0].iter().zip(args[args.len() - 1].iter());
        targets.each(rows, &Nulls::default(), |Members { bytes, lens }, (key, value)| {
            let start = bytes.len();
            if let Some(ty) = self.key {
                bytes.extend_from_slice(converter.key(ty, key.ok_or_else(missing_key)?)?);
            }
            let middle = bytes.len();
            if value.is_some() || !self.rules.skips_nulls {
                converter.write(Value { ty: self.value, bytes: value }, bytes)?;
            }
            lens.push([(middle - start) as u32, (bytes.len() - middle) as u32]);
            check_size(bytes.len())
        })
    }

    fn use_formats(&mut self, formats: &Formats) {
        self.formats = formats.clone();
    }

    fn merge(&self, members: &mut Members, later: &Members) -> Result<()> {
        members.bytes.extend_from_slice(&later.bytes);
        members.lens.extend_from_slice(&later.lens);
        check_size(members.bytes.len())
    }

    fn finish(&self, members: &Members, out: &mut Vector) -> Result<()> {
        if members.lens.is_empty() {
            None::<()>.push(out)
        } else {
            out.strings_mut().push_with(|out| self.join(members, out))
        }
    }

    fn heap_bytes(members: &Members) -> usize {
        members.bytes.capacity() + members.lens.capacity() * size_of::<[u32; 2]>()
    }
}

impl Gather {
    fn join(&self, members: &Members, out: &mut Vec<u8>) -> Result<()> {
        let mut container = match self.key {
            Some(_) => Container::open(self.form, Shape::Object, Style { margin: " ", ..Style::SPACED }, out),
            None => Container::open(self.form, Shape::Array, Style::SPACED, out),
        };
        let is_nested = self.value.is_array || self.value.kind == Kind::Record;
        let breaks_lines = is_nested && self.key.is_none() && self.form == Form::Json;
        let (mut rest, mut keys) = (&*members.bytes, self.rules.needs_unique_keys.then(HashSet::new));
        let start = out.len();
        for lens in &members.lens {
            let [key, value] = lens.map(|len| rest.split_off(..len as usize).unwrap_or_default());
            keys.iter_mut().try_for_each(|keys| check_unique(keys, key, self.form))?;
            if !value.is_empty() {
                container.begin(self.key.map(|_| key), out);
                if breaks_lines && out.len() > start && value != b"null" {
                    out.extend_from_slice(b"\n ");
                }
                out.extend_from_slice(value);
                container.end(out)?;
            }
        }
        container.close(out)
    }
}
