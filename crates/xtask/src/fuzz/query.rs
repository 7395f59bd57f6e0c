//! Random queries, whose columns are `c0`, `c1` and so on.
//!
//! Whatever depends on an order (LIMIT, DISTINCT ON, a ROWS frame) is ordered by every column, so that rows tie
//! only if they are alike.

use super::generator::{Column, Generator, Relation, Scope, names};
use super::text::{optional, or_else};
use super::types::{INT, NUMERIC, Type};

const SET_OPERATIONS: [&str; 7] =
    ["UNION", "UNION ALL", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"];
const BOUNDS: [&str; 8] = [
    "LIMIT #",
    "LIMIT #",
    "LIMIT #",
    "LIMIT # OFFSET 2",
    "OFFSET #",
    "LIMIT ALL",
    "FETCH FIRST # ROWS WITH TIES",
    "",
];
const FRAME_STARTS: [&str; 4] = ["UNBOUNDED PRECEDING", "2 PRECEDING", "1 PRECEDING", "CURRENT ROW"];
const FRAME_ENDS: [&str; 4] = ["CURRENT ROW", "1 FOLLOWING", "3 FOLLOWING", "UNBOUNDED FOLLOWING"];
const EXCLUSIONS: [&str; 6] = ["", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"];
/// A frame may be aggregated anew for each row.
const MAX_WINDOW_ROWS: usize = 2600;
/// The form that applications page through. A unique key's lookup is in every order, but what is joined to it is not.
const PAGE_OF_ONE_ROW: u32 = 14;

impl Relation {
    pub fn of_query(sql: String, types: &[Type], max_rows: usize) -> Self {
        let columns =
            types.iter().enumerate().map(|(at, &ty)| Column { name: format!("c{at}"), ty }).collect();
        Self { sql, columns, max_rows }
    }
}

impl Generator {
    pub fn query(&mut self, types: &[Type], scope: &Scope) -> Relation {
        let form = self.rng.u32(..15);
        let mut query = match form {
            PAGE_OF_ONE_ROW => self.joined_to_one_row(types, scope),
            0 | 1 => self.set_operation(types, scope),
            2..=4 => self.grouped(types, scope),
            5 if scope.depth > 0 => self.windowed(types, scope),
            _ => self.select(types, scope),
        };
        if form == PAGE_OF_ONE_ROW || self.one_in(6) {
            let (order, limit) = (self.order_by(names(&query.columns)), self.pick(&[0, 1, 1, 3, 10, 1100]));
            let bounds = self.pick(&BOUNDS).replace('#', &limit.to_string());
            let limited = format!("SELECT * FROM ({}) q {order} {bounds}", query.sql);
            query.sql = or_else(&limited, &query.sql);
        }
        query
    }

    pub fn order_by(&mut self, mut keys: Vec<String>) -> String {
        self.rng.shuffle(&mut keys);
        let keys: Vec<_> = keys.into_iter().map(|key| key + self.direction()).collect();
        format!("ORDER BY {}", keys.join(", "))
    }

    pub fn scalar_subquery(&mut self, ty: Type, scope: &Scope) -> String {
        let (from, inner) = self.filtered_items(scope);
        match self.aggregate(ty, &inner).filter(|_| !self.one_in(3)) {
            Some(call) => format!("SELECT {call} {}", from.sql),
            None if ty.is_scalar() && self.one_in(4) => {
                format!("(ARRAY(SELECT {} {} ORDER BY 1))[2]", self.expr(ty, &inner, 1), from.sql)
            }
            None => {
                let (value, direction) = (self.expr(ty, &inner, 1), self.direction());
                format!("SELECT {value} {} ORDER BY 1{direction} LIMIT 1", from.sql)
            }
        }
    }

    /// `FROM … WHERE …`, and the scope of the expressions over it.
    fn filtered_items(&mut self, scope: &Scope) -> (Relation, Scope) {
        let from = self.joined_items(scope, [1, 2, 4][scope.depth.min(2)]);
        let inner = scope.over(&from);
        let mut conditions = Vec::new();
        if !scope.columns.is_empty() && !self.one_in(4) {
            conditions.push(or_else(&self.link(&from.columns, &scope.columns), "true"));
        }
        if !self.one_in(3) {
            conditions.push(self.condition(&inner, 2));
        }
        let keyword = if conditions.is_empty() { "" } else { " WHERE " };
        (Relation { sql: format!("FROM {}{keyword}{}", from.sql, conditions.join(" AND ")), ..from }, inner)
    }

    fn select(&mut self, types: &[Type], scope: &Scope) -> Relation {
        let (from, inner) = self.filtered_items(scope);
        let outputs = labelled(types.iter().map(|&ty| self.expr(ty, &inner, 2)));
        let mut query = Relation::of_query(String::new(), types, from.max_rows);
        query.sql = match self.rng.u32(..12) {
            0 | 1 => format!("SELECT {}{outputs} {}", optional("DISTINCT "), from.sql),
            2 => {
                let order = names(&query.columns).join(" DESC, ");
                format!("SELECT DISTINCT ON (c0) {outputs} {} ORDER BY {order}", from.sql)
            }
            3 if scope.budget_rows > 3 * from.max_rows => {
                query.max_rows *= 3;
                let (series, list) =
                    (self.one_of(&["generate_series(1, $i % 4)"], INT, &inner, 0), names(&query.columns));
                format!("SELECT {} FROM (SELECT {outputs}, {series} {}) q", list.join(", "), from.sql)
            }
            _ => format!("SELECT {outputs} {}", from.sql),
        };
        query
    }

    fn joined_to_one_row(&mut self, types: &[Type], scope: &Scope) -> Relation {
        let from = self.joined_items(scope, [2, 3, 4][scope.depth.min(2)]);
        let (inner, id) = (scope.over(&from), self.rng.u32(1..4));
        let keys: Vec<_> = from.columns.iter().filter(|column| column.name.ends_with(".id")).collect();
        let condition =
            if keys.is_empty() { "true".into() } else { format!("{} = {id}", self.pick(&keys).name) };
        let outputs = labelled(types.iter().map(|&ty| self.expr(ty, &inner, 0)));
        Relation::of_query(
            format!("SELECT {outputs} FROM {} WHERE {condition}", from.sql),
            types,
            from.max_rows,
        )
    }

    fn set_operation(&mut self, types: &[Type], scope: &Scope) -> Relation {
        let scope = Scope { budget_rows: scope.budget_rows / 2, ..scope.clone() };
        let left = self.query(types, &scope);
        // A repeated input is one that the planner may compute once.
        let right = if self.one_in(6) { left.clone() } else { self.select(types, &scope) };
        let rest = optional(&format!(" {} ({})", self.pick(&SET_OPERATIONS), right.sql));
        let sql = or_else(&format!("({}){rest}", left.sql), &right.sql);
        Relation::of_query(sql, types, left.max_rows + right.max_rows)
    }

    fn grouped(&mut self, types: &[Type], scope: &Scope) -> Relation {
        let (from, inner) = self.filtered_items(scope);
        let keys = if self.one_in(4) { Vec::new() } else { self.some(3, |this| this.key(&from)) };
        let list = names(&keys).join(", ");
        let (grouping, sets) = match self.rng.u32(..10) {
            _ if keys.is_empty() => (String::new(), 1),
            0 => (format!(" GROUP BY ROLLUP ({list})"), 4),
            1 => (format!(" GROUP BY GROUPING SETS (({list}), ({}), ())", keys[0].name), 3),
            2 => (format!(" GROUP BY {}CUBE ({list})", self.pick(&["", "DISTINCT "])), 8),
            3 => (format!(" GROUP BY {}, ROLLUP ({list})", keys[0].name), 4),
            _ => (format!(" GROUP BY {list}"), 1),
        };
        let mut groups = Scope { columns: keys, depth: 0, ..inner.clone() };
        groups.columns.extend((sets > 1).then(|| Column { name: format!("GROUPING({list})"), ty: INT }));
        for &ty in types.iter().chain([&INT]) {
            groups.columns.extend(self.aggregate(ty, &inner).map(|name| Column { name, ty }));
        }
        let having = self.maybe(3, |this| format!(" HAVING {}", this.condition(&groups, 1)));
        if self.one_in(4) && !groups.columns.is_empty() {
            let rank = format!("rank() OVER ({})", self.order_by(names(&groups.columns)));
            groups.columns.push(Column { name: rank, ty: INT });
        }
        let outputs = labelled(types.iter().map(|&ty| self.expr(ty, &groups, 1)));
        Relation::of_query(
            format!("SELECT {outputs} {}{grouping}{having}", from.sql),
            types,
            from.max_rows * sets,
        )
    }

    fn key(&mut self, from: &Relation) -> Column {
        let Column { name, ty } = self.pick(&from.columns);
        Column { name: if ty == INT && self.one_in(4) { format!("({name} % 3)") } else { name }, ty }
    }

    fn windowed(&mut self, types: &[Type], scope: &Scope) -> Relation {
        let (from, inner) = self
            .filtered_items(&Scope { budget_rows: scope.budget_rows.min(MAX_WINDOW_ROWS), ..scope.clone() });
        let partition = self.rng.bool().then(|| format!("PARTITION BY {} ", self.pick(&from.columns).name));
        let integers: Vec<_> = from.columns.iter().filter(|column| column.ty == INT).collect();
        let unit = self.pick(&["ROWS", "ROWS", "RANGE", "GROUPS"]);
        let keys =
            if unit == "ROWS" { names(&from.columns) } else { vec![self.pick(&integers).name.clone()] };
        let order = self.order_by(keys);
        let (start, end, exclusion) =
            (self.pick(&FRAME_STARTS), self.pick(&FRAME_ENDS), self.pick(&EXCLUSIONS));
        let window =
            format!("{}{order} {unit} BETWEEN {start} AND {end}{exclusion}", partition.unwrap_or_default());
        let outputs = labelled(types.iter().map(|&ty| {
            let value = self.expr(ty, &Scope { depth: 0, ..inner.clone() }, 1);
            let call = match self.rng.u32(..5) {
                0 if ty == INT => Some(self.pick(&["rank()", "dense_rank()"]).to_owned()),
                0 if ty == NUMERIC => {
                    return format!(
                        "round(({}() OVER w)::numeric, 3)",
                        self.pick(&["percent_rank", "cume_dist"])
                    );
                }
                1 if ty != INT && unit == "ROWS" => {
                    Some(self.pick(&["nth_value(#, 2)", "lag(#, 2, #)", "lead(#, -1)"]).replace('#', &value))
                }
                1 if ty == INT && unit == "ROWS" => Some(self.pick(&["row_number()", "ntile(3)"]).to_owned()),
                2 if unit == "ROWS" => {
                    Some(format!("{}({value})", self.pick(&["lag", "lead", "first_value", "last_value"])))
                }
                3 => None,
                _ => self.aggregate(ty, &inner).filter(|call| !call.contains("ORDER BY")),
            };
            // Where rows may tie, any window serves.
            let other = format!("(PARTITION BY {})", self.pick(&from.columns).name);
            let window = if unit != "ROWS" && self.one_in(3) { &other } else { "w" };
            call.map_or(value.clone(), |call| {
                or_else(&format!("{} OVER {window}", call.replace("(DISTINCT ", "(")), &value)
            })
        }));
        Relation::of_query(
            format!("SELECT {outputs} {} WINDOW w AS ({window})", from.sql),
            types,
            from.max_rows,
        )
    }
}

fn labelled(outputs: impl Iterator<Item = String>) -> String {
    outputs.enumerate().map(|(at, output)| format!("{output} AS c{at}")).collect::<Vec<_>>().join(", ")
}
