//! The state of binding one statement.

use std::collections::{BTreeSet, HashMap};

use stampede_base::sqlstate::{INDETERMINATE_DATATYPE, STATEMENT_TOO_COMPLEX, TOO_MANY_COLUMNS};
use stampede_base::{Error, Oid, Result, stack};
use stampede_functions::Function;
use stampede_plan::{ColumnId, ColumnInfo, Columns, Command, Expr, Node, Output, Plan};
use stampede_syntax::ast;
use stampede_types::{Collation, Type};

use crate::clause::Clause;
use crate::expr::Term;
use crate::privileges::Reader;
use crate::range::Field;
use crate::scope::Level;
use crate::stored::Naming;
use crate::variables::Outside;
use crate::{Bound, Parameters, Resolver};

/// The most that a row on the wire may have, as in PostgreSQL.
const MAX_OUTPUTS: usize = 1664;

/// FROM items and WITH queries each make a plan deeper without making the text's tree so.
const MAX_RELATIONS: usize = 10_000;

pub(crate) struct Binder<'a> {
    pub resolver: &'a dyn Resolver,
    pub columns: Columns,
    /// The columns whose collation is not the default.
    pub collations: HashMap<ColumnId, Collation>,
    /// False until a collation other than the default appears. Most statements never need to derive one.
    pub has_collations: bool,
    /// For each column that was named: the level at which, and where in the text, it last was.
    pub mentions: HashMap<ColumnId, (usize, u32)>,
    /// The queries that enclose what is being bound, outermost first.
    pub levels: Vec<Level>,
    pub parameters: ParameterState,
    pub depends_on_time: bool,
    pub naming: Naming,
    pub outside: Outside<'a>,
    /// The views and functions whose text is being bound.
    pub expanding: Vec<Oid>,
    /// How many there have been. `None` where calls must stay calls, since the expression will be stored.
    pub inlined_calls: Option<usize>,
    /// A field of `ROW(…)` is not reduced to its value. Printed text would lose the others' aggregates and sets.
    pub keeps_rows_whole: bool,
    pub forbids_workers: bool,
    pub needs: stampede_plan::Needs,
    pub reader: Reader,
    /// The columns that `*` leaves out: those that SEARCH and CYCLE add, inside their own query.
    pub unstarred: stampede_plan::ColumnSet,
    /// The output columns of the functions that were called, where users defined them.
    pub result_columns: HashMap<&'static Function, Vec<(String, Type)>>,
    relations: usize,
}

#[derive(Default)]
pub(crate) struct ParameterState {
    pub types: Vec<Type>,
    pub are_allowed: bool,
    pub lift_literals: bool,
    pub literal_offsets: Vec<u32>,
    /// Those that are text only because nothing had asked for a type yet.
    pub defaulted: BTreeSet<usize>,
}

/// A plan and the named values of its rows.
#[derive(Clone)]
pub(crate) struct Relation {
    pub node: Node,
    /// Each is a column of `node`, or a literal or parameter whose type is left to whoever uses the relation.
    pub fields: Vec<Field>,
}

impl<'a> Binder<'a> {
    pub fn new(resolver: &'a dyn Resolver, parameters: Parameters<'_>) -> Self {
        let parameters = match parameters {
            Parameters::None => ParameterState::default(),
            Parameters::Declared(types) => {
                ParameterState { types: types.to_vec(), are_allowed: true, ..Default::default() }
            }
            Parameters::FromLiterals => ParameterState { lift_literals: true, ..Default::default() },
        };
        Self {
            resolver,
            columns: Columns::default(),
            collations: HashMap::new(),
            has_collations: Collation::of_database() != Collation::Default,
            mentions: HashMap::new(),
            levels: Vec::new(),
            parameters,
            depends_on_time: false,
            naming: Naming::Current,
            outside: Outside::None,
            expanding: Vec::new(),
            inlined_calls: Some(0),
            keeps_rows_whole: false,
            forbids_workers: false,
            needs: Default::default(),
            reader: Reader::default(),
            unstarred: Default::default(),
            result_columns: HashMap::new(),
            relations: 0,
        }
    }

