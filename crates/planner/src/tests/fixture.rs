//! A catalog in memory, whose tables have statistics and no rows.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use stampede_base::{Error, Oid, Result, TxnId};
use stampede_binder::{Intent, Parameters, Resolver, TableScope, bind};
use stampede_catalog::{Column, File, Index, IndexKey, KeySource, Persistence, Table};
use stampede_eval::{NoSubqueries, Projection, Standalone};
use stampede_functions::{Detached, Host};
use stampede_plan::explain::{Measured, Options, explain};
use stampede_plan::{Expr, Plan};
use stampede_syntax::ast::QualifiedName;
use stampede_syntax::{parse, parse_expression};
use stampede_types::{SortOrder, Type};
use stampede_vector::{Batch, Datum, Vector};

use crate::{Context, Optimized, Settings, Statistics, TableSize, Tables, optimize};

const FILE: File = File { tablespace: Oid(0), database: Oid(0), id: 0, persistence: Persistence::Permanent };
const SAMPLE_ROWS: u64 = 4000;
const ROWS_PER_PAGE: u64 = 200;

/// A column's name and type, and its value in row `i`. A name that ends in `!` is NOT NULL.
type ColumnSpec = (&'static str, &'static str, &'static str);

#[derive(Clone, Default)]
struct Schema {
    tables: Vec<(Arc<Table>, u64, Option<Arc<Statistics>>)>,
    indexes: Vec<Arc<Index>>,
}

#[derive(Default)]
pub struct Database {
    schema: Schema,
    host: Detached,
    pub settings: Settings,
    /// Every table is this many times its declared size, less one.
    pub growth: u64,
    pub hides_indexes: bool,
    /// How often sizes or statistics were asked for.
    pub questions: Cell<usize>,
}

static SHOP: LazyLock<Schema> = LazyLock::new(|| {
    let mut db = Database::default();
    db.add_table(
        "customers",
        100_000,
        &[
            ("id!", "int4", "i"),
            ("name", "text", "md5(i::text)"),
            ("region!", "int4", "abs(hashint8(i)) % 25"),
        ],
    );
    db.add_table("regions", 25, &[("id!", "int4", "i"), ("name", "text", "'region ' || i")]);
    db.add_table(
        "orders",
        1_000_000,
        &[
            ("id!", "int8", "i"),
            ("customer", "int4", "abs(hashint8(i)) % 100000"),
            ("day", "date", "date '2020-01-01' + (i / 1000)::int"),
            ("status", "varchar(10)", "CASE WHEN hashint8(i) % 500 = 0 THEN 'open' ELSE 'done' END"),
            ("total", "numeric(12,2)", "abs(hashint8(i + 1)) % 100000 / 100.0"),
        ],
    );
    db.add_table(
        "lines",
        4_000_000,
        &[
            ("ord!", "int8", "i / 4"),
            ("number!", "int4", "i % 4"),
            ("part", "int4", "abs(hashint8(i)) % 50000"),
            ("amount", "int4", "abs(hashint8(i + 1)) % 50"),
        ],
    );
    db.add_table(
        "fresh",
        100_000,
        &[
            ("id!", "int4", ""),
            ("a", "int4", ""),
            ("b", "text", ""),
            ("flag", "bool", ""),
            ("code", "char(3)", ""),
        ],
    );
    db.add_index("customers_pkey", "customers", &["id"], None);
    db.add_index("customers_name", "customers", &["name"], None);
    db.add_index("customers_lower", "customers", &["lower(name)"], None);
    db.add_index("regions_pkey", "regions", &["id"], None);
    db.add_index("orders_pkey", "orders", &["id"], None);
    db.add_index("orders_customer_day", "orders", &["customer", "day DESC"], None);
    db.add_index("orders_open", "orders", &["total"], Some("status = 'open' AND total > 10"));
    db.add_index("lines_pkey", "lines", &["ord", "number"], None);
    db.add_index("lines_amount_part", "lines", &["amount", "part"], None);
    db.add_index("fresh_pkey", "fresh", &["id"], None);
    db.add_index("fresh_a", "fresh", &["a"], None);
    db.schema
});

impl Database {
    /// Plans are serial, unless a test asks for workers.
    pub fn shop() -> Self {
        let settings = Settings { max_parallel_workers_per_gather: 0, ..Settings::default() };
        Self { schema: SHOP.clone(), settings, ..Self::default() }
    }

    /// A table whose columns have no values has no statistics.
    pub fn add_table(&mut self, name: &str, rows: u64, columns: &[ColumnSpec]) {
        let table = Arc::new(self.new_table(name, columns));
        let statistics = (!columns[0].2.is_empty()).then(|| {
            let numbers = (0..rows as i64).step_by(rows.div_ceil(SAMPLE_ROWS) as usize | 1).collect();
            let sample = self.rows_numbered(numbers, columns);
            Arc::new(Statistics::from_sample(&table, &sample, rows as f64, rows.div_ceil(ROWS_PER_PAGE)))
        });
        self.schema.tables.push((table, rows, statistics));
    }

    pub fn new_table(&self, name: &str, columns: &[ColumnSpec]) -> Table {
        let column = |&(name, ty, _): &ColumnSpec| Column {
            not_null: name.ends_with('!'),
            ..Column::new(name.trim_end_matches('!'), Type::from_sql_name(ty).unwrap())
        };
        Table {
            file: Some(FILE),
            columns: columns.iter().map(column).collect(),
            ..Table::new(Oid(self.schema.tables.len() as u32), Oid(0), name, Oid(0))
        }
    }

    pub fn rows_numbered(&self, numbers: Vec<i64>, columns: &[ColumnSpec]) -> Batch {
        let mut scope = self.scope(Arc::new(self.new_table("numbers", &[("i", "int8", "")])));
        let values: Vec<Expr> =
            columns.iter().map(|(_, ty, value)| scope.stored(&format!("({value})::{ty}")).unwrap()).collect();
        let projection = Projection::compile(&values, &scope.table().columns, &mut NoSubqueries).unwrap();
        let rows = numbers.len();
        projection.evaluate(&Batch::new([Vector::from_vec(numbers)], rows), &Standalone(&self.host)).unwrap()
    }

    /// An index whose name ends in `pkey` is unique.
    pub fn add_index(&mut self, name: &str, table: &str, keys: &[&str], predicate: Option<&str>) {
        let table = self.named(table);
        let key = |written: &&str| {
            let (sql, descending) =
                written.strip_suffix(" DESC").map_or((*written, false), |sql| (sql, true));
            let column = table.column_named(sql).map(|(position, _)| KeySource::Column(position));
            IndexKey {
                source: column.unwrap_or_else(|| KeySource::Expression(sql.into())),
                ty: self.scope(table.clone()).stored(sql).unwrap().ty,
                order: SortOrder { descending, nulls_first: descending, ..SortOrder::default() },
                operator_class: None,
                statistics_target: None,
            }
        };
        let index = Index {
            oid: Oid(0),
            schema: Oid(0),
            name: name.into(),
            table: table.oid,
            file: FILE,
            keys: keys.iter().map(key).collect(),
            included: Vec::new(),
            predicate: predicate.map(Into::into),
            is_unique: name.ends_with("pkey"),
            nulls_are_distinct: true,
            constraint: None,
            options: Default::default(),
            method: Default::default(),
            is_clustered: false,
            deferral: Default::default(),
            built_by: TxnId(0),
        };
        self.schema.indexes.push(Arc::new(index));
    }

    pub fn named(&self, name: &str) -> Arc<Table> {
        self.schema.tables.iter().find(|(table, ..)| table.name == name).unwrap().0.clone()
    }

    pub fn scope(&self, table: Arc<Table>) -> TableScope<'_> {
        TableScope::new(self, table, Vec::new()).unwrap()
    }

    pub fn bind(&self, sql: &str) -> Result<Plan> {
        Ok(bind(&parse(sql)?.statements[0].statement, self, Parameters::Declared(&[]))?.plan)
    }

    pub fn optimize(&self, plan: Plan, parameters: Option<&[Datum]>) -> Result<Optimized> {
        optimize(plan, &Context { settings: &self.settings, tables: self, host: &self.host, parameters })
    }

    pub fn plan(&self, sql: &str) -> Result<Plan> {
        Ok(self.optimize(self.bind(sql)?, None)?.plan)
    }

    pub fn explain(&self, plan: &Plan, options: Options) -> String {
        explain(plan, options, &Measured::default(), self.host.formats()).unwrap().join("\n")
    }

    /// The plan without its costs, or the error.
    pub fn shape(&self, sql: &str) -> String {
        match self.plan(sql) {
            Ok(plan) => self.explain(&plan, Options { costs: false, ..Options::default() }),
            Err(error) => format!("ERROR: {}", error.message),
        }
    }

    pub fn constant(&self, sql: &str, ty: Type) -> Datum {
        let expr = stampede_binder::bind_argument(&parse_expression(sql).unwrap(), ty, 1, self).unwrap();
        stampede_eval::constant(&expr, &self.host).unwrap()
    }
}

