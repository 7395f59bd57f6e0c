//! Views that are simple enough to be written through.

use std::sync::Arc;

use stampede_base::sqlstate::OBJECT_NOT_IN_PREREQUISITE_STATE;
use stampede_base::{Error, Result};
use stampede_catalog::{Object, RelationReference, TriggerEvent, View};
use stampede_plan::Expr;
use stampede_syntax::ast::{self, FromItem, QueryBody};

use crate::binder::Binder;
use crate::clause::Clause;
use crate::privileges::Reader;
use crate::range::{Field, Range};
use crate::scope::Level;
use crate::stored::{Naming, as_recorded, parts_of, query_of, reads_itself};
use crate::variables::Outside;
use crate::{Intent, Parameters, Resolver};

/// What no updatable view does. It completes "Views … are not automatically updatable."
type Obstacle = &'static str;

const NO_SINGLE_BASE: Obstacle = "that do not select from a single table or view";

/// A view that selects from one relation.
pub(super) struct Layer {
    pub view: Arc<View>,
    pub base: RelationReference,
    select: ast::Select,
    from: ast::TableRef,
}

impl Layer {
    /// `above` are the views that led to this one.
    pub fn of(view: &Arc<View>, above: &[Self]) -> Result<Result<Self, Obstacle>> {
        if above.iter().any(|layer| layer.view.oid == view.oid) {
            return Err(reads_itself(view));
        }
        let query = query_of(&view.sql)?;
        let select = match query.body {
            QueryBody::Select(select) => *select,
            QueryBody::SetOperation { .. } => return Ok(Err("containing UNION, INTERSECT, or EXCEPT")),
            QueryBody::Values(_) => return Ok(Err(NO_SINGLE_BASE)),
        };
        let obstacles = [
            (select.distinct.is_some(), "containing DISTINCT"),
            (!select.group_by.is_empty(), "containing GROUP BY"),
            (select.having.is_some(), "containing HAVING"),
            (query.with.is_some(), "containing WITH"),
            (query.limit.is_some() || query.skip.is_some(), "containing LIMIT or OFFSET"),
        ];
        if let Some((_, obstacle)) = obstacles.into_iter().find(|&(is_present, _)| is_present) {
            return Ok(Err(obstacle));
        }
        let [FromItem::Table(from)] = &select.from[..] else { return Ok(Err(NO_SINGLE_BASE)) };
        let base = view.references.relations.iter().find(|it| it.name == parts_of(&from.name)).cloned();
        Ok(base
            .map(|base| Self { view: view.clone(), base, from: from.clone(), select: select.clone() })
            .ok_or(NO_SINGLE_BASE))
    }
}

impl Binder<'_> {
    /// The view's columns and its condition, over `below`.
    pub(super) fn through(&mut self, layer: &Layer, below: Range) -> Result<(Range, Option<Expr>)> {
        self.in_view(layer, below, |binder, mut fields| {
            for (position, (field, column)) in fields.iter_mut().zip(&layer.view.columns).enumerate() {
                let value = binder.resolved(crate::expr::Term::new(field.value.clone(), 0))?;
                *field =
                    Field { origin: Some((layer.view.oid, position)), ..Field::new(&column.name, value) };
            }
            let condition =
                layer.select.filter.as_ref().map(|it| binder.condition_in(Clause::Where, it, "WHERE"));
            Ok((Range::new(None, fields), condition.transpose()?))
        })
    }

    /// What only binding can tell to be in the way of a write. `base` is what the view selects from.
    pub(super) fn obstacle(
        &mut self,
        layer: &Layer,
        base: &Object,
        event: TriggerEvent,
    ) -> Result<Option<Obstacle>> {
        let table = match base {
            Object::Table(table) if table.materialized.is_none() && table.file.is_some() => table.clone(),
            Object::View(view) => Arc::new(view.as_table()),
            _ => return Ok(Some(NO_SINGLE_BASE)),
        };
        let below = Arc::new(self.bare_table(&table, &table.name));
        self.in_view(layer, Range::of_table(&below), |binder, fields| {
            let is_updatable =
                |field: &Field| field.value.as_column().is_some_and(|id| below.columns.contains(&id));
            let calls = &binder.level().calls;
            let obstacles = [
                (!calls.aggregates.is_empty(), "that return aggregate functions"),
                (!calls.windows.is_empty(), "that return window functions"),
                (!calls.sets.is_empty(), "that return set-returning functions"),
                (
                    event != TriggerEvent::Delete && !fields.iter().any(is_updatable),
                    "that have no updatable columns",
                ),
            ];
            Ok(obstacles.into_iter().find(|&(is_present, _)| is_present).map(|(_, obstacle)| obstacle))
        })
    }

    /// Binds the view's select list, and then runs `then` in its scope.
    fn in_view<T>(
        &mut self,
        layer: &Layer,
        below: Range,
        then: impl FnOnce(&mut Self, Vec<Field>) -> Result<T>,
    ) -> Result<T> {
        let alias = layer.from.alias.as_ref();
        let range = as_recorded(below, layer.base.clone(), alias.is_none());
        let name = layer.from.visible_name().to_owned();
        let range =
            Range { alias: Some(name), ..range }.renamed(alias.map_or(&[], |alias| &alias.columns))?;
        let level = Level { ranges: vec![range], clause: Clause::Targets, ..Level::default() };
        self.apart(vec![level], Naming::Recorded(layer.view.references.clone()), Outside::None, |binder| {
            binder.as_reader(Reader::inside(&layer.view), |binder| {
                binder.name_windows(&layer.select.windows)?;
                let fields = binder.targets(&layer.select.targets)?;
                then(binder, fields)
            })
        })
    }
}

/// Why a view cannot be written through, as a sentence.
pub fn why_not_updatable(
    view: &Arc<View>,
    event: TriggerEvent,
    resolver: &dyn Resolver,
) -> Result<Option<String>> {
    let obstacle = match Layer::of(view, &[])? {
        Err(obstacle) => Some(obstacle),
        Ok(layer) => {
            let base = resolver.object(layer.base.oid, Intent::Read)?;
            Binder::new(resolver, Parameters::None).obstacle(&layer, &base, event)?
        }
    };
    Ok(obstacle.map(sentence))
}

fn sentence(obstacle: Obstacle) -> String {
    format!("Views {obstacle} are not automatically updatable.")
}

pub(super) fn not_updatable(view: &View, event: TriggerEvent, is_merge: bool, obstacle: Obstacle) -> Error {
    let (verb, doing) = match event {
        TriggerEvent::Insert => ("insert into", "inserting into"),
        TriggerEvent::Update => ("update", "updating"),
        _ => ("delete from", "deleting from"),
    };
    let event = event.name();
    let hint = match is_merge {
        true => format!("To enable {doing} the view using MERGE, provide an INSTEAD OF {event} trigger."),
        false => format!(
            "To enable {doing} the view, provide an INSTEAD OF {event} trigger or an unconditional ON {event} DO INSTEAD rule."
        ),
    };
    Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, format!("cannot {verb} view \"{}\"", view.name))
        .detail(sentence(obstacle))
        .hint(hint)
}