    pub fn statement(&mut self, statement: &ast::Statement) -> Result<(Command, Relation)> {
        match statement {
            ast::Statement::Query(query) => Ok((Command::Select, self.query(query)?)),
            ast::Statement::Insert(insert) => {
                Ok((Command::Insert, self.with(&insert.with, |it| it.insert(insert))?))
            }
            ast::Statement::Update(update) => {
                Ok((Command::Update, self.with(&update.with, |it| it.update(update))?))
            }
            ast::Statement::Delete(delete) => {
                Ok((Command::Delete, self.with(&delete.with, |it| it.delete(delete))?))
            }
            ast::Statement::Merge(merge) => {
                Ok((Command::Merge, self.with(&merge.with, |it| it.merge(merge))?))
            }
            ast::Statement::Call(call) => self.procedure_call(call),
            ast::Statement::Refused(error) => Err(error.clone()),
            _ => Err(Error::internal("this kind of statement has no plan")),
        }
    }

    pub fn finish(mut self, command: Command, relation: Relation) -> Result<Bound> {
        let Relation { node, fields } = self.settle(relation)?;
        if fields.len() > MAX_OUTPUTS {
            return Err(Error::new(
                TOO_MANY_COLUMNS,
                format!("target lists can have at most {MAX_OUTPUTS} entries"),
            ));
        }
        if let Some(number) = self.parameters.types.iter().position(|&ty| ty == Type::UNKNOWN) {
            let message = format!("could not determine data type of parameter ${}", number + 1);
            return Err(Error::new(INDETERMINATE_DATATYPE, message));
        }
        let outputs = (command == Command::Select || !fields.is_empty()).then(|| {
            let output = |field: Field| {
                let column = field.column();
                let collation = self.collations.get(&column).copied().unwrap_or_default();
                Output { name: field.name, column, ty: field.value.ty, collation, origin: field.origin }
            };
            fields.into_iter().map(output).collect()
        });
        let plan = Plan {
            command,
            root: node,
            outputs,
            columns: self.columns,
            parameters: self.parameters.types,
            forbids_workers: self.forbids_workers,
            needs: self.needs,
        };
        Ok(Bound {
            plan,
            literal_offsets: self.parameters.literal_offsets,
            depends_on_time: self.depends_on_time,
        })
    }

    pub fn level(&mut self) -> &mut Level {
        self.levels.last_mut().expect("expressions are bound inside a level")
    }

    /// Runs `bind` in a new innermost level.
    pub fn in_level<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        stack::check_depth()?;
        self.levels.push(Level::default());
        let result = bind(self);
        self.levels.pop();
        result
    }

    pub fn in_clause<T>(&mut self, clause: Clause, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.level().clause, clause);
        let result = bind(self);
        self.level().clause = outer;
        result
    }

    pub fn expr_in(&mut self, clause: Clause, expr: &ast::Expr) -> Result<Term> {
        self.in_clause(clause, |binder| binder.expr(expr))
    }

    pub fn condition_in(&mut self, clause: Clause, expr: &ast::Expr, construct: &str) -> Result<Expr> {
        self.in_clause(clause, |binder| binder.condition(expr, construct))
    }

    /// Counts a FROM item or a WITH query against the limit, and returns a number that no other has.
    pub fn count_relation(&mut self) -> Result<u32> {
        self.relations += 1;
        if self.relations > MAX_RELATIONS {
            let message = format!("statements can have at most {MAX_RELATIONS} tables and subqueries");
            return Err(Error::new(STATEMENT_TOO_COMPLEX, message));
        }
        Ok(self.relations as u32)
    }

    pub fn named_column(
        &mut self,
        qualifier: Option<&str>,
        name: &str,
        ty: Type,
        collation: Collation,
    ) -> Expr {
        let id = self.columns.add(ColumnInfo {
            ty,
            name: Some(name.into()),
            qualifier: qualifier.map(Into::into),
        });
        self.collated(id, ty, collation)
    }

    /// A new column of type `ty`, with the collation that a function of `inputs` would have.
    pub fn computed_column<'e>(
        &mut self,
        ty: Type,
        inputs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<Expr> {
        let collation = self.collation_of(inputs)?;
        let id = self.columns.add_computed(ty);
        Ok(self.collated(id, ty, collation))
    }

    fn collated(&mut self, id: ColumnId, ty: Type, collation: Collation) -> Expr {
        if !collation.is_default() && ty.is_collatable() {
            self.collations.insert(id, collation);
            self.has_collations = true;
        }
        Expr::column(id, ty)
    }
}

/// The id of an expression that was made as a column.
pub(crate) fn id_of(column: &Expr) -> ColumnId {
    column.as_column().expect("the expression is a column")
}
