//! What the generator remembers, and its dice.
//!
//! Every relation carries a bound on its rows, and every scope a budget, so that no statement runs for long.

use fastrand::Rng;

use super::text::optional;
use super::types::{TYPES, Type};

#[derive(Clone)]
pub struct Generator {
    pub rng: Rng,
    /// Draws the values of constants, so that a statement can be made again with others.
    pub constants: Rng,
    /// The tables, the views, and then the WITH queries of the statement in hand.
    pub tables: Vec<Relation>,
    pub names_made: usize,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub ty: Type,
}

#[derive(Clone)]
pub struct Relation {
    pub sql: String,
    pub columns: Vec<Column>,
    pub max_rows: usize,
}

/// What an expression may use.
#[derive(Clone, Default)]
pub struct Scope {
    pub columns: Vec<Column>,
    /// Those of the queries around it.
    pub outer_columns: Vec<Column>,
    /// The rows that a subquery may go through.
    pub budget_rows: usize,
    /// The levels of subqueries that may yet be nested.
    pub depth: usize,
}

impl Scope {
    /// The scope of the expressions over `from`, in a query that stands in this scope.
    pub fn over(&self, from: &Relation) -> Self {
        Self {
            columns: from.columns.clone(),
            outer_columns: [&self.columns[..], &self.outer_columns[..]].concat(),
            budget_rows: self.budget_rows / from.max_rows.max(1),
            depth: self.depth.saturating_sub(1),
        }
    }
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            constants: Rng::with_seed(!seed),
            tables: Vec::new(),
            names_made: 0,
        }
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Between one and `max` of what `make` makes.
    pub fn some<T>(&mut self, max: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.usize(1..=max)).map(|_| make(self)).collect()
    }

    pub fn any_type(&mut self) -> Type {
        self.pick(&TYPES)
    }

    /// `part` in one case of `odds`, and else nothing.
    pub fn maybe(&mut self, odds: u32, part: impl FnOnce(&mut Self) -> String) -> String {
        if self.one_in(odds) { optional(&part(self)) } else { String::new() }
    }

    pub fn new_name(&mut self, prefix: &str) -> String {
        self.names_made += 1;
        format!("{prefix}{}", self.names_made)
    }

    pub fn direction(&mut self) -> &'static str {
        self.pick(&["", "", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS LAST"])
    }
}

pub fn names(columns: &[Column]) -> Vec<String> {
    columns.iter().map(|column| column.name.clone()).collect()
}
