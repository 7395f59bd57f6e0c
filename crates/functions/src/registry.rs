//! The table of all functions, by name. It is filled on first use and never changes.

use std::sync::LazyLock;

use hashbrown::HashMap;

use crate::declare::Traits;
use crate::{Body, Function, Parameter};

const FAMILIES: &[fn(&mut Registry)] = &[
    crate::compare::declare,
    crate::number::declare,
    crate::text::declare,
    crate::datetime::declare,
    crate::send::declare,
    crate::uuid::declare,
    crate::json::declare,
    crate::network::declare,
    crate::point::declare,
    crate::picture::declare,
    crate::enums::declare,
    crate::array::declare,
    crate::system::declare,
    crate::aggregate::declare,
    crate::window::declare,
    crate::set::declare,
    crate::sample::declare,
    crate::validity::declare,
    crate::operator_names::declare,
];

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    FAMILIES.iter().for_each(|declare| declare(&mut registry));
    registry
});

#[derive(Default)]
pub(crate) struct Registry {
    by_name: HashMap<&'static str, Vec<Function>>,
    /// In the order of declaration, so that a listing is the same in every process.
    names: Vec<&'static str>,
}

impl Registry {
    /// Declares one function under each of `names`.
    pub(crate) fn add(
        &mut self,
        names: &[&'static str],
        parameters: &[Parameter],
        result: Parameter,
        traits: Traits,
        body: Body,
    ) {
        names.iter().for_each(|name| self.insert(traits.function(name, parameters.to_vec(), result, body)));
    }

    pub(crate) fn named(&self, name: &str) -> &[Function] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn insert(&mut self, function: Function) {
        let overloads = self.by_name.entry(function.name).or_default();
        if overloads.is_empty() {
            self.names.push(function.name);
        }
        overloads.push(function);
    }
}

/// Every function and operator.
pub fn all() -> impl Iterator<Item = &'static Function> {
    REGISTRY.names.iter().flat_map(|name| overloads(name))
}

/// The functions of one name, or the operators of one symbol.
pub fn overloads(name: &str) -> &'static [Function] {
    REGISTRY.named(name)
}
