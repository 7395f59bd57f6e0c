//! Loops.

use std::ops::ControlFlow::{self, Break, Continue};

use stampede_base::sqlstate::{
    ARRAY_SUBSCRIPT_ERROR, DATATYPE_MISMATCH, INVALID_PARAMETER_VALUE, NULL_VALUE_NOT_ALLOWED,
};
use stampede_base::{Error, Result, backend, stack};
use stampede_syntax::ast::program::{Depth, Fragment, FragmentId, Rounds, Source, Step, Target};
use stampede_syntax::ast::{FetchDirection, Statement};
use stampede_types::{Array, Type};
use stampede_vector::Vector;

use crate::frame::{Flow, Frame};
use crate::result::require_columns;
use crate::slot::Slot;
use crate::value::Value;

/// How many rows a loop reads ahead of its body: at first, in case it ends early, and after that.
const FIRST_FETCH_ROWS: usize = 10;
const LATER_FETCH_ROWS: usize = 256;

/// Prepares the next round, or says that there is none.
type Advance<'f, 'a> = dyn FnMut(&mut Frame<'a>) -> Result<bool> + 'f;

impl<'a> Frame<'a> {
    pub fn repeat(&mut self, depth: Depth, rounds: &Rounds, body: &[Step]) -> Result<Flow> {
        stack::check_depth()?;
        let mut name_before = None;
        let mut advance: Box<Advance<'_, 'a>> = match rounds {
            Rounds::Forever => Box::new(|_| Ok(true)),
            Rounds::While(condition) => Box::new(|frame| frame.holds(*condition)),
            &Rounds::Integers { variable, from, to, by, is_reverse } => {
                let mut numbers = self.integers(from, to, by, is_reverse)?;
                self.slots[variable] = Slot::null(Type::INT4);
                Box::new(move |frame| {
                    let (Some(number), Slot::Scalar(value)) = (numbers.next(), &mut frame.slots[variable])
                    else {
                        return Ok(false);
                    };
                    value.set_word(number.into());
                    Ok(true)
                })
            }
            Rounds::Rows { targets, source } => self.rows(targets, source)?,
            Rounds::Elements { targets, array, slice } => self.elements(targets, *array, *slice)?,
            Rounds::Cursor { record, opening } => {
                name_before = Some((opening.cursor, self.slots[opening.cursor].clone()));
                self.open_cursor(opening)?;
                self.slots[*record] = Slot::null(Type::RECORD);
                let into = [Target { variable: *record, field: None }];
                Box::new(move |frame| {
                    Ok(frame.fetch(opening.cursor, FetchDirection::Forward(1), None, &into)? > 0)
                })
            }
        };
        let (mut has_run, mut flow) = (false, Flow::Next);
        while advance(self)? {
            has_run = true;
            if let Break(ending) = self.round(depth, body)? {
                flow = ending;
                break;
            }
        }
        if let Some((cursor, name)) = name_before {
            self.engine.close_cursor(self.cursor_name(cursor)?)?;
            self.slots[cursor] = name;
        }
        if !matches!(rounds, Rounds::Forever | Rounds::While(_)) {
            self.set_found(has_run);
        }
        Ok(flow)
    }

    fn round(&mut self, depth: Depth, body: &[Step]) -> Result<ControlFlow<Flow>> {
        backend::check_interrupts()?;
        Ok(match self.steps(body)? {
            Flow::Next => Continue(()),
            Flow::Continue(to) if to == depth => Continue(()),
            Flow::Exit(to) if to == depth => Break(Flow::Next),
            flow => Break(flow),
        })
    }

    fn integers(
        &mut self,
        from: FragmentId,
        to: FragmentId,
        by: Option<FragmentId>,
        is_reverse: bool,
    ) -> Result<impl Iterator<Item = i32> + use<>> {
        let mut number = |id, what: &str| {
            let null = || Error::new(NULL_VALUE_NOT_ALLOWED, format!("{what} of FOR loop cannot be null"));
            self.evaluate_as(id, Type::INT4)?.datum().fixed::<i32>().ok_or_else(null)
        };
        let (first, last) = (number(from, "lower bound")?, number(to, "upper bound")?);
        let step = by.map_or(Ok(1), |by| number(by, "BY value"))?;
        if step <= 0 {
            return Err(Error::new(
                INVALID_PARAMETER_VALUE,
                "BY value of FOR loop must be greater than zero",
            ));
        }
        let step = if is_reverse { -step } else { step };
        let numbers = std::iter::successors(Some(first), move |number| number.checked_add(step));
        Ok(numbers.take_while(move |&number| if is_reverse { number >= last } else { number <= last }))
    }

    fn rows<'f>(&mut self, targets: &'f [Target], source: &Source) -> Result<Box<Advance<'f, 'a>>> {
        let mut rows = self.open(source)?;
        let columns = require_columns(&rows)?;
        let may_commit = |it: &Fragment| {
            matches!(it.statement, Statement::Transaction(_) | Statement::Call(_) | Statement::Do { .. })
        };
        if self.definition.program.fragments.iter().any(may_commit) {
            rows.fetch = self.engine.hold(rows.fetch)?;
        }
        let Some(mut batch) = (rows.fetch)(FIRST_FETCH_ROWS)? else {
            self.assign_row(targets, &columns, Vec::new())?;
            return Ok(Box::new(|_| Ok(false)));
        };
        let mut row = 0;
        Ok(Box::new(move |frame| {
            if row == batch.rows {
                let Some(next) = (rows.fetch)(LATER_FETCH_ROWS)? else { return Ok(false) };
                (batch, row) = (next, 0);
            }
            row += 1;
            frame.assign_from(targets, &columns, &batch, row - 1).map(|()| true)
        }))
    }

    fn elements<'f>(
        &mut self,
        targets: &'f [Target],
        array: FragmentId,
        slice: usize,
    ) -> Result<Box<Advance<'f, 'a>>> {
        let array = self.evaluate(array)?;
        let Some(bytes) = array.bytes() else {
            return Err(Error::new(NULL_VALUE_NOT_ALLOWED, "FOREACH expression must not be null"));
        };
        if !array.ty.is_array {
            let message =
                format!("FOREACH expression must yield an array, not type {}", array.ty.plain_name());
            return Err(Error::new(DATATYPE_MISMATCH, message));
        }
        let (elements, ty) = match slice {
            0 => (Array::read(bytes).to_vector(), array.ty.element().without_modifier()),
            _ => (slices_of(bytes, array.ty, slice)?, array.ty),
        };
        if let [Target { variable, field: None }] = targets
            && self.slots[*variable].ty().is_array != (slice > 0)
        {
            let message = if slice > 0 {
                "FOREACH ... SLICE loop variable must be of an array type"
            } else {
                "FOREACH loop variable must not be of an array type"
            };
            return Err(Error::new(DATATYPE_MISMATCH, message));
        }
        let mut positions = 0..elements.len();
        Ok(Box::new(move |frame| {
            let Some(position) = positions.next() else { return Ok(false) };
            let element = Value::new(ty, elements.get(position));
            match targets {
                [target] => frame.assign(target.variable, target.field.as_deref(), element),
                _ if ty.is_record() => {
                    frame.assign_row(targets, &[].into(), element.fields().unwrap_or_default())
                }
                _ => {
                    Err(Error::new(DATATYPE_MISMATCH, "cannot assign non-composite value to a row variable"))
                }
            }
            .map(|()| true)
        }))
    }
}

/// The parts of an array that have its last `count` dimensions.
fn slices_of(bytes: &[u8], ty: Type, count: usize) -> Result<Vector> {
    let (array, mut slices) = (Array::read(bytes), Vector::new(ty.layout()));
    let dimensions = array.dimensions();
    let Some(first) = dimensions.len().checked_sub(count) else {
        let message = format!("slice dimension ({count}) is out of the valid range 0..{}", dimensions.len());
        return Err(Error::new(ARRAY_SUBSCRIPT_ERROR, message));
    };
    let size = dimensions[first..].iter().map(|dimension| dimension.len as usize).product::<usize>();
    for elements in array.iter().collect::<Vec<_>>().chunks(size.max(1)) {
        let mut slice = Vec::new();
        Array::write(ty.element(), Some(&dimensions[first..]), elements.iter().copied(), &mut slice)?;
        slices.push(Some(&slice));
    }
    Ok(slices)
}
