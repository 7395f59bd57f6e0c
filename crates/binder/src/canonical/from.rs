//! The items of FROM, and the names that they and their columns are shown under.

use std::collections::HashSet;

use stampede_base::{Error, Result, stack};
use stampede_catalog::{Object, RelationReference, function_in_name};
use stampede_functions::{common_type, result_name};
use stampede_syntax::ast::{self, Alias, ExprKind, FromItem, JoinCondition, JoinKind, QualifiedName};
use stampede_syntax::parse_qualified_name;
use stampede_types::{Kind, Type};

use super::query::Labels;
use super::{Item, Output, Rewriter, Slot, ident, unique_name};
use crate::Intent;
use crate::expr::{column_name, result_columns};
use crate::stored::parts_of;

const UNNAMED_SUBQUERY: &str = "unnamed_subquery";

impl<'a> Rewriter<'a> {
    /// Chooses the names of a query's items before any query inside it chooses its own.
    pub(super) fn plan_names(&mut self, items: &[FromItem], with: Option<&ast::With>) -> Result<()> {
        let (mut pending, mut count): (Vec<_>, usize) =
            (items.iter().rev().map(|item| (item, false)).collect(), 0);
        while let Some((item, has_planned_sides)) = pending.pop() {
            let (alias, own_name) = match item {
                FromItem::Join(join) if !has_planned_sides => {
                    self.note_joined_names(&join.condition);
                    pending.extend([(item, true), (&join.right, false), (&join.left, false)]);
                    continue;
                }
                FromItem::Join(join) => (&join.alias, None),
                FromItem::Table(ast::TableRef { name, alias, .. }) => {
                    let is_own =
                        with.is_some_and(|with| with.tables.iter().any(|it| it.name.name == name.name));
                    let is_common =
                        is_own && name.qualifiers.is_empty() || self.common_outputs(name).is_some();
                    (
                        alias,
                        Some(if is_common {
                            name.name.clone()
                        } else {
                            self.relation(name)?.1.name().into()
                        }),
                    )
                }
                FromItem::Sample(it) => {
                    (&it.table.alias, Some(self.relation(&it.table.name)?.1.name().into()))
                }
                FromItem::Subquery { alias, .. } => (alias, Some(UNNAMED_SUBQUERY.into())),
                FromItem::Functions { functions, alias, .. } => (alias, column_name(&functions[0].call)),
            };
            count += 1;
            if let Some(wanted) = alias.as_ref().map(|alias| alias.name.name.clone()).or(own_name) {
                let name =
                    unique_name(&wanted, |name| self.scopes.iter().any(|scope| scope.taken.contains(name)));
                self.scope().taken.insert(name.clone());
                self.scope().planned.push_back(name);
            }
        }
        self.scope().qualifies_columns =
            count != 1 || self.scopes.len() > 1 || !self.inputs.function.is_empty();
        Ok(())
    }

    fn note_joined_names(&mut self, condition: &JoinCondition) {
        self.scope().has_natural_join |= matches!(condition, JoinCondition::Natural);
        if let JoinCondition::Using { columns, .. } = condition {
            self.scope().joined_names.extend(columns.iter().map(|column| column.name.clone()));
        }
    }

    pub(super) fn item(&mut self, item: &mut FromItem) -> Result<()> {
        stack::check_depth()?;
        match item {
            FromItem::Join(join) => self.join(join)?,
            FromItem::Table(ast::TableRef { name, alias, .. }) => match self.common_outputs(name).cloned() {
                Some(outputs) => self.add(&name.name, slots(outputs), alias, Some(&name.name), false),
                None => self.table(name, alias)?,
            },
            FromItem::Sample(sample) => {
                sample.args.iter_mut().try_for_each(|it| self.expr_as(it, Type::FLOAT4).map(drop))?;
                sample.seed.iter_mut().try_for_each(|it| self.expr_as(it, Type::FLOAT8).map(drop))?;
                self.table(&mut sample.table.name, &mut sample.table.alias)?;
            }
            FromItem::Subquery { query, lateral, alias } => {
                let (count, first_visible) = (self.scope().items.len(), self.scope().first_visible);
                self.scope().first_visible = if *lateral { first_visible } else { count };
                let outputs = self.settled_query(query, Labels::OWN)?;
                self.scope().first_visible = first_visible;
                self.add(UNNAMED_SUBQUERY, slots(outputs), alias, None, false);
            }
            FromItem::Functions { functions, lateral, with_ordinality, alias } => {
                let (name, columns_before) =
                    (column_name(&functions[0].call).unwrap_or_default(), self.sibling_reads.get());
                let sole_name =
                    alias.as_ref().filter(|_| functions.len() == 1).map(|it| it.name.name.clone());
                let (mut outputs, mut is_scalar) = (Vec::new(), functions.len() == 1 && !*with_ordinality);
                for function in functions {
                    let (columns, gives_rows) = self.function(function, sole_name.as_deref())?;
                    is_scalar &= !gives_rows;
                    outputs.extend(columns);
                }
                *lateral |= self.sibling_reads.get() > columns_before;
                outputs.extend(with_ordinality.then(|| ("ordinality".into(), Type::INT8)));
                self.add(&name, slots(outputs), alias, None, true);
                self.scope().items.last_mut().into_iter().for_each(|item| item.is_scalar = is_scalar);
            }
        }
        Ok(())
    }

