//! A store with one table in it, and plans over that table made by hand.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::backend::Backend;
use stampede_base::memory::ServerBudget;
use stampede_base::workers::WorkerPool;
use stampede_base::{Oid, Pid, Result, RowId};
use stampede_catalog::{Column, Index, IndexKey, KeySource, Persistence, Table};
use stampede_disk::SimDisk;
use stampede_functions::{Detached, resolve_operator};
use stampede_plan::*;
use stampede_storage::{Config, Storage, Transaction};
use stampede_types::{SortOrder, Type};
use stampede_vector::{Batch, Datum};

use crate::*;

pub struct Fixture {
    pub storage: Arc<Storage>,
    pub transaction: Arc<Transaction>,
    pub resources: Arc<Resources>,
    pub settings: Settings,
    /// Besides the calling thread, in queries and builds alike.
    pub helpers: usize,
    pub columns: Columns,
    /// `t`, with columns `c0`, `c1` and so on.
    pub table: BoundTable,
}

impl Fixture {
    pub fn new(types: &[Type]) -> Self {
        let pager = stampede_pager::Config { pool_bytes: 8 << 20, ..stampede_pager::Config::small() };
        let (disk, config) = (Arc::new(SimDisk::new(0)), Config { pager, background: false });
        let storage = Storage::open(disk.clone(), Path::new("/data"), config).unwrap();
        let temp = TempSpace { disk, directory: storage.pager().temporary_dir().into() };
        let resources = Resources { pool: WorkerPool::new(3), memory: ServerBudget::new(8 << 30), temp };
        let transaction = connect(&storage);
        let table = Table {
            file: Some(new_file(&transaction)),
            columns: types
                .iter()
                .enumerate()
                .map(|(number, &ty)| Column::new(format!("c{number}"), ty))
                .collect(),
            ..Table::new(Oid(20_000), Oid(2200), "t", Oid(10))
        };
        commit(&transaction);
        let mut columns = Columns::default();
        let table = BoundTable {
            table: Arc::new(table),
            schema_name: "public".into(),
            alias: "t".into(),
            columns: types.iter().map(|&ty| columns.add_computed(ty)).collect(),
            row_id: columns.add_computed(Type::TID),
            writer: None,
            indexes: Vec::new(),
            checks: Vec::new(),
            rules: Default::default(),
        };
        let settings = Settings { min_parallel_table_scan_bytes: 0, ..Settings::default() };
        Self { storage, transaction, resources: Arc::new(resources), settings, helpers: 0, columns, table }
    }

    /// A committed table of these rows.
    pub fn with_rows(types: &[Type], rows: &Batch) -> Self {
        let fixture = Self::new(types);
        fixture.insert(&fixture.transaction, rows);
        commit(&fixture.transaction);
        fixture
    }

    pub fn handle(&self) -> stampede_storage::Table {
        open_table(&self.storage, &self.table.table).unwrap()
    }

    /// Leaves the indexes as they are.
    pub fn insert(&self, transaction: &Transaction, rows: &Batch) -> Vec<RowId> {
        let mut ids = Vec::new();
        transaction.insert(&self.handle(), rows, &mut ids).unwrap();
        ids
    }

    /// Starts a statement.
    pub fn execution(&self) -> Execution {
        self.execution_in(&self.transaction)
    }

    pub fn execution_in(&self, transaction: &Arc<Transaction>) -> Execution {
        transaction.next_command().unwrap();
        Execution {
            host: Arc::new(Detached::default()),
            resources: self.resources.clone(),
            settings: Settings { max_parallel_maintenance_workers: self.helpers, ..self.settings },
            parameters: Vec::new(),
            transaction: transaction.clone(),
            snapshot: transaction.snapshot(),
            isolation: Isolation::ReadCommitted,
        }
    }

    /// An index called `i` on the columns at these positions, with an empty file.
    pub fn define_index(&self, keys: &[(usize, SortOrder)], adjust: impl FnOnce(&mut Index)) -> BoundIndex {
        let key = |&(position, order): &(usize, SortOrder)| {
            let ty = self.table.table.columns[position].ty;
            IndexKey {
                source: KeySource::Column(position),
                ty,
                order,
                operator_class: None,
                statistics_target: None,
            }
        };
        let mut index = Index {
            oid: Oid(20_001),
            schema: Oid(2200),
            name: "i".into(),
            table: self.table.table.oid,
            file: new_file(&self.transaction),
            keys: keys.iter().map(key).collect(),
            included: Vec::new(),
            predicate: None,
            is_unique: false,
            nulls_are_distinct: true,
            constraint: None,
            options: Default::default(),
            method: Default::default(),
            is_clustered: false,
            deferral: Default::default(),
            built_by: self.transaction.assign_id().unwrap(),
        };
        adjust(&mut index);
        let keys = keys.iter().map(|&(position, _)| self.table.column_expr(position)).collect();
        BoundIndex { index: Arc::new(index), keys, predicate: None }
    }

