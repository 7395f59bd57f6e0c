//! The relation that a statement writes, which may be a view.
//!
//! A simple view is looked through, down to a table or to a view with INSTEAD OF triggers. The statement then writes
//! that, and sees its rows through the select lists and conditions of the views above it.

use std::sync::Arc;

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result};
use stampede_catalog::{Column, Object, RelationReference, Table, TriggerEvent, TriggerTiming, View};
use stampede_plan::{BoundCheck, BoundTable, CheckOption, Expr, ExprOp, Needs, Node, Operator};
use stampede_syntax::ast;
use stampede_types::Type;
use stampede_types::acl::Privileges;
use stampede_vector::Datum;

use super::view::{Layer, not_updatable};
use crate::Intent;
use crate::binder::Binder;
use crate::privileges::{Reader, behind_barrier};
use crate::query::Source;
use crate::range::Range;
use crate::stored::{Naming, as_recorded};

pub(super) struct Written {
    /// For a view with triggers, a table of its columns that has no file.
    pub table: Arc<Table>,
    /// That view.
    pub instead: Option<Arc<View>>,
    pub alias: String,
    /// The views that were looked through, outermost first.
    layers: Vec<Layer>,
    /// For each column of the outermost one: the table's, with any default that a view gives it, and its position.
    view_columns: Vec<Option<(usize, Column)>>,
    /// The table's columns whose defaults a view replaces.
    view_defaults: Vec<(usize, Column)>,
    /// In stored text, the named relation as it was.
    recorded: Option<RelationReference>,
}

impl Written {
    /// The column that is written to, and its position in the table.
    pub fn column(&self, target: &ast::ColumnTarget, verb: &str) -> Result<(usize, &Column)> {
        let ast::Ident { name, offset } = &target.name;
        if let Some(&(position, _)) = self.recorded.iter().flat_map(|it| &it.columns).find(|it| it.1 == *name)
        {
            return self.column_at(position, verb);
        }
        let (relation, columns) = match self.layers.first() {
            Some(layer) => (&layer.view.name, &layer.view.columns),
            None => (&self.table.name, &self.table.columns),
        };
        let position = Column::find(columns, name, relation).map_err(|error| error.at(*offset))?;
        self.column_at(position, verb)
    }

    /// The positions that [`Written::column_at`] takes, in the order of an INSERT that names no columns.
    pub fn positions(&self) -> Vec<usize> {
        match self.layers.first() {
            Some(layer) => (0..layer.view.columns.len()).collect(),
            None => self.table.live_columns().map(|(position, _)| position).collect(),
        }
    }

    /// The same as [`Written::column`], by its position in the relation that the statement names.
    pub fn column_at(&self, position: usize, verb: &str) -> Result<(usize, &Column)> {
        let Some(Layer { view, .. }) = self.layers.first() else {
            return Ok((position, &self.table.columns[position]));
        };
        self.view_columns[position].as_ref().map(|(position, column)| (*position, column)).ok_or_else(|| {
            let message =
                format!("cannot {verb} column \"{}\" of view \"{}\"", view.columns[position].name, view.name);
            Error::new(FEATURE_NOT_SUPPORTED, message)
                .detail("View columns that are not columns of their base relation are not updatable.")
        })
    }

    /// One of the table's columns, with the default that applies.
    pub fn with_default(&self, position: usize) -> &Column {
        let replaced = self.view_defaults.iter().rfind(|(at, _)| *at == position);
        replaced.map_or(&self.table.columns[position], |(_, column)| column)
    }
}

