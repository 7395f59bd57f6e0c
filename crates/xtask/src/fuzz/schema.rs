//! Random tables, with their rows, indexes, foreign keys and triggers, and views of them. The first column of each
//! is `id`, which is unique, and the last is generated.

use super::forms::DEFINITIONS;
use super::generator::{Column, Generator, Relation, Scope};
use super::types::{INT, MONEY};

/// The largest spills at the least `work_mem`, and takes several batches.
pub const TABLE_ROWS: [usize; 5] = [2, 8, 20, 60, 2500];
/// Room for the rows that writes add.
const GROWTH_ROWS: usize = 4;
const VIEW_OPTIONS: [&str; 4] = ["", "", " WITH (security_barrier)", " WITH (check_option = cascaded)"];
const KEY_ACTIONS: [&str; 4] = ["CASCADE", "CASCADE", "SET NULL", "NO ACTION"];
/// The table's name goes after `ON`.
const TRIGGERS: [&str; 5] = [
    "BEFORE INSERT OR UPDATE OR DELETE ON # FOR EACH ROW",
    "AFTER INSERT OR UPDATE OR DELETE ON # FOR EACH ROW",
    "AFTER UPDATE OF a, c ON # FOR EACH ROW WHEN (old.a IS DISTINCT FROM new.a)",
    "AFTER UPDATE ON # REFERENCING NEW TABLE changed",
    "AFTER DELETE ON # REFERENCING OLD TABLE changed",
];

impl Generator {
    /// The statements that make the database.
    pub fn schema(&mut self) -> Vec<String> {
        let mut statements = DEFINITIONS.map(String::from).to_vec();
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
        for number in 2..TABLE_ROWS.len() {
            if self.one_in(3) {
                let (parent, action) = (self.rng.usize(1..number), self.pick(&KEY_ACTIONS));
                statements
                    .push(format!("UPDATE t{number} SET a = 1 WHERE a NOT IN (SELECT id FROM t{parent})"));
                statements.push(format!(
                    "ALTER TABLE t{number} ADD FOREIGN KEY (a) REFERENCES t{parent} (id) ON DELETE {action} ON UPDATE {action}"
                ));
            } else if self.rng.bool() {
                let trigger = self.pick(&TRIGGERS).replace('#', &format!("t{number}"));
                statements.push(format!("CREATE TRIGGER react {trigger} EXECUTE FUNCTION react()"));
            }
        }
        statements.extend([self.view(), self.view()]);
        statements
    }

    fn view(&mut self) -> String {
        let (base, name) = (self.pick(&self.tables.clone()), format!("t{}", self.tables.len()));
        let scope = Scope { columns: base.columns.clone(), ..Scope::default() };
        let (options, condition) = (self.pick(&VIEW_OPTIONS), self.condition(&scope, 0));
        let text = format!(
            "CREATE VIEW {name}{options} AS SELECT * FROM {} WHERE id % 3 > 0 OR {condition}",
            base.sql
        );
        self.tables.push(Relation { sql: name, ..base });
        text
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
        let (value, kind) = (
            self.pick(&["id % 5", "coalesce(nullif(id % 3, 0), 7)", "2"]),
            self.pick(&["STORED", "VIRTUAL"]),
        );
        definitions.push(format!("g bigint GENERATED ALWAYS AS ({value}) {kind}"));
        columns.push(Column { name: "g".into(), ty: INT });
        statements.push(format!("CREATE TABLE {name} ({})", definitions.join(", ")));
        statements.push(format!(
            "INSERT INTO {name} SELECT {} FROM generate_series(1, {rows}) n",
            values.join(", ")
        ));
        Relation { sql: name, columns, max_rows: rows + GROWTH_ROWS }
    }

    pub fn index(&mut self, table: &Relation) -> String {
        let stored = &table.columns[..table.columns.len() - 1];
        let (name, column) = (&table.sql, self.pick(stored));
        if self.one_in(5) && column.ty != MONEY {
            return format!("CREATE INDEX ON {name} USING hash ({})", column.name);
        }
        let keys = self.some(3, |this| this.pick(stored).name + this.direction()).join(", ");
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
