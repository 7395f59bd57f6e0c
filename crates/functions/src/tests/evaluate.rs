//! Just enough of a binder and an evaluator to run `expression [FROM set_function(…) x]`.

use stampede_base::Result;
use stampede_syntax::ast::{Expr, ExprKind, Literal};
use stampede_types::{Codec, Collation, Record, TimeZone, Type};
use stampede_vector::{Layout, Vector};

use crate::cast::{self, Cast, Context};
use crate::{
    Body, Call, Detached, Function, Host, Resolved, common_type, resolve_function, resolve_operator,
};

#[derive(Clone)]
pub(super) struct Column {
    pub(super) ty: Type,
    pub(super) values: Vector,
}

pub(super) fn new_york() -> Detached {
    let mut host = Detached::default();
    host.formats.time_zone = TimeZone::from_setting("America/New_York").unwrap();
    host
}

/// The type and the values, or the error.
pub(super) fn answer(query: &str, host: &dyn Host) -> String {
    let column = match run(query, host) {
        Ok(column) if column.values.is_empty() => return "no rows".into(),
        Ok(column) => column,
        Err(error) => return format!("{} {}", error.code.as_str(), error.message),
    };
    let print = |value| Codec::new(column.ty).to_text(value, host.formats()).unwrap().replace('\n', "\\n");
    let values: Vec<_> = column.values.iter().map(|value| value.map_or("NULL".into(), print)).collect();
    format!("{}: {}", column.ty.plain_name(), values.join(" | "))
}

pub(super) fn run(query: &str, host: &dyn Host) -> Result<Column> {
    let (expression, source) = match query.strip_suffix(" x").and_then(|query| query.rsplit_once(" FROM ")) {
        Some((expression, source)) => (expression, Some(run(source, host)?)),
        None => (query, None),
    };
    Evaluator { host, source }.evaluate(&stampede_syntax::parse_expression(expression)?)
}

struct Evaluator<'a> {
    host: &'a dyn Host,
    source: Option<Column>,
}