impl Binder<'_> {
    /// `events` are what the statement may do, and `is_merge` words the errors.
    pub(super) fn written(
        &mut self,
        named: &ast::TableRef,
        events: &[TriggerEvent],
        is_merge: bool,
    ) -> Result<Written> {
        if is_merge && matches!(self.naming, Naming::Recording(_)) {
            return Err(Error::unsupported("MERGE in BEGIN ATOMIC"));
        }
        let (mut object, recorded) =
            self.named_relation(&named.name, Intent::Write).map_err(|it| it.at(named.name.offset))?;
        let alias = named.visible_name().to_owned();
        // With nothing to do, a view is still looked through.
        let (needed, events) = (events, if events.is_empty() { &[TriggerEvent::Delete] } else { events });
        let mut layers = Vec::<Layer>::new();
        let (table, instead) = loop {
            let view = match object {
                Object::Table(table) => break (writable(table, is_merge)?, None),
                Object::View(view) => view,
                other => return Err(Error::internal(format!("\"{}\" has no rows", other.name()))),
            };
            let has_trigger = |event| {
                view.triggers
                    .iter()
                    .any(|it| it.timing == TriggerTiming::InsteadOf && it.events.contains(event))
            };
            let Some(&event) = events.iter().find(|event| !has_trigger(event)) else {
                break (Arc::new(view.as_table()), Some(view));
            };
            let layer =
                Layer::of(&view, &layers)?.map_err(|reason| not_updatable(&view, event, is_merge, reason))?;
            if events.iter().any(has_trigger) {
                return Err(Error::new(FEATURE_NOT_SUPPORTED, format!("cannot merge into view \"{}\"", view.name))
                    .detail("MERGE is not supported for views with INSTEAD OF triggers for some actions but not all.")
                    .hint("To enable merging into the view, either provide a full set of INSTEAD OF triggers or drop the existing INSTEAD OF triggers."));
            }
            object = self.resolver.object(layer.base.oid, Intent::Write)?;
            if let Some(reason) = self.obstacle(&layer, &object, event)? {
                return Err(not_updatable(&view, event, is_merge, reason));
            }
            layers.push(layer);
        };
        let mut written = Written {
            table,
            instead,
            alias,
            layers,
            view_columns: Vec::new(),
            view_defaults: Vec::new(),
            recorded,
        };
        if needed.is_empty() {
            self.need_through(&written, Privileges::SELECT, None);
        }
        for event in needed {
            let privilege = match event {
                TriggerEvent::Insert => Privileges::INSERT,
                TriggerEvent::Update => Privileges::UPDATE,
                _ => Privileges::DELETE,
            };
            self.need_through(&written, privilege, None);
        }
        self.map_view_columns(&mut written).map(|()| written)
    }

    /// Notes a use of the written table's column at `position`. Each view's owner needs the privilege on what is below it.
    pub(super) fn need_through(&mut self, written: &Written, privilege: Privileges, position: Option<usize>) {
        let Some(outermost) = written.layers.first() else {
            return self.use_column(written.table.oid, privilege, position);
        };
        let is_it = |column: &Option<(usize, Column)>| column.as_ref().map(|it| it.0) == position;
        self.use_column(
            outermost.view.oid,
            privilege,
            position.and(written.view_columns.iter().position(is_it)),
        );
        for Layer { view, base, .. } in &written.layers {
            let column =
                position.map(|at| if base.oid == written.table.oid { at } else { Needs::WHOLE_RELATION });
            self.as_reader(Reader::inside(view), |binder| binder.need(base.oid, privilege, column));
        }
    }

    fn map_view_columns(&mut self, written: &mut Written) -> Result<()> {
        if written.layers.is_empty() {
            return Ok(());
        }
        let base = Arc::new(self.bare_table(&written.table, &written.alias));
        let (mut range, mut positions) = (Range::of_table(&base), Vec::new());
        for layer in written.layers.iter().rev() {
            range = self.through(layer, range)?.0;
            positions = range.fields.iter().map(|field| base.position_of(field.value.as_column()?)).collect();
            for (&position, column) in
                positions.iter().zip(&layer.view.columns).filter(|it| it.1.default.is_some())
            {
                let with_default = |at: usize| {
                    (at, Column { default: column.default.clone(), ..base.table.columns[at].clone() })
                };
                written.view_defaults.extend(position.map(with_default));
            }
        }
        let columns =
            positions.into_iter().map(|position| position.map(|at| (at, written.with_default(at).clone())));
        written.view_columns = columns.collect();
        Ok(())
    }

    /// A mention of the table as the statement sees it, and each view's condition, innermost first.
    pub(super) fn seen(
        &mut self,
        written: &Written,
        mention: &Arc<BoundTable>,
    ) -> Result<(Range, Vec<Option<Expr>>)> {
        let (mut range, mut conditions) = (Range::of_table(mention), Vec::new());
        for layer in written.layers.iter().rev() {
            let (above, condition) = self.through(layer, range)?;
            let schema =
                (written.alias == layer.view.name).then(|| self.resolver.schema_name(layer.view.schema));
            range = Range { alias: Some(written.alias.clone()), schema, ..above };
            conditions.push(condition);
        }
        if let Some(recorded) = &written.recorded {
            range = as_recorded(range, recorded.clone(), recorded.name.last() == Some(&written.alias));
        }
        Ok((range, conditions))
    }

    /// The rows that may be changed, whose range is added to the level.
    pub(super) fn existing_rows(&mut self, written: &Written, mention: Arc<BoundTable>) -> Result<Source> {
        let rows = match &written.instead {
            None => Source::scan(&mention),
            Some(view) => {
                let (rows, range) = self.view(view, &written.alias, &[])?;
                let any_id = Expr::constant(Datum::from_fixed(0_i64), Type::TID);
                let values = range.fields.into_iter().map(|field| field.value).chain([any_id]);
                Source::of(rows.node.compute(mention.all_columns().zip(values).collect()))
            }
        };
        let (range, conditions) = self.seen(written, &mention)?;
        self.level().add(range)?;
        let conditions: Vec<_> = conditions.into_iter().flatten().flat_map(Expr::into_conjuncts).collect();
        let (node, has_barrier) = (
            rows.node.filter(conditions.clone()),
            written.layers.iter().any(|it| it.view.has_option("security_barrier")),
        );
        Ok(Source { node: if has_barrier { behind_barrier(node) } else { node }, conditions, ..rows })
    }

    /// A mention for the rows that the statement makes.
    pub(super) fn new_rows(&mut self, written: &Written) -> Result<Arc<BoundTable>> {
        self.target_table(&written.table, &written.alias, self.resolver.indexes(written.table.oid))
    }

    /// `node`, under the check options of the views. A row that it deleted has no id in `target`.
    pub(super) fn checking_options(
        &mut self,
        node: Node,
        written: &Written,
        target: &Arc<BoundTable>,
    ) -> Result<Node> {
        let option_of = |layer: &Layer| {
            layer.view.options.get("check_option").map(|value| value.eq_ignore_ascii_case("cascaded"))
        };
        if written.layers.iter().all(|layer| option_of(layer).is_none()) {
            return Ok(node);
        }
        let (mut checks, mut is_cascading) = (Vec::new(), false);
        for (layer, condition) in written.layers.iter().zip(self.seen(written, target)?.1.into_iter().rev()) {
            if let Some(condition) = condition.filter(|_| is_cascading || option_of(layer).is_some()) {
                let is_deleted = Expr::column(target.row_id, Type::TID).tested_for_null();
                let condition = Expr::new(ExprOp::Or, [is_deleted, condition], Type::BOOL);
                checks.insert(0, BoundCheck { name: layer.view.name.clone(), condition });
            }
            is_cascading |= option_of(layer) == Some(true);
        }
        Ok(node.then(Operator::CheckOption(CheckOption { table: target.clone(), checks })))
    }
}

fn writable(table: Arc<Table>, is_merge: bool) -> Result<Arc<Table>> {
    let (name, is_materialized) = (&table.name, table.materialized.is_some());
    Err(if table.file.is_none() {
        Error::new(
            FEATURE_NOT_SUPPORTED,
            format!("relation \"{name}\" cannot be the target of a modifying statement"),
        )
    } else if is_materialized && is_merge {
        Error::new(FEATURE_NOT_SUPPORTED, format!("cannot execute MERGE on relation \"{name}\""))
            .detail("This operation is not supported for materialized views.")
    } else if is_materialized {
        Error::new(WRONG_OBJECT_TYPE, format!("cannot change materialized view \"{name}\""))
    } else {
        return Ok(table);
    })
}
