//! Reacts to the events that a statement's writes leave behind. See `README.md`.

mod deferred;
mod foreign_key;
mod key_statements;
mod transient;

use std::sync::Arc;

pub(crate) use deferred::{Deferred, DeferredState, fire_deferred, set_constraints};
use foldhash::HashMap;
pub(crate) use foreign_key::validate_foreign_key;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use stampede_base::{Error, Oid, Result, backend};
use stampede_binder::TableScope;
use stampede_catalog::{Object, Table, Trigger, TriggerEvent};
use stampede_executor::{Duty, EventRun, Events, Spool, Transition, TriggerCall, UniqueKey};
use stampede_locks::Mode;
use stampede_plpgsql::TriggerSite;
use stampede_vector::Batch;
pub(crate) use transient::{Transient, TransientStatement};

use self::key_statements::StatementKey;
use crate::context::Context;
use crate::plans::Compiled;
use crate::routines::fire_trigger;
use crate::schema::CatalogVersion;

/// What a session has compiled for reactions.
#[derive(Default)]
pub(crate) struct ReactionCache(Mutex<Cached>);

#[derive(Default)]
struct Cached {
    version: Option<CatalogVersion>,
    sites: HashMap<Oid, Arc<TriggerSite>>,
    unique_keys: HashMap<Oid, Arc<UniqueKey>>,
    statements: HashMap<StatementKey, Arc<Compiled>>,
}

/// One round of a statement's events, or the deferred ones that are due.
struct Reactor<'a> {
    context: Arc<Context>,
    /// Where cascades leave their own.
    events: &'a Arc<Events>,
    /// By table, event, and whether they are the new rows.
    transitions: Vec<((Oid, TriggerEvent, bool), Arc<Spool>)>,
}

pub(crate) fn react(outer: &Context, events: &Arc<Events>) -> Result<()> {
    loop {
        let round = events.take_round();
        let Some(queue) = round.queue else { return Ok(()) };
        let (reactor, mut unread) = (Reactor::new(outer, events, round.transitions), 0..queue.end());
        while !unread.is_empty() {
            for run in queue.read(&mut unread, &|_, _| true)? {
                if !deferred::postpone(outer, &run)? {
                    reactor.run(&run)?;
                }
            }
        }
    }
}

/// Runs a BEFORE or INSTEAD OF trigger.
pub(crate) fn call_trigger(context: &Context, call: &TriggerCall) -> Result<Option<Batch>> {
    let site = site_of(context, call.table, call.trigger)?;
    fire_trigger(context, &site, call.event, [call.new, call.old], None)
}

impl<'a> Reactor<'a> {
    fn new(outer: &Context, events: &'a Arc<Events>, transitions: Vec<Transition>) -> Self {
        let transitions =
            transitions.into_iter().map(|it| ((it.table, it.event, it.is_new), Arc::new(it.rows)));
        Self {
            context: Arc::new(outer.nested(outer.nesting.reacting(None))),
            events,
            transitions: transitions.collect(),
        }
    }

    /// Does nothing for a constraint or a trigger that has been dropped.
    fn run(&self, EventRun { reaction, role, values }: &EventRun) -> Result<()> {
        backend::check_interrupts()?;
        let catalog = &self.context.session.catalog;
        let _acting = (*role != catalog.role().oid).then(|| catalog.act_as(*role));
        self.context.session.transaction.next_command()?;
        let Some(relation) = catalog.get(reaction.table) else { return Ok(()) };
        match (reaction.duty, &relation) {
            (Duty::RowTrigger(event) | Duty::StatementTrigger(event), _) => {
                self.fire(&relation, reaction.object, event, values)
            }
            (Duty::CheckReference, Object::Table(table)) => {
                self.check_references(table, reaction.object, values)
            }
            (Duty::ReleaseKey { referencing, event }, Object::Table(table)) => {
                self.release_keys(table, (referencing, reaction.object), event, values)
            }
            (Duty::CheckUnique, Object::Table(table)) => self
                .unique_key(table, reaction.object)?
                .check_unique(&values.columns[0], self.context.execution(Vec::new())),
            _ => Ok(()),
        }
    }

    fn fire(&self, relation: &Object, trigger: Oid, event: TriggerEvent, values: &Batch) -> Result<()> {
        let Some(trigger) = relation.triggers().iter().find(|it| it.oid == trigger) else { return Ok(()) };
        let site = match relation {
            Object::View(view) => site_of(&self.context, &view.as_table(), trigger)?,
            Object::Table(table) => site_of(&self.context, table, trigger)?,
            _ => return Ok(()),
        };
        let names = [(&trigger.old_table, false), (&trigger.new_table, true)];
        let tables = names.into_iter().filter_map(|(name, is_new)| {
            let (name, kept) =
                (name.as_ref()?, self.transitions.iter().find(|it| it.0 == (relation.oid(), event, is_new)));
            let rows =
                kept.map_or_else(|| Arc::new(Spool::new(self.context.spill_space())), |it| it.1.clone());
            Some(Transient::of_rows(name, site.table.columns.clone(), rows))
        });
        let (tables, width): (Arc<[_]>, _) = (tables.collect(), site.table.columns.len());
        for row in (0..values.rows).map(|row| values.slice(row..row + 1)) {
            backend::check_interrupts()?;
            let version = |absent_on, first| {
                (trigger.for_each_row && event != absent_on).then(|| row.project(first..first + width))
            };
            let old = version(TriggerEvent::Insert, 0);
            let new = version(TriggerEvent::Delete, if old.is_some() { width } else { 0 });
            fire_trigger(&self.context, &site, event, [new.as_ref(), old.as_ref()], Some(tables.clone()))?;
        }
        Ok(())
    }

    fn unique_key(&self, table: &Arc<Table>, index: Oid) -> Result<Arc<UniqueKey>> {
        let (context, session) = (&self.context, &self.context.session);
        if let Some(key) = cached(context).unique_keys.get(&index) {
            return Ok(key.clone());
        }
        let Some(Object::Index(definition)) = session.catalog.get(index) else {
            return Err(Error::internal(format!("index {index} of a constraint is gone")));
        };
        let names = context.names();
        let scope = TableScope::new(&names, table.clone(), vec![definition])?;
        let key =
            Arc::new(UniqueKey::compile(&session.engine.storage, scope.table(), &scope.table().indexes[0])?);
        cached(context).unique_keys.insert(index, key.clone());
        Ok(key)
    }

    fn lock_table(&self, table: Oid, mode: Mode) -> Result<Option<Arc<Table>>> {
        let catalog = &self.context.session.catalog;
        let locked = catalog.lock_found(catalog.get(table), mode)?;
        Ok(if let Some(Object::Table(table)) = locked { Some(table) } else { None })
    }
}

/// The cache, emptied if the catalog has changed.
fn cached(context: &Context) -> MappedMutexGuard<'_, Cached> {
    let version = Some(context.session.catalog.version());
    MutexGuard::map(context.session.reactions.0.lock(), |cached| {
        if cached.version != version {
            *cached = Cached { version, ..Cached::default() };
        }
        cached
    })
}

fn site_of(context: &Context, table: &Table, trigger: &Trigger) -> Result<Arc<TriggerSite>> {
    if let Some(site) = cached(context).sites.get(&trigger.oid) {
        return Ok(site.clone());
    }
    let schema_name = context.session.catalog.schema_name(table.schema);
    let site = Arc::new(TriggerSite::new(Arc::new(table.clone()), trigger.clone(), &schema_name)?);
    cached(context).sites.insert(trigger.oid, site.clone());
    Ok(site)
}
