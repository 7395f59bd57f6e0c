//! Random writes to tables and views, and the commands that store a table anew.

use super::generator::{Column, Generator, Relation, Scope};
use super::schema::TABLE_ROWS;
use super::statement::shown;
use super::text::optional;
use super::types::INT;

/// An id that is moved goes past all the others.
const ID_STEP: usize = 3000;
const UPKEEP: [&str; 6] = [
    "VACUUM FULL #",
    "REINDEX TABLE #",
    "ANALYZE #",
    "CREATE INDEX IF NOT EXISTS #_order ON # (b, id); CLUSTER # USING #_order",
    "ALTER TABLE # ADD z int DEFAULT 3; UPDATE # SET z = id WHERE id % 2 = 0; ALTER TABLE # DROP z",
    "BEGIN; TRUNCATE # CASCADE; ROLLBACK",
];

impl Generator {
    pub fn write(&mut self, scope: &Scope) -> String {
        let stored = self.pick(&self.tables.clone()[..TABLE_ROWS.len()]);
        match self.rng.u32(..20) {
            0 => self.index(&stored),
            1 => self.pick(&UPKEEP).replace('#', &stored.sql),
            2 => format!("BEGIN; {}; ROLLBACK", self.change(scope).0),
            3 | 4 => {
                let [first, undone, last] = [(); 3].map(|()| optional(&self.change(scope).0));
                format!("BEGIN; {first}; SAVEPOINT s; {undone}; ROLLBACK TO s; {last}; COMMIT")
            }
            5 | 6 => {
                let (change, returned) = self.change(scope);
                format!(
                    "WITH w AS ({change} RETURNING {returned}) SELECT *, (SELECT sum(a) FROM {}) FROM w",
                    stored.sql
                )
            }
            _ => {
                let (change, returned) = self.change(scope);
                change + &optional(&format!(" RETURNING {returned}"))
            }
        }
    }

    /// A statement, and what it may return.
    fn change(&mut self, scope: &Scope) -> (String, String) {
        let table = self.pick(&self.tables.clone());
        let target = self.aliased(&table);
        let inner = scope.over(&target);
        let settable = &table.columns[1..table.columns.len() - 1];
        let column = self.pick(settable);
        let assignment = format!("{} = {}", column.name, self.expr(column.ty, &inner, 2));
        let (into, condition) = (&target.sql, self.condition(&inner, 2));
        let insert = format!("INSERT INTO {}", into.replace(' ', " AS "));
        let source = self.joined_items(&inner, 1);
        let link = self.link(&target.columns, &source.columns);
        let (id, target_id) = (self.rng.usize(..table.max_rows), &target.columns[0].name);
        let values = settable.iter().map(|column| self.constant(column.ty)).collect::<Vec<_>>().join(", ");
        let ids = format!("generate_series({id}, {id} + 1) s (id)");
        let change = match self.rng.u32(..12) {
            0 => format!("DELETE FROM {into} WHERE {condition} AND {target_id} % 4 = {}", id % 4),
            1 => format!("DELETE FROM {into} USING {} WHERE {link} AND {target_id} % 4 = 0", source.sql),
            2 => format!("UPDATE {into} SET {assignment} FROM {} WHERE {link}", source.sql),
            3 => format!("{insert} VALUES ({id}, {values}) ON CONFLICT (id) DO UPDATE SET {assignment}"),
            4 => {
                let action = format!("(id) DO UPDATE SET {0} = excluded.{0} WHERE {condition}", column.name);
                format!(
                    "{insert} SELECT id, {values} FROM {ids} ON CONFLICT {}",
                    self.pick(&[&*action, "DO NOTHING"])
                )
            }
            5 | 6 => {
                let deletion = self.maybe(2, |_| format!(" WHEN MATCHED AND {condition} THEN DELETE"));
                let rest = self.maybe(2, |_| {
                    format!(" WHEN NOT MATCHED BY SOURCE AND {condition} THEN UPDATE SET {assignment}")
                });
                format!(
                    "MERGE INTO {into} USING {ids} ON s.id = {target_id}{deletion} WHEN MATCHED THEN UPDATE SET {assignment} \
                     WHEN NOT MATCHED THEN INSERT VALUES (s.id, {values}){rest}"
                )
            }
            7 => format!(
                "UPDATE {into} SET id = id + {ID_STEP} WHERE id < {ID_STEP} AND id % 4 = 1 AND {condition}"
            ),
            8 => {
                let Relation { sql, columns, .. } = self.query(&[INT, INT], &inner);
                let order = self.order_by(super::generator::names(&columns));
                format!(
                    "UPDATE {into} SET (a, b) = (SELECT * FROM ({sql}) q {order} LIMIT 1) WHERE {condition}"
                )
            }
            _ => format!("UPDATE {into} SET {assignment} WHERE {condition}"),
        };
        let versions = ["old", "new"]
            .map(|version| Column { name: format!("{version}.{}", column.name), ty: column.ty });
        (change, shown(&[&target.columns[..], &versions].concat()))
    }
}
