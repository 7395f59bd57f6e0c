//! Functions that users define, as plans see them. Their bodies are the [`Host`]'s business.

use std::sync::LazyLock;

use hashbrown::HashMap;
use parking_lot::RwLock;
use stampede_base::{Oid, Result};
use stampede_types::{Collation, Type};
use stampede_vector::Vector;

use crate::{Body, Call, Function, Host, Parallel, Parameter, RowStream, Volatility};

/// All that a plan relies on. Replacing only a function's body leaves it as it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Declaration {
    pub oid: Oid,
    pub name: String,
    pub inputs: Vec<Type>,
    pub result: Type,
    pub returns_set: bool,
    pub is_variadic: bool,
    pub volatility: Volatility,
    pub parallel: Parallel,
    pub is_strict: bool,
    pub cost: u32,
    /// Present for an aggregate.
    pub recipe: Option<crate::Recipe>,
}

/// Plans refer to functions by address, so an entry is never freed. It takes a few hundred bytes.
static DECLARED: LazyLock<RwLock<HashMap<Declaration, &'static Function>>> = LazyLock::new(RwLock::default);

impl Declaration {
    pub fn into_function(self) -> &'static Function {
        if let Some(function) = DECLARED.read().get(&self) {
            return function;
        }
        DECLARED.write().entry(self).or_insert_with_key(|it| {
            Box::leak(Box::new(Function {
                name: it.name.clone().leak(),
                parameters: it.inputs.iter().copied().map(Parameter::Is).collect(),
                is_variadic: it.is_variadic,
                result: Parameter::Is(it.result),
                volatility: it.volatility,
                parallel: it.parallel,
                is_strict: it.is_strict,
                comparison: None,
                word_kernel: None,
                choose_attempt: None,
                body: match &it.recipe {
                    Some(recipe) => {
                        Body::Composed { oid: it.oid, recipe: Box::leak(Box::new(recipe.clone())) }
                    }
                    None => Body::Defined { oid: it.oid, returns_set: it.returns_set, cost: it.cost },
                },
            }))
        })
    }
}

/// The values of one call of a set-returning function, which runs when the first is asked for.
pub(crate) struct PendingCall {
    oid: Oid,
    args: Vec<Vector>,
    types: Vec<Type>,
    result: Type,
    values: Option<Box<dyn RowStream>>,
}

impl PendingCall {
    pub(crate) fn new(oid: Oid, call: &Call, row: usize) -> Self {
        let value_of = |arg: &&Vector| arg.take(&[row.min(arg.len() - 1) as u32]);
        let args = call.args.iter().map(value_of).collect();
        Self { oid, args, types: call.types.to_vec(), result: call.result, values: None }
    }
}

impl RowStream for PendingCall {
    fn next(&mut self, max_rows: usize, host: &dyn Host) -> Result<Option<Vector>> {
        let values = match &mut self.values {
            Some(values) => values,
            unset => {
                let (args, collation): (Vec<_>, _) = (self.args.iter().collect(), Collation::Default);
                let call =
                    Call { args: &args, types: &self.types, result: self.result, collation, rows: 1, host };
                unset.insert(host.call_set_function(self.oid, &call)?)
            }
        };
        values.next(max_rows, host)
    }

    fn remaining_rows(&self) -> Option<u64> {
        self.values.as_ref()?.remaining_rows()
    }
}
