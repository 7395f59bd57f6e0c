//! Random statements: queries, and the writes between them.

use fastrand::Rng;

use super::generator::{Column, Generator, Relation, Scope};
use super::text::or_else;
use super::types::{INT, MONEY};

const BUDGET_ROWS: usize = 20_000;

// Other ways to run the query `#`. `\;` keeps psql from sending the parts one by one, so they are one transaction.
const SCROLLED: &str =
    r"DECLARE c SCROLL CURSOR FOR #\; FETCH 2 c\; FETCH LAST c\; FETCH BACKWARD ALL c\; CLOSE c";
const PREPARED: &str = r"DEALLOCATE ALL\; PREPARE p (int) AS #\; EXECUTE p (1)\; EXECUTE p (2)";
/// The view is made again from what `pg_get_viewdef` prints.
const VIEWED: &str = r"CREATE VIEW v AS #\; DO $$ BEGIN EXECUTE 'CREATE OR REPLACE VIEW v AS ' || pg_get_viewdef('v'); END $$\; TABLE v\; DROP VIEW v";

#[derive(Clone)]
pub struct Statement {
    /// With the marks of [`super::text`].
    pub text: String,
    pub writes: bool,
    pub is_ordered: bool,
}

impl Statement {
    pub fn write(text: String) -> Self {
        Self { text, writes: true, is_ordered: false }
    }
}

impl Generator {
    /// A write, or a query that may come again with other constants, for a plan that is kept to get wrong.
    pub fn statements(&mut self) -> Vec<Statement> {
        let scope =
            Scope { budget_rows: BUDGET_ROWS, depth: self.pick(&[0, 0, 1, 1, 2, 2, 3]), ..Scope::default() };
        if self.one_in(5) {
            // A block goes as one message, so that its answer is its first error. It is then left failed.
            let text = self.write(&scope);
            let texts = if text.starts_with("BEGIN") {
                vec![text.replace(';', r"\;"), "ROLLBACK".into()]
            } else {
                vec![text]
            };
            return texts.into_iter().map(Statement::write).collect();
        }
        let repeats = if scope.depth < 2 && self.one_in(6) { 3 } else { 0 };
        let again = |constants| Self { constants: Rng::with_seed(constants), ..self.clone() }.read(&scope);
        let earlier: Vec<_> = (0..repeats).map(again).collect();
        earlier.into_iter().chain([self.read(&scope)]).collect()
    }

    fn read(&mut self, scope: &Scope) -> Statement {
        let table_count = self.tables.len();
        let with = if self.one_in(5) { self.common_table(scope) } else { String::new() };
        let types = self.some(4, Self::any_type);
        let query = self.query(&types, scope);
        self.tables.truncate(table_count);
        let is_ordered = self.one_in(3);
        let keys = query.columns.iter().map(|column| format!("q.{}", column.name)).collect();
        let order = if is_ordered { format!(" {}", self.order_by(keys)) } else { String::new() };
        let text = format!("{with}SELECT {} FROM ({}) q{order}", shown(&query.columns), query.sql);
        let text = match self.rng.u32(..16) {
            0 if is_ordered => or_else(&SCROLLED.replace('#', &text), &text),
            1 => or_else(&PREPARED.replace('#', &text.replace("(1)", "($1)")), &text),
            // PostgreSQL cannot read back all that it prints for a column that a join has merged.
            2 if !text.contains(" USING ") => or_else(&VIEWED.replace('#', &text), &text),
            _ => text,
        };
        Statement { text, writes: false, is_ordered }
    }

    fn common_table(&mut self, scope: &Scope) -> String {
        let types = [vec![INT], self.some(3, Self::any_type)].concat();
        let query = self.query(&types, &Scope { budget_rows: 300, ..scope.clone() });
        let body = if self.one_in(4) && !types.contains(&MONEY) {
            let rest: String = (1..types.len()).map(|at| format!(", c{at}")).collect();
            let start = format!("SELECT c0::bigint{rest} FROM ({}) q", query.sql);
            format!("({start} UNION SELECT c0 / 2{rest} FROM w)")
        } else {
            format!("{}({})", self.pick(&["", "MATERIALIZED ", "NOT MATERIALIZED "]), query.sql)
        };
        // Thrice, so that it is likely to be read more than once.
        self.tables.extend(vec![Relation { sql: "w".into(), ..query }; 3]);
        format!("WITH RECURSIVE w AS {body} ")
    }
}

pub fn shown(columns: &[Column]) -> String {
    let show =
        |(at, column): (usize, &Column)| format!("{} AS s{at}", column.ty.shown.replace('#', &column.name));
    columns.iter().enumerate().map(show).collect::<Vec<_>>().join(", ")
}
