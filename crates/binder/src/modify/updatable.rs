//! Tells the catalogs which writes a relation takes.

use std::sync::Arc;

use stampede_base::Result;
use stampede_catalog::{Object, TriggerEvent, TriggerTiming};

use super::view::Layer;
use crate::binder::Binder;
use crate::range::Range;
use crate::{Intent, Parameters, Resolver};

/// Whether `relation` takes `event`, and if a column's position is given, takes it in that column.
pub fn takes_writes(
    relation: &Object,
    event: TriggerEvent,
    mut column: Option<usize>,
    counts_triggers: bool,
    resolver: &dyn Resolver,
) -> Result<bool> {
    let (mut binder, mut relation, mut above) =
        (Binder::new(resolver, Parameters::None), relation.clone(), Vec::new());
    while let Object::View(view) = &relation {
        let mut triggers =
            view.triggers.iter().filter(|it| counts_triggers && it.timing == TriggerTiming::InsteadOf);
        if triggers.any(|it| it.events.contains(&event)) {
            return Ok(true);
        }
        let Ok(Ok(layer)) = Layer::of(view, &above) else { return Ok(false) };
        relation = resolver.object(layer.base.oid, Intent::Read)?;
        let table = match &relation {
            _ if binder.obstacle(&layer, &relation, event)?.is_some() => return Ok(false),
            Object::View(view) => Arc::new(view.as_table()),
            Object::Table(table) => table.clone(),
            _ => return Ok(false),
        };
        if let Some(position) = column {
            let below = Arc::new(binder.bare_table(&table, &table.name));
            let (range, _) = binder.through(&layer, Range::of_table(&below))?;
            column = range.fields.get(position).and_then(|field| below.position_of(field.value.as_column()?));
            if column.is_none() {
                return Ok(false);
            }
        }
        above.push(layer);
    }
    Ok(matches!(&relation, Object::Table(table) if table.file.is_some() && table.materialized.is_none()))
}