    /// Builds the index, commits, and makes it the table's only one.
    pub fn build(&mut self, index: BoundIndex) -> Result<u64> {
        let entries = build_index(self.execution(), &self.table, &index, &[])?;
        commit(&self.transaction);
        self.table.indexes = vec![index];
        Ok(entries)
    }

    pub fn scan(&self, filter: Vec<Expr>, access: Option<IndexAccess>) -> Node {
        Node::new(Operator::Scan(Scan { table: Arc::new(self.table.clone()), filter, access }), [])
    }

    /// `root` under a Gather, giving the table's columns at the positions `outputs`.
    pub fn plan(&self, root: Node, outputs: &[usize]) -> Plan {
        let output = |&position: &usize| {
            let column = self.table.columns[position];
            let ty = self.columns[column].ty;
            Output { name: String::new(), column, ty, collation: Default::default(), origin: None }
        };
        Plan {
            command: Command::Select,
            root: root.then(Operator::Gather { workers: self.helpers }),
            outputs: Some(outputs.iter().map(output).collect()),
            columns: self.columns.clone(),
            forbids_workers: false,
            needs: Default::default(),
            parameters: Vec::new(),
        }
    }

    pub fn query(&self, root: Node, outputs: &[usize]) -> Batch {
        self.query_in(self.execution(), root, outputs)
    }

    pub fn query_in(&self, execution: Execution, root: Node, outputs: &[usize]) -> Batch {
        collect(&Executable::compile(&self.plan(root, outputs), &self.storage).unwrap(), execution).unwrap()
    }

    /// What EXPLAIN ANALYZE would say of each node, from `root` down.
    pub fn measure(&self, root: Node, outputs: &[usize]) -> Vec<Actual> {
        let plan = self.plan(root, outputs);
        let executable = Executable::compile_measured(&plan, &self.storage).unwrap();
        collect(&executable, self.execution()).unwrap();
        let actuals = executable.actuals().unwrap();
        let nodes = std::iter::successors(plan.root.inputs.first(), |node| node.inputs.first());
        nodes.map(|node| actuals.get(node).cloned().unwrap_or_default()).collect()
    }
}

pub fn collect(executable: &Executable, execution: Execution) -> Result<Batch> {
    let mut all = Batch::default();
    let mut keep = |batch: Batch| {
        assert!(batch.rows > 0);
        all.append(&batch);
        Ok(())
    };
    executable.run(execution, &|batch| Ok((batch.clone(), batch.memory_bytes())), &mut keep)?;
    Ok(all)
}

pub fn connect(storage: &Arc<Storage>) -> Arc<Transaction> {
    static NEXT_PID: AtomicU32 = AtomicU32::new(1);
    Arc::new(storage.connect(&Backend::new(Pid(NEXT_PID.fetch_add(1, Relaxed)))))
}

pub fn commit(transaction: &Transaction) {
    transaction.commit(true, || {}).unwrap();
}

fn new_file(transaction: &Transaction) -> stampede_catalog::File {
    create_file(transaction, Oid(0), Oid(5), Persistence::Permanent).unwrap()
}

pub fn int(value: i32) -> Expr {
    Expr::constant(Datum::from_fixed(value), Type::INT4)
}

pub fn bigint(value: i64) -> Expr {
    Expr::constant(Datum::from_fixed(value), Type::INT8)
}

/// An operator whose operands need no cast.
pub fn binary(left: Expr, symbol: &str, right: Expr) -> Expr {
    let resolved = resolve_operator(symbol, &[left.ty, right.ty]).unwrap();
    let routine = Routine { function: resolved.function, collation: Default::default() };
    Expr::new(ExprOp::Call(routine), [left, right], resolved.result)
}

pub fn access(conditions: Vec<KeyCondition>, is_backward: bool, is_index_only: bool) -> Option<IndexAccess> {
    Some(IndexAccess { index: 0, conditions, is_backward, is_index_only, is_ordered: true })
}
