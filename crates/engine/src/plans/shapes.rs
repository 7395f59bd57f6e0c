//! Finds a statement's plan by its shape: its text, with the literals taken out.
//!
//! The binder turns into parameters the literals whose values cannot change the statement's meaning. Every
//! other literal must be what it was when the plan was made.

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_binder::Parameters;
use stampede_syntax::ast::{Statement, TransactionControl};
use stampede_syntax::{LiteralValue, Shape};
use stampede_types::{Codec, Type};
use stampede_vector::Datum;

use super::recent::{self, Recent};
use super::{Compiled, Runnable};
use crate::context::{Analyzed, Context};

#[derive(Default)]
pub(crate) struct Shapes {
    /// That of the text last looked at.
    shape: Shape,
    entries: Recent<Entry>,
}

enum Entry {
    Plan { compiled: Arc<Compiled>, slots: Vec<Slot> },
    Control(TransactionControl),
}

/// What became of one literal.
enum Slot {
    /// The binder can visit a literal more than once, as it does the left side of BETWEEN.
    Parameters(Vec<usize>),
    Integer(i64),
    Text(String),
}

/// A bound statement, what became of its literals, and its parameters' values.
type Lifted = (Analyzed, Vec<Slot>, Vec<Datum>);

pub(crate) enum Found {
    Plan(Runnable),
    Control(TransactionControl),
}

impl Shapes {
    /// Locks the tables of the plan that it finds.
    pub fn find(&mut self, context: &Context, sql: &str) -> Result<Option<Found>> {
        if !self.scan(sql) {
            return Ok(None);
        }
        Ok(match self.entries.get(self.shape.key()) {
            Some(Entry::Control(control)) => Some(Found::Control(control.clone())),
            Some(Entry::Plan { compiled, slots }) => {
                match read_values(context, &self.shape, slots, &compiled.parameter_types) {
                    Some(values) if compiled.claim(context, &values)? => {
                        Some(Found::Plan(Runnable { compiled: compiled.clone(), values }))
                    }
                    _ => None,
                }
            }
            None => None,
        })
    }

    /// Plans `statement`, which is all of `sql`, and keeps the plan if it can serve again.
    pub fn plan(&mut self, context: &Context, sql: &str, statement: &Statement) -> Result<Runnable> {
        let has_shape = self.scan(sql);
        let lifted = if has_shape { self.lift_literals(context, statement)? } else { None };
        let (analyzed, slots, values) = match lifted {
            Some(lifted) => lifted,
            None => (context.analyze(statement, Parameters::None)?, self.fixed_slots(), Vec::new()),
        };
        let may_keep = has_shape && !analyzed.bound.depends_on_time;
        let compiled = Compiled::new(context, analyzed, &values)?;
        if may_keep && compiled.is_reusable() {
            self.entries.insert(self.shape.key(), Entry::Plan { compiled: compiled.clone(), slots });
        }
        Ok(Runnable { compiled, values })
    }

    /// Keeps `control`, which is all of `sql`, so that it need not be parsed again.
    pub fn remember(&mut self, sql: &str, control: &TransactionControl) {
        if self.scan(sql) && self.shape.literals().len() == 0 {
            self.entries.insert(self.shape.key(), Entry::Control(control.clone()));
        }
    }

    /// Takes the shape of `sql`, if it is a statement that can be cached.
    pub fn scan(&mut self, sql: &str) -> bool {
        recent::admits(sql.as_bytes()) && self.shape.scan(sql)
    }

    /// `None` if the statement must be bound as it is written, be it only to give the right error.
    fn lift_literals(&self, context: &Context, statement: &Statement) -> Result<Option<Lifted>> {
        let analyzed = match context.analyze(statement, Parameters::FromLiterals) {
            Err(error) if is_about_the_text(&error) => return Ok(None),
            analyzed => analyzed?,
        };
        let offsets: Vec<u32> = self.shape.literals().map(|literal| literal.offset).collect();
        let mut slots = self.fixed_slots();
        for (parameter, offset) in analyzed.bound.literal_offsets.iter().enumerate() {
            let Ok(position) = offsets.binary_search(offset) else { return Ok(None) };
            match &mut slots[position] {
                Slot::Parameters(parameters) => parameters.push(parameter),
                fixed => *fixed = Slot::Parameters(vec![parameter]),
            }
        }
        let values = read_values(context, &self.shape, &slots, &analyzed.bound.plan.parameters);
        Ok(values.map(|values| (analyzed, slots, values)))
    }

    fn fixed_slots(&self) -> Vec<Slot> {
        let slots = self.shape.literals().map(|literal| match literal.value {
            LiteralValue::Int4(value) => Slot::Integer(value.into()),
            LiteralValue::Int8(value) => Slot::Integer(value),
            LiteralValue::Numeric(text) | LiteralValue::String(text) => Slot::Text(text.into()),
        });
        slots.collect()
    }
}

/// As against a cancel or a failure to lock, which a second attempt would hide.
fn is_about_the_text(error: &Error) -> bool {
    matches!(&error.code.as_str()[..2], "0A" | "22" | "42")
}

/// The parameters' values, unless a literal is not what its slot needs.
fn read_values(context: &Context, shape: &Shape, slots: &[Slot], types: &[Type]) -> Option<Vec<Datum>> {
    use LiteralValue::{Int4, Int8, Numeric, String};

    let mut values = vec![Datum::NULL; types.len()];
    for (literal, slot) in shape.literals().zip(slots) {
        match (slot, literal.value) {
            (Slot::Parameters(parameters), value) => {
                for &parameter in parameters {
                    values[parameter] = match value {
                        Int4(value) => Datum::from_fixed(value),
                        Int8(value) => Datum::from_fixed(value),
                        Numeric(text) | String(text) => {
                            Codec::new(types[parameter]).parse_datum(text, &context.formats).ok()?
                        }
                    };
                }
            }
            (Slot::Integer(fixed), Int4(value)) if *fixed == i64::from(value) => {}
            (Slot::Integer(fixed), Int8(value)) if *fixed == value => {}
            (Slot::Text(fixed), Numeric(text) | String(text)) if fixed == text => {}
            _ => return None,
        }
    }
    Some(values)
}
