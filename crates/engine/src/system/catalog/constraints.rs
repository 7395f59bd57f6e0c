//! Constraints and triggers.

use stampede_base::Oid;
use stampede_catalog::{
    Constraint, Deferral, Firing, NamedConstraint, Object, ReferentialAction, Rule, Trigger, TriggerEvent,
    TriggerTiming, Validity,
};

use super::{column_numbers, columns_read, unless_empty};
use crate::system::{Bytes, Char, List, Name, NodeTree, Reading};

system_relation! {
    /// A key's constraint has its index's id, and that of a constraint trigger the trigger's.
    PgConstraint "pg_constraint" oid 2606 from constraints, by oid conrelid contypid;
    oid: Oid, conname: Name, connamespace: Oid, contype: Char, condeferrable: bool, condeferred: bool,
    conenforced: bool, convalidated: bool, conrelid: Oid, contypid: Oid, conindid: Oid, conparentid: Oid,
    confrelid: Oid, confupdtype: Char, confdeltype: Char, confmatchtype: Char, conislocal: bool, coninhcount: i16,
    connoinherit: bool, conperiod: bool, conkey: Option<Vec<i16>>, confkey: Option<Vec<i16>>,
    conpfeqop: Option<Vec<Oid>>, conppeqop: Option<Vec<Oid>>, conffeqop: Option<Vec<Oid>>,
    confdelsetcols: Option<Vec<i16>>, conexclop: Option<Vec<Oid>>, conbin: Option<NodeTree>,
}

fn constraints(reading: &Reading) -> Vec<PgConstraint> {
    let all = reading.objects().into_iter().flat_map(|object| reading.catalog.constraints_in(object));
    all.map(|it| constraint(&it, reading.is_read("conkey"))).collect()
}

/// The positions of the columns that a constraint is on.
pub(super) fn constrained_columns(constraint: &NamedConstraint) -> Vec<usize> {
    match constraint.rule {
        Rule::NotNull(position) => position.into_iter().collect(),
        Rule::Check(sql) => columns_read(sql, constraint.subject.columns()),
        Rule::Key(index, _) => index.keys.iter().filter_map(|key| key.column()).collect(),
        Rule::ForeignKey(key) => key.columns.clone(),
        Rule::Trigger(_) => Vec::new(),
    }
}

fn constraint(it: &NamedConstraint, has_columns: bool) -> PgConstraint {
    let of_domain = matches!(it.subject, Object::Type(_));
    let common = |kind| PgConstraint {
        oid: it.oid,
        conname: Name(it.name.to_string()),
        connamespace: it.subject.home().unwrap_or_default(),
        contype: Char(kind),
        condeferrable: it.deferral.is_deferrable(),
        condeferred: it.deferral == Deferral::InitiallyDeferred,
        conenforced: it.validity != Validity::NotEnforced,
        convalidated: it.validity == Validity::Valid,
        conrelid: if of_domain { Oid(0) } else { it.subject.oid() },
        contypid: if of_domain { it.subject.oid() } else { Oid(0) },
        confupdtype: Char(b' '),
        confdeltype: Char(b' '),
        confmatchtype: Char(b' '),
        conislocal: true,
        connoinherit: !matches!(kind, b'n' | b'c'),
        conkey: has_columns.then(|| column_numbers(constrained_columns(it))).and_then(unless_empty),
        ..Default::default()
    };
    match it.rule {
        Rule::NotNull(_) => common(b'n'),
        Rule::Check(sql) => PgConstraint { conbin: Some(NodeTree(sql.into())), ..common(b'c') },
        Rule::Key(index, kind) => PgConstraint {
            conindid: index.oid,
            ..common(if kind == Constraint::PrimaryKey { b'p' } else { b'u' })
        },
        Rule::Trigger(_) => common(b't'),
        Rule::ForeignKey(key) => PgConstraint {
            conindid: key.referenced_index,
            confrelid: key.referenced_table,
            confupdtype: action_code(key.on_update),
            confdeltype: action_code(key.on_delete),
            confmatchtype: Char(if key.match_full { b'f' } else { b's' }),
            confkey: Some(column_numbers(key.referenced_columns.iter().copied())),
            confdelsetcols: unless_empty(column_numbers(key.set_on_delete.iter().copied())),
            ..common(b'f')
        },
    }
}

fn action_code(action: ReferentialAction) -> Char {
    Char(match action {
        ReferentialAction::NoAction => b'a',
        ReferentialAction::Restrict => b'r',
        ReferentialAction::Cascade => b'c',
        ReferentialAction::SetNull => b'n',
        ReferentialAction::SetDefault => b'd',
    })
}

system_relation! {
    /// Foreign keys have no triggers here.
    PgTrigger "pg_trigger" oid 2620 from triggers, by oid tgrelid;
    oid: Oid, tgrelid: Oid, tgparentid: Oid, tgname: Name, tgfoid: Oid, tgtype: i16, tgenabled: Char,
    tgisinternal: bool, tgconstrrelid: Oid, tgconstrindid: Oid, tgconstraint: Oid, tgdeferrable: bool,
    tginitdeferred: bool, tgnargs: i16, tgattr: List<i16>, tgargs: Bytes, tgqual: Option<NodeTree>,
    tgoldtable: Option<Name>, tgnewtable: Option<Name>,
}

fn triggers(reading: &Reading) -> Vec<PgTrigger> {
    let tables = reading.objects().into_iter();
    tables
        .flat_map(|table| table.triggers().iter().map(|it| PgTrigger { tgrelid: table.oid(), ..trigger(it) }))
        .collect()
}

fn trigger(it: &Trigger) -> PgTrigger {
    let timing = match it.timing {
        TriggerTiming::After => 0,
        TriggerTiming::Before => 2,
        TriggerTiming::InsteadOf => 64,
    };
    let events = it.events.iter().map(|event| match event {
        TriggerEvent::Insert => 4,
        TriggerEvent::Delete => 8,
        TriggerEvent::Update => 16,
        TriggerEvent::Truncate => 32,
    });
    PgTrigger {
        oid: it.oid,
        tgname: Name(it.name.clone()),
        tgfoid: it.function,
        tgtype: events.fold(timing | i16::from(it.for_each_row), |bits, event| bits | event),
        tgenabled: Char(match it.fires {
            Firing::OnOrigin => b'O',
            Firing::OnReplica => b'R',
            Firing::Always => b'A',
            Firing::Never => b'D',
        }),
        tgconstrrelid: it.referenced_table.unwrap_or_default(),
        tgconstraint: it.deferral.map_or(Oid(0), |_| it.oid),
        tgdeferrable: it.deferral.is_some_and(Deferral::is_deferrable),
        tginitdeferred: it.deferral == Some(Deferral::InitiallyDeferred),
        tgnargs: it.arguments.len() as i16,
        tgattr: List(column_numbers(it.columns.iter().copied())),
        tgargs: Bytes(it.arguments.iter().flat_map(|argument| argument.bytes().chain([0])).collect()),
        tgqual: it.condition.clone().map(NodeTree),
        tgoldtable: it.old_table.clone().map(Name),
        tgnewtable: it.new_table.clone().map(Name),
        ..Default::default()
    }
}
