//! Objects as SQL text, and their comments.

use stampede_base::definition::{Definition, FunctionPart, Style};
use stampede_base::{Oid, Result};
use stampede_types::{Record, Type};

use crate::declare::*;
use crate::{Call, Host};

pub(super) fn declare(registry: &mut Registry) {
    let state = row_of(&[("last_value", Type::INT8), ("is_called", Type::BOOL)]);
    scalars! { registry, VOLATILE.parallel_restricted();
        "pg_get_sequence_data" (REGCLASS) -> state = writes(sequence_state);
        "pg_sequence_last_value" (REGCLASS) -> INT8 = rows(last_value);
    }
    use Definition::*;
    use FunctionPart::{Arguments, Body, Identity, Whole};
    scalars! { registry, STABLE.parallel_restricted();
        "pg_get_indexdef" (OID) -> TEXT = rows(|call, oid| define(call, Index { column: 0 }, oid, None));
        "pg_get_indexdef" (OID, INT4, BOOL) -> TEXT =
            rows(|call, oid, column, is_pretty| define(call, Index { column }, oid, is_pretty));
        "pg_get_constraintdef" (OID) -> TEXT = rows(constraint);
        "pg_get_constraintdef" (OID, BOOL) -> TEXT = rows(constraint);
        "pg_get_triggerdef" (OID) -> TEXT = rows(trigger);
        "pg_get_triggerdef" (OID, BOOL) -> TEXT = rows(trigger);
        "pg_get_ruledef" (OID) -> TEXT = rows(rule);
        "pg_get_ruledef" (OID, BOOL) -> TEXT = rows(rule);
        "pg_get_viewdef" (OID) -> TEXT = rows(view);
        "pg_get_viewdef" (OID, BOOL) -> TEXT = rows(view);
        "pg_get_viewdef" (OID, INT4) -> TEXT = rows(wrapped_view);
        "pg_get_viewdef" (TEXT) -> TEXT = rows(view_named);
        "pg_get_viewdef" (TEXT, BOOL) -> TEXT = rows(view_named);
        "pg_get_expr" (NODE_TREE, OID) -> TEXT = rows(expression);
        "pg_get_expr" (NODE_TREE, OID, BOOL) -> TEXT = rows(expression);
        "pg_get_functiondef" (OID) -> TEXT = rows(|call, oid| function(call, oid, Whole));
        "pg_get_function_arguments" (OID) -> TEXT = rows(|call, oid| function(call, oid, Arguments));
        "pg_get_function_identity_arguments" (OID) -> TEXT = rows(|call, oid| function(call, oid, Identity));
        "pg_get_function_result" (OID) -> TEXT = rows(|call, oid| function(call, oid, FunctionPart::Result));
        "pg_get_function_sqlbody" (OID) -> TEXT = rows(|call, oid| function(call, oid, Body));
        "pg_get_function_arg_default" (OID, INT4) -> TEXT =
            rows(|call, oid, number| function(call, oid, FunctionPart::Default(number)));
        "pg_get_partkeydef" | "pg_get_partition_constraintdef" | "pg_get_statisticsobjdef"
            | "pg_get_statisticsobjdef_columns" (OID) -> TEXT = rows(|_: Oid| None::<String>);
        "pg_get_statisticsobjdef_expressions" (OID) -> TEXT_ARRAY = rows(|_: Oid| None::<String>);
        "obj_description" (OID) -> TEXT = rows(|host: &dyn Host, oid| host.comment(oid, None, 0));
        "obj_description" | "shobj_description" (OID, NAME) -> TEXT =
            rows(|host: &dyn Host, oid, catalog: &str| host.comment(oid, Some(catalog), 0));
        "col_description" (OID, INT4) -> TEXT =
            rows(|host: &dyn Host, table, column| host.comment(table, Some("pg_class"), column));
    }
}

fn style(is_pretty: Option<bool>) -> Style {
    Style { is_pretty: is_pretty == Some(true), line_chars: 0 }
}

fn define(call: &Call, what: Definition, oid: Oid, is_pretty: Option<bool>) -> Result<Option<String>> {
    call.host.definition(what, oid, style(is_pretty))
}

fn constraint(call: &Call, oid: Oid, is_pretty: Option<bool>) -> Result<Option<String>> {
    define(call, Definition::Constraint, oid, is_pretty)
}

fn trigger(call: &Call, oid: Oid, is_pretty: Option<bool>) -> Result<Option<String>> {
    define(call, Definition::Trigger, oid, is_pretty)
}

fn rule(call: &Call, oid: Oid, is_pretty: Option<bool>) -> Result<Option<String>> {
    define(call, Definition::Rule, oid, is_pretty)
}

fn view(call: &Call, oid: Oid, is_pretty: Option<bool>) -> Result<Option<String>> {
    define(call, Definition::View, oid, is_pretty)
}

fn view_named(call: &Call, name: &str, is_pretty: Option<bool>) -> Result<Option<String>> {
    view(call, Oid(super::objects::look_up(call, Type::REGCLASS, name)?), is_pretty)
}

/// A negative width is no limit.
fn wrapped_view(call: &Call, oid: Oid, width: i32) -> Result<Option<String>> {
    let style = Style { is_pretty: true, line_chars: width.try_into().unwrap_or(usize::MAX) };
    call.host.definition(Definition::View, oid, style)
}

fn function(call: &Call, oid: Oid, part: FunctionPart) -> Result<Option<String>> {
    define(call, Definition::Function(part), oid, None)
}

fn expression(call: &Call, stored: &str, _table: Oid, is_pretty: Option<bool>) -> Result<String> {
    call.host.expression_text(stored, style(is_pretty))
}

fn sequence_state(host: &dyn Host, sequence: Oid, out: &mut Vec<u8>) -> Result<()> {
    let (last, is_called) =
        host.sequence_state(sequence)?.map(|it| (it.0.to_le_bytes(), [u8::from(it.1)])).unzip();
    let fields =
        [(Type::INT8, last.as_ref().map(|it| &it[..])), (Type::BOOL, is_called.as_ref().map(|it| &it[..]))];
    Record::write(fields.into_iter(), out)
}

fn last_value(host: &dyn Host, sequence: Oid) -> Result<Option<i64>> {
    Ok(host.sequence_state(sequence)?.and_then(|(last, is_called)| is_called.then_some(last)))
}