    fn common_outputs(&self, name: &QualifiedName) -> Option<&Vec<Output>> {
        let mut tables = self.scopes.iter().rev().flat_map(|scope| scope.common_tables.iter().rev());
        tables.find(|table| name.qualifiers.is_empty() && table.0 == name.name).map(|table| &table.1)
    }

    /// What a name meant, and that relation as it is now. The text of a built-in view has nothing on record.
    fn relation(&self, name: &QualifiedName) -> Result<(Option<&'a RelationReference>, Object)> {
        let recorded = self.references.relations.iter().find(|it| it.name == parts_of(name));
        let relation = match recorded {
            Some(recorded) => self.binder.resolver.object(recorded.oid, Intent::Read)?,
            None => self.binder.resolver.relation(name, Intent::Read)?,
        };
        Ok((recorded, relation))
    }

    pub(super) fn table(&mut self, name: &mut QualifiedName, alias: &mut Option<Alias>) -> Result<()> {
        let (recorded, relation) = self.relation(name)?;
        let columns = relation.columns();
        let all = || columns.iter().map(|column| column.name.clone()).enumerate().collect();
        let known: Vec<(usize, String)> = recorded.map_or_else(all, |it| it.columns.clone());
        let given = alias.as_ref().map_or(&[][..], |alias| &alias.columns);
        let (mut present, mut is_renamed) = (Vec::new(), false);
        for (position, column) in columns.iter().enumerate().filter(|(_, column)| !column.is_dropped) {
            let at = known.iter().position(|it| it.0 == position);
            let old = at.map(|at| given.get(at).map_or(&known[at].1, |given| &given.name));
            let scope = self.scope();
            let is_kept = |old: &&String| {
                at < Some(given.len()) || scope.has_natural_join || scope.joined_names.contains(*old)
            };
            let name = old.filter(is_kept).unwrap_or(&column.name);
            is_renamed |= *name != column.name;
            present.push(slot(None, old.map_or("", String::as_str), name, column.ty));
        }
        alias.iter_mut().for_each(|alias| alias.columns.clear());
        self.add(&name.name, present, alias, Some(relation.name()), is_renamed);

        let item = self.scope().items.last_mut().expect("it was just added");
        item.row_type = relation.ty();
        item.system_columns = [("ctid", Type::TID), ("xmin", Type::XID), ("tableoid", Type::OID)]
            .map(|(name, ty)| slot(Some(&item.shown), name, name, ty))
            .into();
        let names = self.binder.resolver.host().formats().relations.as_ref();
        let shown = names.and_then(|names| names.name_of(Kind::Regclass, relation.oid()));
        *name = parse_qualified_name(&shown.ok_or_else(|| Error::internal("a relation has no name"))?)?;
        Ok(())
    }

    /// Its columns, and whether they are the fields of a row.
    fn function(
        &mut self,
        function: &mut ast::FromFunction,
        sole_name: Option<&str>,
    ) -> Result<(Vec<Output>, bool)> {
        let name = sole_name.map(str::to_owned).or_else(|| column_name(&function.call)).unwrap_or_default();
        if let ExprKind::Call(call) = &mut function.call.kind
            && call.name.name == "unnest"
            && call.args.len() > 1
        {
            call.name = QualifiedName::bare("unnest", 0);
            let mut columns = Vec::new();
            for array in &mut call.args {
                match self.expr(array)?.as_array().element() {
                    row if row.fields().is_some() => columns.extend(self.known_fields(row)),
                    value => columns.push(("unnest".into(), value)),
                }
            }
            return Ok((columns, true));
        }
        let ty = self.expr(&mut function.call)?;
        let declared = match &self.parts.resolve(&function.call).kind {
            _ if !function.columns.is_empty() => {
                let column = |(name, ty): &(ast::Ident, _)| Ok((name.name.clone(), crate::resolve_type(ty)?));
                function.columns.iter().map(column).collect::<Result<_>>()?
            }
            _ if ty.fields().is_some() => self.known_fields(ty),
            ExprKind::Call(call) if let Some(oid) = function_in_name(&call.name.name) => {
                let Object::Function(function) = self.binder.resolver.object(oid, Intent::Read)? else {
                    return Ok(Default::default());
                };
                result_columns(&function)
            }
            ExprKind::Call(call) => {
                Vec::from_iter(result_name(&call.name.name).map(|name| (name.into(), ty)))
            }
            _ => Vec::new(),
        };
        Ok((if declared.is_empty() { vec![(name, ty)] } else { declared }, ty.is_record()))
    }

