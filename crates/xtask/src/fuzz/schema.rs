//! Random tables, with their rows and indexes. The first column of each is `id`, which is unique.

use super::generator::{Column, Generator, Relation, Scope};
use super::types::INT;

/// The largest spills at the least `work_mem`, and takes several batches.
const TABLE_ROWS: [usize; 5] = [2, 8, 20, 60, 2500];
/// Room for the rows that writes add.
const GROWTH_ROWS: usize = 4;

impl Generator {
    /// The statements that make the database.
    pub fn schema(&mut self) -> Vec<String> {
        let mut statements = Vec::new();
        for (number, max_rows) in TABLE_ROWS.into_iter().enumerate() {
            let rows = self.rng.usize(max_rows / 3..=max_rows);
            let table = self.table(format!("t{number}"), rows, &mut statements);
            for _ in 0..self.rng.usize(..5) {
                statements.push(self.index(&table));
            }
            if !self.one_in(4) {
                statements.push(format!("ANALYZE {}", table.sql));
            }
            self.tables.push(table);
        }
        statements
    }

    fn table(&mut self, name: String, rows: usize, statements: &mut Vec<String>) -> Relation {
        let mut columns = vec![Column { name: "id".into(), ty: INT }];
        let mut definitions =
            vec![format!("id int {}", self.pick(&["PRIMARY KEY", "PRIMARY KEY", "UNIQUE"]))];
        let mut values = vec!["n".to_owned()];
        for column in ["a", "b", "c", "d", "e", "f"] {
            let ty = if column < "c" { INT } else { self.any_type() };
            let is_nullable = !self.one_in(6);
            let constraint = if is_nullable { "" } else { " NOT NULL" };
            definitions.push(format!("{column} {}{constraint}", self.pick(ty.names)));
            let (step, period) = (self.pick(&[1, 1, 7, 13]), self.pick(&[3, 5, 11, 50, 997]));
            let value = if self.one_in(if rows > 100 { 4 } else { 1 }) {
                let choices: Vec<_> =
                    (0..period.min(12)).map(|_| format!("'{}'", self.pick(ty.values))).collect();
                format!(
                    "(ARRAY[{}]::{}[])[1 + n * {step} % {}]",
                    choices.join(", "),
                    ty.names[0],
                    choices.len()
                )
            } else {
                ty.from_number.replace('#', &format!("(n * {step} % {period})"))
            };
            let gap = self.rng.usize(2..9);
            values.push(if is_nullable {
                format!("CASE WHEN n % {gap} > 0 THEN {value} END")
            } else {
                value
            });
            columns.push(Column { name: column.into(), ty });
        }
        statements.push(format!("CREATE TABLE {name} ({})", definitions.join(", ")));
        statements.push(format!(
            "INSERT INTO {name} SELECT {} FROM generate_series(1, {rows}) n",
            values.join(", ")
        ));
        Relation { sql: name, columns, max_rows: rows + GROWTH_ROWS }
    }

    pub fn index(&mut self, table: &Relation) -> String {
        let (name, column) = (&table.sql, self.pick(&table.columns));
        if self.one_in(5) {
            return format!("CREATE INDEX ON {name} USING hash ({})", column.name);
        }
        let keys = self.some(3, |this| this.pick(&table.columns).name + this.direction()).join(", ");
        let scope = Scope { columns: vec![column.clone()], ..Scope::default() };
        match self.rng.u32(..8) {
            0 => format!("CREATE INDEX ON {name} ({keys}) INCLUDE ({})", column.name),
            1 => format!("CREATE INDEX ON {name} ({keys}) WHERE {}", self.restriction(&column, &scope)),
            2 => format!("CREATE INDEX ON {name} (({} + 1), {keys})", self.pick(&["a", "b"])),
            3 => format!("CREATE UNIQUE INDEX ON {name} ({keys}, id)"),
            _ => format!("CREATE INDEX ON {name} ({keys})"),
        }
    }
}
