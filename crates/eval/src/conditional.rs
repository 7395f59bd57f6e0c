//! Three-valued logic, and the expressions that choose among values.

use std::cmp::Ordering;
use std::sync::Arc;

use stampede_base::{Result, stack};
use stampede_functions::Call;
use stampede_plan::Routine;
use stampede_types::{Type, comparator, compare_under};
use stampede_vector::Vector;

use crate::step::{Rows, Step, at, broadcast, run};

/// Whether each row is `wanted`, and not NULL.
pub(crate) fn is(condition: &Vector, wanted: bool) -> Vector {
    let mut flags: Vec<u8> =
        condition.fixed::<u8>().iter().map(|&flag| u8::from((flag != 0) == wanted)).collect();
    condition.nulls.rows().for_each(|row| flags[row] = 0);
    Vector::from_vec(flags)
}

pub(crate) fn not(condition: &Vector) -> Vector {
    Vector { nulls: condition.nulls.clone(), ..is(condition, false) }
}

pub(crate) fn is_null(values: &Vector) -> Vector {
    let mut flags = vec![0_u8; values.len()];
    values.nulls.rows().for_each(|row| flags[row] = 1);
    Vector::from_vec(flags)
}

/// Keeps the rows whose flag is `wanted`. The loop has no branch, as flags are often unpredictable.
pub(crate) fn retain(rows: &mut Vec<u32>, flags: &[u8], wanted: bool) {
    if let [flag] = flags {
        return rows.truncate(if (*flag != 0) == wanted { rows.len() } else { 0 });
    }
    let mut kept = 0;
    for (position, &flag) in flags.iter().enumerate() {
        rows[kept] = rows[position];
        kept += usize::from((flag != 0) == wanted);
    }
    rows.truncate(kept);
}

pub(crate) fn logic(conditions: &[Step], stops_at: bool, rows: Rows<'_>) -> Result<Vector> {
    if rows.count() == 1 {
        return logic_of_one_row(conditions, stops_at, rows);
    }
    let mut open: Vec<u32> = (0..rows.count() as u32).collect();
    let mut unknown = Vec::new();
    for condition in conditions {
        let values = broadcast(condition.evaluate_part(rows, &open)?, open.len());
        unknown.extend(values.nulls.rows().map(|position| open[position] as usize));
        retain(&mut open, is(&values, stops_at).fixed(), false);
        if open.is_empty() {
            break;
        }
    }
    let mut flags = vec![u8::from(stops_at); rows.count()];
    open.iter().for_each(|&row| flags[row as usize] = u8::from(!stops_at));
    let nulls = unknown.into_iter().filter(|&row| flags[row] != u8::from(stops_at)).collect();
    Ok(Vector { nulls, ..Vector::from_vec(flags) })
}

/// Short statements and PL/pgSQL come here, and need no lists of rows.
fn logic_of_one_row(conditions: &[Step], stops_at: bool, row: Rows<'_>) -> Result<Vector> {
    stack::check_depth()?;
    let mut result = Vector::from_vec(vec![u8::from(!stops_at)]);
    for condition in conditions {
        match condition.lend(row, &mut None)?.get(0) {
            None => result.nulls.insert(0),
            Some(flag) if (flag != [0]) == stops_at => return Ok(Vector::from_vec(vec![u8::from(stops_at)])),
            Some(_) => {}
        }
    }
    Ok(result)
}

pub(crate) fn case(step: &Step, rows: Rows<'_>) -> Result<Arc<Vector>> {
    let mut result = Pieces::new(step.ty, rows.count());
    let mut open: Vec<u32> = (0..rows.count() as u32).collect();
    for branch in step.args.chunks(2) {
        let (taken, value) = match branch {
            [condition, value] => {
                let holds = is(&*condition.evaluate_part(rows, &open)?, true);
                let mut taken = open.clone();
                retain(&mut taken, holds.fixed(), true);
                retain(&mut open, holds.fixed(), false);
                (taken, value)
            }
            otherwise => (std::mem::take(&mut open), &otherwise[0]),
        };
        if taken.len() == rows.count() {
            return value.evaluate_part(rows, &taken);
        } else if !taken.is_empty() {
            result.place(&taken, &*value.evaluate_part(rows, &taken)?);
        }
        if open.is_empty() {
            break;
        }
    }
    Ok(result.finish())
}

pub(crate) fn coalesce(step: &Step, rows: Rows<'_>) -> Result<Arc<Vector>> {
    let mut result = Pieces::new(step.ty, rows.count());
    let mut open: Vec<u32> = (0..rows.count() as u32).collect();
    for candidate in &step.args {
        let values = candidate.evaluate_part(rows, &open)?;
        if open.len() == rows.count() && !values.nulls.any() {
            return Ok(values);
        }
        result.place(&open, &values);
        retain(&mut open, is_null(&values).fixed(), true);
        if open.is_empty() {
            break;
        }
    }
    Ok(result.finish())
}

/// A result that is put together from the values of several branches.
struct Pieces {
    values: Vector,
    /// For each row, the position of its value in `values`.
    sources: Vec<u32>,
}

impl Pieces {
    fn new(ty: Type, rows: usize) -> Self {
        Self { values: Vector::new(ty.layout()), sources: vec![0; rows] }
    }

    fn place(&mut self, rows: &[u32], values: &Vector) {
        let (first, stride) = (self.values.len() as u32, u32::from(values.len() > 1));
        (0..).zip(rows).for_each(|(position, &row)| self.sources[row as usize] = first + position * stride);
        self.values.extend_from_range(values, 0..values.len());
    }

    fn finish(self) -> Arc<Vector> {
        Arc::new(self.values.take(&self.sources))
    }
}

pub(crate) fn is_distinct(equals: Routine, call: Call<'_>) -> Result<Vector> {
    let equal = run(equals, call)?;
    let mut flags: Vec<u8> = equal.fixed::<u8>().iter().map(|&flag| u8::from(flag == 0)).collect();
    for row in equal.nulls.rows() {
        flags[row] = u8::from(at(call.args[0], row).is_some() || at(call.args[1], row).is_some());
    }
    Ok(Vector::from_vec(flags))
}

pub(crate) fn null_if(equals: Routine, call: Call<'_>) -> Result<Vector> {
    let equal = is(&run(equals, Call { result: Type::BOOL, ..call })?, true);
    let mut result = Vector::with_capacity(call.args[0].layout(), call.rows);
    for (row, &flag) in equal.fixed::<u8>().iter().enumerate() {
        result.push(at(call.args[0], row).filter(|_| flag == 0));
    }
    Ok(result)
}

pub(crate) fn extreme(better: Ordering, call: Call<'_>) -> Vector {
    let by_bytes = comparator(call.result);
    let compare = |left, right| match call.collation.linguistic() {
        Some(_) => compare_under(call.result, call.collation, left, right),
        None => by_bytes(left, right),
    };
    let mut result = Vector::with_capacity(call.result.layout(), call.rows);
    for row in 0..call.rows {
        let values = call.args.iter().filter_map(|arg| at(arg, row));
        result.push(values.reduce(|best, value| if compare(value, best) == better { value } else { best }));
    }
    result
}
