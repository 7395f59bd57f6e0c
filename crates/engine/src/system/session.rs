//! The reading session's own settings, prepared statements and cursors.

use stampede_base::Result;
use stampede_types::Type;

use super::Timestamp;
use crate::context::Context;
use crate::settings::{Domain, Source};

system_relation! {
    PgSettings "pg_settings" oid 12104 reader read_settings;
    name: &'static str,
    setting: Option<String>,
    unit: Option<&'static str>,
    category: &'static str,
    short_desc: &'static str,
    extra_desc: Option<String>,
    context: &'static str,
    vartype: &'static str,
    source: &'static str,
    min_val: Option<String>,
    max_val: Option<String>,
    enumvals: Option<Vec<&'static str>>,
    boot_val: &'static str,
    reset_val: Option<String>,
    sourcefile: Option<String>,
    sourceline: Option<i32>,
    pending_restart: bool,
}

fn read_settings(context: &Context) -> Result<Vec<PgSettings>> {
    let (visible, scope) = (context.session.visible_settings(), context.session.scope());
    let rows = visible.map(|declared| {
        let (value, source) = scope.settings().value_and_source(declared.name).unzip();
        let (min_val, max_val) = declared.domain.bounds().unzip();
        PgSettings {
            name: declared.name,
            setting: scope.modes().show(declared.name).or(value).map(Into::into),
            unit: declared.domain.unit().map(|unit| unit.name),
            category: declared.category,
            short_desc: declared.description,
            extra_desc: declared.default_rule.map(|rule| format!("The default is {rule}.")),
            context: declared.access.name(),
            vartype: declared.domain.kind_name(),
            source: source.unwrap_or(Source::Default).name(),
            min_val,
            max_val,
            enumvals: if let Domain::Choice(choices) = declared.domain { Some(choices.into()) } else { None },
            boot_val: declared.default_value(),
            pending_restart: scope.settings().awaiting_restart.contains(&declared.name),
            reset_val: scope.initial().value_and_source(declared.name).map(|(value, _)| value.into()),
            ..Default::default()
        }
    });
    Ok(rows.collect())
}

system_relation! {
    PgPreparedStatements "pg_prepared_statements" oid 12095 reader read_prepared_statements;
    name: String,
    statement: String,
    prepare_time: Timestamp,
    parameter_types: Vec<Type>,
    result_types: Option<Vec<Type>>,
    from_sql: bool,
    generic_plans: i64,
    custom_plans: i64,
}

fn read_prepared_statements(context: &Context) -> Result<Vec<PgPreparedStatements>> {
    let rows = context.session.prepared.all().into_iter().map(|(name, named)| {
        let (generic_plans, custom_plans) = named.prepared.plan_counts();
        PgPreparedStatements {
            name,
            statement: named.prepared.sql.clone(),
            prepare_time: Timestamp(named.prepared_at),
            parameter_types: named.prepared.parameter_types.clone(),
            result_types: named
                .prepared
                .columns
                .as_ref()
                .map(|all| all.iter().map(|column| column.ty).collect()),
            from_sql: named.is_from_sql,
            generic_plans,
            custom_plans,
        }
    });
    Ok(rows.collect())
}

system_relation! {
    PgCursors "pg_cursors" oid 12077 reader read_cursors;
    name: String,
    statement: String,
    is_holdable: bool,
    is_binary: bool,
    is_scrollable: bool,
    creation_time: Timestamp,
}

fn read_cursors(context: &Context) -> Result<Vec<PgCursors>> {
    let rows = context.session.listed_portals().into_iter().map(|portal| PgCursors {
        name: portal.name.clone(),
        statement: portal.sql.clone(),
        is_holdable: portal.is_holdable,
        is_binary: portal.is_binary,
        is_scrollable: portal.is_scrollable,
        creation_time: Timestamp(portal.created_at),
    });
    Ok(rows.collect())
}