    /// Adds an item, and leaves in `alias` what is to be shown of it. `implied` is its name when nothing is.
    fn add(
        &mut self,
        own_name: &str,
        mut columns: Vec<Slot>,
        alias: &mut Option<Alias>,
        implied: Option<&str>,
        lists_columns: bool,
    ) {
        let given = alias.take();
        let given_columns = given.as_ref().map_or(&[][..], |alias| &alias.columns);
        for (column, given) in columns.iter_mut().filter(|slot| !slot.is_newer()).zip(given_columns) {
            *column = slot(None, &given.name, &given.name, column.ty);
        }
        let shown = self.scope().planned.pop_front().unwrap_or_default();
        let is_changed = self.name_apart(&mut columns, &shown);
        let is_listed = lists_columns || is_changed || !given_columns.is_empty();
        let names: Vec<_> = columns.iter().filter(|_| is_listed).map(|slot| ident(slot.name())).collect();
        if given.is_some() || !names.is_empty() || implied != Some(&shown) {
            *alias = Some(Alias { name: ident(&shown), columns: names });
        }
        let written = Some(given.map_or_else(|| own_name.into(), |alias| alias.name.name));
        self.scope().items.push(Item::new(written, shown, columns));
    }

    /// Gives each column of an item a name of its own, and returns whether any had to change. One that is newer
    /// than the text gives way to the others, and to the names that joins match.
    fn name_apart(&mut self, columns: &mut [Slot], item: &str) -> bool {
        let (references, scope) = (self.references, self.scope());
        let is_matched = |name: &str| {
            let mut known = references.relations.iter().flat_map(|relation| &relation.columns);
            scope.joined_names.contains(name) || scope.has_natural_join && known.any(|it| it.1 == name)
        };
        let (newer, older): (Vec<_>, Vec<_>) = columns.iter_mut().partition(|slot| slot.is_newer());
        let (mut taken, mut is_changed) = (HashSet::new(), false);
        for slot in older.into_iter().chain(newer) {
            let name =
                unique_name(slot.name(), |name| taken.contains(name) || slot.is_newer() && is_matched(name));
            is_changed |= name != slot.name();
            slot.shown = vec![item.into(), name.clone()];
            taken.insert(name);
        }
        is_changed
    }

    fn join(&mut self, join: &mut ast::Join) -> Result<()> {
        let first = self.scope().items.len();
        let (mut left, mut right) = (self.side(&mut join.left)?, self.side(&mut join.right)?);
        if let JoinCondition::Natural = join.condition {
            let older = left.iter().filter(|slot| !slot.is_newer());
            let common = older.filter(|slot| right.iter().any(|other| other.written == slot.written));
            let columns: Vec<_> = common.map(|slot| ident(&slot.written)).collect();
            join.condition = if columns.is_empty() {
                JoinCondition::Cross
            } else {
                JoinCondition::Using { columns, alias: None }
            };
        }
        let mut columns = Vec::new();
        match &mut join.condition {
            JoinCondition::On(condition) => {
                let earlier = std::mem::replace(&mut self.scope().first_visible, first);
                self.expr_as(condition, Type::BOOL)?;
                self.scope().first_visible = earlier;
            }
            JoinCondition::Using { columns: names, alias } => {
                let take = |side: &mut Vec<Slot>, name: &str| {
                    side.extract_if(.., |slot| slot.written == name).next()
                };
                for pair in
                    names.iter().filter_map(|it| take(&mut left, &it.name).zip(take(&mut right, &it.name)))
                {
                    columns.push(merged(join.kind, pair)?);
                }
                if let Some(ast::Ident { name, .. }) = alias {
                    self.scope().items.push(Item::new(Some(name.clone()), name.clone(), columns.clone()));
                }
            }
            JoinCondition::Cross | JoinCondition::Natural => {}
        }
        columns.extend(left.into_iter().chain(right));
        for inner in &mut self.scope().items[first..] {
            inner.offers_columns = false;
            inner.written.take_if(|_| join.alias.is_some());
        }
        if join.alias.is_some() {
            self.add("", columns, &mut join.alias, None, false);
        } else {
            self.scope().items.push(Item::new(None, String::new(), columns));
        }
        Ok(())
    }

    fn side(&mut self, side: &mut FromItem) -> Result<Vec<Slot>> {
        self.item(side)?;
        Ok(self.scope().items.last().map(|item| item.present_columns.clone()).unwrap_or_default())
    }
}

pub(super) fn slots(outputs: Vec<Output>) -> Vec<Slot> {
    outputs.iter().map(|(name, ty)| slot(None, name, name, *ty)).collect()
}

fn slot(qualifier: Option<&String>, written: &str, shown: &str, ty: Type) -> Slot {
    Slot {
        written: written.into(),
        shown: qualifier.cloned().into_iter().chain([shown.into()]).collect(),
        ty,
    }
}

/// The column that USING makes of two. It is shown as one of them if it has that one's value and type.
fn merged(kind: JoinKind, (left, right): (Slot, Slot)) -> Result<Slot> {
    let ty = common_type("JOIN/USING", &[left.ty, right.ty])?;
    Ok(match kind {
        JoinKind::Inner | JoinKind::Left if left.ty == ty => left,
        JoinKind::Inner | JoinKind::Right if right.ty == ty => right,
        _ => slot(None, &left.written, &left.written, ty),
    })
}