impl Evaluator<'_> {
    fn evaluate(&self, expr: &Expr) -> Result<Column> {
        let types = |columns: &[Column]| columns.iter().map(|column| column.ty).collect::<Vec<_>>();
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal),
            ExprKind::Column(_) => Ok(self.source.clone().unwrap()),
            ExprKind::Collate { operand, .. } => self.evaluate(operand),
            ExprKind::Cast { operand, to } => {
                let ty = Type::lookup(&to.name.name, &to.modifiers)?.unwrap();
                self.cast(self.evaluate(operand)?, Type { is_array: to.is_array, ..ty }, Context::Explicit)
            }
            ExprKind::Operator { name, left, right } => {
                let operands = self.all(left.as_deref().into_iter().chain([&**right]))?;
                self.apply(resolve_operator(&name.name, &types(&operands))?, operands, collation_of(right))
            }
            ExprKind::Call(call) => {
                let args = self.all(&call.args)?;
                let collation = call.args.first().map(collation_of).unwrap_or_default();
                self.apply(resolve_function(&call.name.name, &types(&args))?, args, collation)
            }
            ExprKind::Coalesce(branches) => {
                let branches = self.all(branches)?;
                self.cast(branches[0].clone(), common_type("COALESCE", &types(&branches))?, Context::Implicit)
            }
            ExprKind::Row(fields) => {
                let (fields, mut record) = (self.all(fields)?, Vec::new());
                Record::write(fields.iter().map(|field| (field.ty, field.values.get(0))), &mut record)?;
                Ok(Column { ty: Type::RECORD, values: Vector::repeat(Layout::Varying, Some(&record), 1) })
            }
            other => panic!("cases cannot use {other:?}"),
        }
    }

    fn all<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Column>> {
        exprs.into_iter().map(|expr| self.evaluate(expr)).collect()
    }

    fn literal(&self, literal: &Literal) -> Result<Column> {
        let (ty, text) = match literal {
            Literal::Null => {
                return Ok(Column { ty: Type::UNKNOWN, values: Vector::repeat(Layout::Varying, None, 1) });
            }
            Literal::Bool(value) => (Type::BOOL, value.to_string()),
            Literal::Integer(value) if i32::try_from(*value).is_ok() => (Type::INT4, value.to_string()),
            Literal::Integer(value) => (Type::INT8, value.to_string()),
            Literal::Numeric(text) => (Type::NUMERIC, text.clone()),
            Literal::String(text) | Literal::Bits(text) => (Type::UNKNOWN, text.clone()),
        };
        Ok(Column {
            ty,
            values: Codec::new(ty).parse_datum(&text, self.host.formats())?.to_vector(ty.layout()),
        })
    }

    fn cast(&self, column: Column, to: Type, context: Context) -> Result<Column> {
        match cast::find(column.ty, to, context) {
            Some(Cast::Relabel) => Ok(Column { ty: to, ..column }),
            Some(Cast::Convert(function)) => self.call(function, &[column], to, Collation::Default),
            None => {
                let (from, to) = (column.ty.plain_name(), to.plain_name());
                let message = format!("cannot cast type {from} to {to}");
                Err(stampede_base::Error::new(stampede_base::sqlstate::CANNOT_COERCE, message))
            }
        }
    }

    fn apply(&self, resolved: Resolved, args: Vec<Column>, collation: Collation) -> Result<Column> {
        let args =
            args.into_iter().zip(resolved.arguments).map(|(arg, ty)| self.cast(arg, ty, Context::Implicit));
        self.call(resolved.function, &args.collect::<Result<Vec<_>>>()?, resolved.result, collation)
    }

    fn call(
        &self,
        function: &Function,
        columns: &[Column],
        result: Type,
        collation: Collation,
    ) -> Result<Column> {
        let (args, types): (Vec<_>, Vec<_>) =
            columns.iter().map(|column| (&column.values, column.ty)).unzip();
        let rows = args.iter().map(|arg| arg.len()).find(|&rows| rows != 1).unwrap_or(1);
        let call = Call { args: &args, types: &types, result, collation, rows, host: self.host };
        let values = match function.body {
            Body::Set(_) => drain(function, &call)?,
            Body::Aggregate(_) => {
                aggregate(function, &Call { rows: self.source.as_ref().unwrap().values.len(), ..call })?
            }
            _ => function.call(&call)?,
        };
        assert_eq!(values.layout(), result.layout());
        Ok(Column { ty: result, values })
    }
}

fn collation_of(expr: &Expr) -> Collation {
    if matches!(expr.kind, ExprKind::Collate { .. }) { Collation::C } else { Collation::Default }
}

fn drain(function: &Function, call: &Call) -> Result<Vector> {
    let (mut stream, mut values) = (function.open(call, 0)?, Vector::new(call.result.layout()));
    while let Some(batch) = stream.next(3, call.host)? {
        values.extend_from_range(&batch, 0..batch.len());
    }
    Ok(values)
}

/// Runs the aggregate in one piece, and checks that two halves that are merged give the same.
fn aggregate(function: &Function, call: &Call) -> Result<Vector> {
    let over = |rows: std::ops::Range<usize>, is_grouped: bool| {
        let spread = |arg: &&Vector| {
            arg.take(&rows.clone().map(|row| row.min(arg.len() - 1) as u32).collect::<Vec<_>>())
        };
        let (args, mut states): (Vec<_>, _) =
            (call.args.iter().map(spread).collect(), function.accumulator(call.types)?);
        let args: Vec<_> = args.iter().collect();
        states.resize(2);
        if is_grouped {
            states.update(&args, &vec![1; rows.len()])
        } else {
            states.update_one(&args, rows.len(), 1)
        }
        .map(|()| states)
    };
    let mut results = [(); 2].map(|()| Vector::new(call.result.layout()));
    over(0..call.rows, false)?.finish(1..2, &mut results[0])?;
    let mut merged = over(0..call.rows / 2, true)?;
    merged.merge(&*over(call.rows / 2..call.rows, true)?, &[1, 0], &[1, 1])?;
    merged.finish(1..2, &mut results[1])?;
    let [whole, halves] = results;
    // Floats round differently when they are added in another order.
    assert!(
        whole == halves || call.result == Type::FLOAT8,
        "{function:?} gives another result after a merge"
    );
    Ok(whole)
}