impl Resolver for Database {
    fn table(&self, name: &QualifiedName, _: Intent) -> Result<Arc<Table>> {
        let found = self.schema.tables.iter().find(|(table, ..)| table.name == name.name);
        found.map(|(table, ..)| table.clone()).ok_or_else(|| Error::internal(format!("no table {name}")))
    }

    fn indexes(&self, table: Oid) -> Vec<Arc<Index>> {
        self.schema.indexes.iter().filter(|index| index.table == table).cloned().collect()
    }

    fn schema_name(&self, _: Oid) -> String {
        "public".into()
    }

    fn has_schema(&self, name: &str) -> bool {
        name == "public"
    }

    fn host(&self) -> &dyn Host {
        &self.host
    }
}

impl Tables for Database {
    fn size(&self, table: &Table) -> TableSize {
        self.questions.update(|count| count + 1);
        let rows = self.schema.tables[table.oid.0 as usize].1 * (self.growth + 1);
        TableSize { pages: rows.div_ceil(ROWS_PER_PAGE), rows: Some(rows) }
    }

    fn pages(&self, table: &Table) -> u64 {
        self.size(table).pages
    }

    fn statistics(&self, table: &Table) -> Option<Arc<Statistics>> {
        self.questions.update(|count| count + 1);
        self.schema.tables[table.oid.0 as usize].2.clone()
    }

    fn index_pages(&self, index: &Index) -> u64 {
        self.schema.tables[index.table.0 as usize].1.div_ceil(4 * ROWS_PER_PAGE)
    }

    fn can_read(&self, _: &Index) -> bool {
        !self.hides_indexes
    }
}
