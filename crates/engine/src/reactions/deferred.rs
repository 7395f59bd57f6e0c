//! The events that wait for the end of their transaction, and SET CONSTRAINTS.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::sqlstate::{UNDEFINED_OBJECT, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::Deferral;
use stampede_executor::{EventQueue, EventRun, Events, Reaction};
use stampede_syntax::ast::QualifiedName;

use super::{Reactor, react};
use crate::context::Context;
use crate::schema::no_such_schema;

#[derive(Default)]
pub(crate) struct Deferred {
    /// It may have events past the state's end, which a rollback has left.
    queue: Option<EventQueue>,
    pub state: DeferredState,
}

/// All that a savepoint must keep.
#[derive(Clone, Default)]
pub(crate) struct DeferredState {
    end: u64,
    /// For each of the queue's reactions, where those of its events lie that have not fired.
    waiting: Vec<Range<u64>>,
    /// What SET CONSTRAINTS ALL said, and after that what it said of single constraints.
    are_all_deferred: Option<bool>,
    named: Vec<(Oid, bool)>,
}

impl DeferredState {
    fn defers(&self, reaction: &Reaction) -> bool {
        let named =
            self.named.iter().find(|(oid, _)| *oid == reaction.object).map(|&(_, is_deferred)| is_deferred);
        reaction.deferral.is_deferrable()
            && named.or(self.are_all_deferred).unwrap_or(reaction.deferral == Deferral::InitiallyDeferred)
    }
}

impl Deferred {
    pub fn is_empty(&self) -> bool {
        self.state.waiting.iter().all(Range::is_empty)
    }

    pub fn has_events_of(&self, table: Oid) -> bool {
        let reactions = self.queue.iter().flat_map(EventQueue::reactions);
        reactions
            .zip(&self.state.waiting)
            .any(|(reaction, waiting)| reaction.table == table && !waiting.is_empty())
    }

    /// Marks the events that are due as fired, and gives their places by reaction.
    fn take_due(&mut self, is_commit: bool) -> Vec<Range<u64>> {
        let reactions = self.queue.iter().flat_map(EventQueue::reactions);
        let are_due: Vec<_> = reactions.map(|reaction| is_commit || !self.state.defers(reaction)).collect();
        let take = |(waiting, is_due)| if is_due { std::mem::take(waiting) } else { 0..0 };
        self.state.waiting.iter_mut().zip(are_due).map(take).collect()
    }
}

/// Keeps the events for later, if their constraint is deferred.
pub(super) fn postpone(context: &Context, run: &EventRun) -> Result<bool> {
    if !run.reaction.deferral.is_deferrable() {
        return Ok(false);
    }
    let may_outlast = context.session.catalog.check_unrestricted("fire deferred trigger");
    let Deferred { queue, state } = &mut context.session.scope().deferred;
    if !state.defers(&run.reaction) {
        return Ok(false);
    }
    may_outlast?;
    let queue = queue.get_or_insert_with(|| EventQueue::new(context.spill_space()));
    if queue.end() > state.end {
        queue.truncate(state.end)?;
    }
    let number = queue.push(&run.reaction, run.role, &run.values)?;
    state.waiting.resize(state.waiting.len().max(number + 1), 0..0);
    let waiting = &mut state.waiting[number];
    *waiting = if waiting.is_empty() { state.end } else { waiting.start }..queue.end();
    state.end = queue.end();
    Ok(true)
}

/// Fires the events that are no longer deferred, and any that those give rise to.
pub(crate) fn fire_deferred(context: &Arc<Context>, is_commit: bool) -> Result<()> {
    loop {
        let due = context.session.scope().deferred.take_due(is_commit);
        let spans = due.iter().filter(|span| !span.is_empty()).cloned();
        let Some(unread) = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else {
            return Ok(());
        };
        let is_due = |number: usize, position| due.get(number).is_some_and(|span| span.contains(&position));
        fire(context, unread, &is_due)?;
    }
}

fn fire(context: &Arc<Context>, mut unread: Range<u64>, is_due: &dyn Fn(usize, u64) -> bool) -> Result<()> {
    let events = Events::new(&context.execution(Vec::new()));
    let reactor = Reactor::new(context, &events, Vec::new());
    while !unread.is_empty() {
        let runs =
            context.session.scope().deferred.queue.as_ref().map(|queue| queue.read(&mut unread, is_due));
        let Some(runs) = runs.transpose()? else { break };
        for run in runs {
            let _in_use = context.session.tables_in_use.add(&[run.reaction.table].into());
            reactor.run(&run)?;
        }
    }
    react(context, &events)
}

/// No names means ALL.
pub(crate) fn set_constraints(
    context: &Arc<Context>,
    names: &[QualifiedName],
    is_deferred: bool,
) -> Result<()> {
    let mut named = Vec::new();
    for name in names {
        for (oid, deferral) in constraints_named(context, name)? {
            if deferral.is_deferrable() {
                named.push((oid, is_deferred));
            } else if is_deferred {
                return Err(Error::new(
                    WRONG_OBJECT_TYPE,
                    format!("constraint \"{}\" is not deferrable", name.name),
                ));
            }
        }
    }
    let mut scope = context.session.scope();
    let state = &mut scope.deferred.state;
    state.named.retain(|(oid, _)| !names.is_empty() && named.iter().all(|(other, _)| oid != other));
    state.named.append(&mut named);
    if names.is_empty() {
        state.are_all_deferred = Some(is_deferred);
    }
    drop(scope);
    fire_deferred(context, false)
}

/// All that have the name, in the first schema that has any.
fn constraints_named(context: &Context, name: &QualifiedName) -> Result<Vec<(Oid, Deferral)>> {
    let (session, catalog) = (&context.session.catalog, context.session.catalog.current());
    session.check_database_of(name)?;
    let schemas = name.schema().map_or_else(|| session.schemas(true), |schema| Ok(vec![schema.into()]))?;
    for schema in schemas {
        let schema = session.find_schema(&schema).ok_or_else(|| no_such_schema(&schema))?;
        let constraints = catalog.contents_of(schema).flat_map(|object| catalog.constraints_in(object));
        let found: Vec<_> =
            constraints.filter(|it| it.name == name.name).map(|it| (it.oid, it.deferral)).collect();
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Err(Error::new(UNDEFINED_OBJECT, format!("constraint \"{}\" does not exist", name.name)))
}
