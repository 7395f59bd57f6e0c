//! Finds the functions that a user's aggregate is made of.

use stampede_base::{Error, Result};
use stampede_catalog::{Accumulation, Aggregate, Function, Object, Support};
use stampede_functions::{Form, Parallel, Recipe, Step, resolve_function};
use stampede_types::{Codec, Type};
use stampede_vector::Datum;

use super::defined::declaration_of;
use crate::{Intent, Resolver};

pub fn recipe_of(function: &Function, aggregate: &Aggregate, resolver: &dyn Resolver) -> Result<Recipe> {
    let inputs: Vec<_> = function.inputs().map(|input| input.ty).collect();
    let form = |written: &Accumulation, inverse: Option<&Support>| -> Result<Form> {
        let types = [&[written.state], &inputs[..]].concat();
        let finish_types = if written.finish_takes_arguments { &types[..] } else { &types[..1] };
        let parse = |text: &String| Codec::new(written.state).parse_datum(text, resolver.host().formats());
        Ok(Form {
            initial: written.initial.as_ref().map_or(Ok(Datum::NULL), parse)?,
            transition: step_of(&written.transition, &types, resolver)?,
            inverse: inverse.map(|it| step_of(it, &types, resolver)).transpose()?,
            finish: written.finish.as_ref().map(|it| step_of(it, finish_types, resolver)).transpose()?,
        })
    };
    let combine = aggregate.combine.as_ref().filter(|_| function.parallel == Parallel::Safe);
    Ok(Recipe {
        plain: form(&aggregate.plain, None)?,
        combine: combine.map(|it| step_of(it, &[aggregate.plain.state; 2], resolver)).transpose()?,
        moving: aggregate.moving.as_ref().map(|(moving, inverse)| form(moving, Some(inverse))).transpose()?,
    })
}

/// `support`, as it is called with values of `types`.
pub fn step_of(support: &Support, types: &[Type], resolver: &dyn Resolver) -> Result<Step> {
    match support {
        Support::BuiltIn(name) => resolve_function(name, types).map(|it| Step {
            function: it.function,
            types: it.arguments.to_vec(),
            result: it.result,
        }),
        Support::Defined(oid) => match resolver.object(*oid, Intent::Read)? {
            Object::Function(generic) => crate::expr::specialized(&generic, types).and_then(|it| {
                Ok(Step {
                    function: declaration_of(&it, resolver)?.into_function(),
                    types: it.inputs().map(|input| input.ty).collect(),
                    result: it.result,
                })
            }),
            _ => Err(Error::internal(format!("object {oid} is not a function"))),
        },
    }
}
