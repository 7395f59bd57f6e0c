//! Random FROM clauses.

use super::forms::SETS;
use super::generator::{Column, Generator, Relation, Scope, names};
use super::text::optional;
use super::types::INT;

const JOINS: [&str; 7] = ["JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"];

impl Generator {
    /// Up to `max_items` items, joined, for a query that stands in `scope`.
    pub fn joined_items(&mut self, scope: &Scope, max_items: usize) -> Relation {
        let items = self.rng.usize(1..=max_items);
        self.join_tree(scope, items)
    }

    fn join_tree(&mut self, scope: &Scope, items: usize) -> Relation {
        if items == 1 {
            return self.item(scope);
        }
        let right_items = if self.one_in(3) { self.rng.usize(1..items) } else { 1 };
        let left = self.join_tree(scope, items - right_items);
        let join = self.pick(&JOINS);
        if items == 2 && self.one_in(8) {
            return self.join_using(scope, left, join);
        } else if self.one_in(6) {
            return self.join_by_id(left, join);
        }
        let is_lateral =
            right_items == 1 && !join.starts_with(['R', 'F']) && scope.depth > 0 && self.one_in(5);
        let beside = scope.over(&left);
        let right = if right_items == 1 && !join.starts_with(['R', 'F']) && self.one_in(10) {
            self.function(&beside)
        } else if is_lateral {
            let item = self.derived_table(&beside);
            Relation { sql: format!("LATERAL {}", item.sql), ..item }
        } else {
            self.join_tree(&Scope { budget_rows: beside.budget_rows, ..scope.clone() }, right_items)
        };
        let columns = [&left.columns[..], &right.columns[..]].concat();
        let mut joined = Relation { sql: String::new(), columns, max_rows: left.max_rows * right.max_rows };
        let link = self.link(&left.columns, &right.columns);
        let link = if self.one_in(12) { "true".to_owned() } else { link };
        let rest = match self.rng.u32(..6) {
            0 => format!(" AND {}", self.link(&left.columns, &right.columns)),
            1 if join != "FULL JOIN" => format!(" OR {}", self.link(&left.columns, &right.columns)),
            2 | 3 => format!(" AND {}", self.condition(&scope.over(&joined), 1)),
            _ => String::new(),
        };
        joined.sql = format!("({} {join} {} ON {link}{})", left.sql, right.sql, optional(&rest));
        joined
    }

    /// Joins by the first column of each side, which is an integer, and names the columns anew.
    fn join_using(&mut self, scope: &Scope, left: Relation, join: &str) -> Relation {
        let right = self.item(&Scope { budget_rows: scope.over(&left).budget_rows, ..scope.clone() });
        let [first, second] = [&left, &right].map(|side| {
            let alias = self.new_name("r");
            format!("(SELECT {} FROM {}) {alias} (key)", names(&side.columns).join(", "), side.sql)
        });
        let types: Vec<_> = left.columns.iter().chain(&right.columns[1..]).map(|column| column.ty).collect();
        let sql = format!("({first} {join} {second} USING (key))");
        self.with_column_aliases(&Relation::of_query(sql, &types, left.max_rows * right.max_rows))
    }

    fn function(&mut self, beside: &Scope) -> Relation {
        let (form, types, max_rows) = self.pick(&SETS);
        let call = self.one_of(&[form], INT, beside, 1);
        self.with_column_aliases(&Relation::of_query(call, types, max_rows))
    }

    fn with_column_aliases(&mut self, relation: &Relation) -> Relation {
        let item = self.aliased(relation);
        Relation { sql: format!("{} ({})", item.sql, names(&relation.columns).join(", ")), ..item }
    }

    /// Joins a table of any size, which adds at most its own rows.
    fn join_by_id(&mut self, left: Relation, join: &str) -> Relation {
        let table = self.pick(&self.tables.clone());
        let (right, has_id) = (self.aliased(&table), table.columns[0].name == "id");
        let Some(key) = self
            .rng
            .choice(left.columns.iter().filter(|column| column.ty == INT && has_id).collect::<Vec<_>>())
        else {
            return left;
        };
        Relation {
            sql: format!("({} {join} {} ON {} = {})", left.sql, right.sql, key.name, right.columns[0].name),
            max_rows: left.max_rows + if join.starts_with(['R', 'F']) { right.max_rows } else { 0 },
            columns: [left.columns, right.columns].concat(),
        }
    }

    fn item(&mut self, scope: &Scope) -> Relation {
        if scope.depth > 0 && self.one_in(4) {
            return self.derived_table(&Scope { depth: scope.depth - 1, ..scope.clone() });
        }
        let fitting: Vec<_> =
            self.tables.iter().filter(|table| table.max_rows <= scope.budget_rows).collect();
        let table = match self.rng.choice(fitting).cloned() {
            Some(table) if !self.one_in(20) => table,
            _ => {
                let types = [INT, self.any_type()];
                let rows = self.some(3, |this| format!("({})", this.list(&types, &Scope::default(), 0)));
                let sql =
                    format!("(SELECT column1 AS c0, column2 AS c1 FROM (VALUES {}) v)", rows.join(", "));
                Relation::of_query(sql, &types, rows.len())
            }
        };
        self.aliased(&table)
    }

    fn derived_table(&mut self, scope: &Scope) -> Relation {
        let types = [vec![INT], self.some(3, Self::any_type)].concat();
        let query = self.query(&types, scope);
        self.aliased(&Relation { sql: format!("({})", query.sql), ..query })
    }

    pub fn aliased(&mut self, relation: &Relation) -> Relation {
        let alias = self.new_name("r");
        let qualified = |column: &Column| Column { name: format!("{alias}.{}", column.name), ty: column.ty };
        let columns = relation.columns.iter().map(qualified).collect();
        Relation { sql: format!("{} {alias}", relation.sql), columns, max_rows: relation.max_rows }
    }
}
