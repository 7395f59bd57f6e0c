//! Random statements: queries, and the writes between them.

use super::generator::{Column, Generator, Relation, Scope};
use super::text::optional;
use super::types::INT;

const BUDGET_ROWS: usize = 20_000;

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
    pub fn statement(&mut self) -> Statement {
        let scope =
            Scope { budget_rows: BUDGET_ROWS, depth: self.pick(&[0, 1, 1, 2, 2, 3]), ..Scope::default() };
        if self.one_in(8) { Statement::write(self.write(&scope)) } else { self.read(&scope) }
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
        Statement { text, writes: false, is_ordered }
    }

    fn common_table(&mut self, scope: &Scope) -> String {
        let types = [vec![INT], self.some(3, Self::any_type)].concat();
        let query = self.query(&types, &Scope { budget_rows: 300, ..scope.clone() });
        let body = if self.one_in(4) {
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

    fn write(&mut self, scope: &Scope) -> String {
        let table = self.pick(&self.tables.clone());
        let target = self.aliased(&table);
        let inner = scope.over(&target);
        let column = self.pick(&table.columns[1..]);
        let assignment = format!("{} = {}", column.name, self.expr(column.ty, &inner, 2));
        let (name, into, condition) = (&table.sql, &target.sql, self.condition(&inner, 2));
        let source = self.joined_items(&inner, 1);
        let link = self.link(&target.columns, &source.columns);
        let (id, target_id) = (self.rng.usize(..table.max_rows), &target.columns[0].name);
        let values: Vec<_> = table.columns[1..].iter().map(|column| self.constant(column.ty)).collect();
        let row = format!("VALUES ({id}, {})", values.join(", "));
        let action = match self.rng.u32(..10) {
            0 => return self.index(&table),
            1 => format!("DELETE FROM {into} WHERE {condition} AND {target_id} % 4 = {}", id % 4),
            2 => format!("DELETE FROM {into} USING {} WHERE {link} AND {target_id} % 4 = 0", source.sql),
            3 => format!("UPDATE {into} SET {assignment} FROM {} WHERE {link}", source.sql),
            4 => format!(
                "INSERT INTO {name} AS {} {row} ON CONFLICT (id) DO UPDATE SET {assignment}",
                &into[name.len() + 1..]
            ),
            5 => format!(
                "MERGE INTO {into} USING (SELECT {id} AS id) s ON s.id = {target_id} \
                WHEN MATCHED THEN UPDATE SET {assignment} WHEN NOT MATCHED THEN INSERT {row}"
            ),
            6 => return format!("BEGIN; UPDATE {into} SET {assignment} WHERE {condition}; ROLLBACK"),
            _ => format!("UPDATE {into} SET {assignment} WHERE {condition}"),
        };
        action + &optional(&format!(" RETURNING {}", shown(&target.columns)))
    }
}

fn shown(columns: &[Column]) -> String {
    columns.iter().map(|column| column.ty.shown.replace('#', &column.name)).collect::<Vec<_>>().join(", ")
}
