//! The system relations that are declared in text: the views, and the catalogs of what doesn't exist here.

use std::sync::Arc;

use stampede_base::{Error, Oid, Result};
use stampede_catalog::{
    Column, Function, FunctionParameter, Language, Object, PG_CATALOG_SCHEMA, References, Table, View,
};
use stampede_syntax::ast::{
    CreateFunction, DeclaredType, ExprKind, ParameterMode, Query, QueryBody, Statement, Target,
};
use stampede_types::{Polymorphic, Type, Volatility};

use super::INFORMATION_SCHEMA;
use crate::schema::FIRST_ROLE;

/// A paragraph for each: its id, its name, and the name and type of each column.
const EMPTY: &str = include_str!("empty.txt");

/// Each view has the option `oid`, names relations in full, and casts each output, which gives the column its type.
const VIEWS: [(Oid, &str); 5] = [
    (PG_CATALOG_SCHEMA, include_str!("views/pg_catalog.sql")),
    (PG_CATALOG_SCHEMA, include_str!("views/statistics.sql")),
    (INFORMATION_SCHEMA, include_str!("views/information_objects.sql")),
    (INFORMATION_SCHEMA, include_str!("views/information_constraints.sql")),
    (INFORMATION_SCHEMA, include_str!("views/information_privileges.sql")),
];

const FUNCTIONS: &str = include_str!("views/functions.sql");

pub(super) fn objects() -> Result<Vec<Object>> {
    let mut objects = EMPTY.split("\n\n").map(empty_table).collect::<Result<Vec<_>>>()?;
    let mut references = References::default();
    for parsed in stampede_syntax::parse(FUNCTIONS)?.statements {
        let Statement::CreateFunction(create) = parsed.statement else { return Err(malformed(FUNCTIONS)) };
        let function = function(&create).ok_or_else(|| malformed(&create.name.name))?;
        references.functions.push(([create.name.qualifiers, vec![create.name.name]].concat(), function.oid));
        objects.push(Object::Function(Arc::new(function)));
    }
    for (schema, sql) in VIEWS {
        for parsed in stampede_syntax::parse(sql)?.statements {
            let Statement::CreateView(create) = parsed.statement else { return Err(malformed(sql)) };
            let oid =
                create.options.first().and_then(|option| option.value.as_ref()?.to_string().parse().ok());
            let columns = first_targets(&create.query).iter().map(column_of).collect::<Option<_>>();
            let (oid, columns) = oid.zip(columns).ok_or_else(|| malformed(&create.name.name))?;
            objects.push(Object::View(Arc::new(View {
                oid: Oid(oid),
                schema,
                name: create.name.name,
                owner: FIRST_ROLE,
                is_temporary: false,
                columns,
                sql: create.sql,
                references: references.clone(),
                options: Default::default(),
                triggers: Vec::new(),
            })));
        }
    }
    Ok(objects)
}

fn function(create: &CreateFunction) -> Option<Function> {
    let type_of = |declared: &DeclaredType| {
        let DeclaredType::Named(name) = declared else { return None };
        let polymorphic = Polymorphic::all().find(|it| it.name() == name.name.name).map(Polymorphic::to_type);
        polymorphic.or_else(|| stampede_binder::resolve_type(name).ok())
    };
    let parameters = create.parameters.iter().map(|it| {
        let (name, is_output) = (it.name.clone().unwrap_or_default(), it.mode == ParameterMode::Out);
        Some(FunctionParameter { name, ty: type_of(&it.ty)?, is_input: !is_output, is_output, default: None })
    });
    let (name, parameters): (_, Vec<_>) = (&create.name.name, parameters.collect::<Option<_>>()?);
    Some(Function {
        oid: Oid(create.options.cost? as u32),
        schema: if create.name.schema() == Some("pg_catalog") {
            PG_CATALOG_SCHEMA
        } else {
            INFORMATION_SCHEMA
        },
        signature: Function::signature_of(name, parameters.iter().filter(|it| it.is_input).map(|it| it.ty)),
        owner: FIRST_ROLE,
        parameters,
        result: type_of(create.result.as_ref()?)?,
        returns_set: create.returns_set,
        rows: if create.returns_set { 3.0 } else { 0.0 },
        volatility: Volatility::Stable,
        ..Function::new(name, Language::Sql, create.source.as_ref()?)
    })
}

fn empty_table(paragraph: &str) -> Result<Object> {
    let words: Vec<_> = paragraph.split_ascii_whitespace().collect();
    let [oid, name, columns @ ..] = &words[..] else { return Err(malformed(paragraph)) };
    let column = |word: &&str| {
        let (name, ty) = word.split_once(':')?;
        Some(Column::new(name, Type::lookup(ty, &[]).ok()??))
    };
    let (oid, columns) =
        oid.parse().ok().zip(columns.iter().map(column).collect()).ok_or_else(|| malformed(name))?;
    Ok(Object::Table(Arc::new(Table {
        columns,
        ..Table::new(Oid(oid), PG_CATALOG_SCHEMA, *name, FIRST_ROLE)
    })))
}

fn first_targets(query: &Query) -> &[Target] {
    match &query.body {
        QueryBody::Select(select) => &select.targets,
        QueryBody::SetOperation { left, .. } => first_targets(left),
        QueryBody::Values(_) => &[],
    }
}

fn column_of(target: &Target) -> Option<Column> {
    let ExprKind::Cast { to, .. } = &target.expr.kind else { return None };
    let ty = Type::lookup(&to.name.name, &to.modifiers).ok()??;
    let name = target.alias.clone().or_else(|| stampede_binder::column_name(&target.expr))?;
    Some(Column::new(name, if to.is_array { ty.array() } else { ty }))
}

fn malformed(what: &str) -> Error {
    Error::internal(format!("malformed system relation: {what}"))
}
