//! CREATE TABLE, with LIKE, and CREATE TABLE AS.

use std::sync::Arc;

use stampede_base::sqlstate::{INVALID_TABLE_DEFINITION, SYNTAX_ERROR, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result};
use stampede_catalog::{Column, ColumnTuning, Object, OnCommit, Persistence, Table, Validity};
use stampede_executor::Loader;
use stampede_locks::Mode;
use stampede_plan::{Command, Plan};
use stampede_syntax::ast::{self, LikeOption, QualifiedName, SequenceOption, TableElement};

use super::Editor;
use super::column::new_column;
use crate::ddl::Ddl;
use crate::ddl::index::NewIndex;
use crate::ddl::options::{TABLE_OPTIONS, new_options};
use crate::ddl::place::no_such_access_method;
use crate::schema::not_supported_for;

/// A LIKE clause whose columns have been added, from `first` on.
struct Like<'a> {
    source: Arc<Table>,
    first: usize,
    including: &'a [LikeOption],
}

impl Ddl<'_> {
    pub(in crate::ddl) fn create_table(&self, create: &ast::CreateTable) -> Result<()> {
        let Some(mut editor) = self.start_table(&create.table)? else { return Ok(()) };
        let (mut definitions, mut constraints, mut likes) = (Vec::new(), Vec::new(), Vec::new());
        for element in &create.elements {
            match element {
                TableElement::Column(definition) => {
                    definitions.push((editor.push_distinct(new_column(definition)?)?, definition));
                    constraints.extend(&definition.constraints);
                }
                TableElement::Constraint(constraint) => constraints.push(constraint),
                TableElement::Like { table, including } => likes.push(editor.copy_columns(table, including)?),
            }
        }
        // Its expressions may name the table itself.
        editor.save();
        definitions
            .into_iter()
            .try_for_each(|(position, definition)| editor.define_column(position, definition))?;
        editor.add_constraints(&constraints)?;
        likes.iter().try_for_each(|like| editor.copy_the_rest(like))?;
        // A table that has no rows has none to leave unchecked.
        let Table { columns, checks, foreign_keys, .. } = &mut editor.table;
        let all = checks
            .iter_mut()
            .map(|it| &mut it.validity)
            .chain(columns.iter_mut().map(|it| &mut it.not_null_validity))
            .chain(foreign_keys.iter_mut().map(|it| &mut it.validity));
        all.filter(|validity| **validity == Validity::NotValid)
            .for_each(|validity| *validity = Validity::Valid);
        editor.save();
        let mut commented = likes.iter().filter(|like| like.including.contains(&LikeOption::Comments));
        commented.try_for_each(|like| self.copy_comments(&like.source, editor.table.oid))
    }

    /// Returns the number of rows, unless the query was not run.
    pub(in crate::ddl) fn create_table_as(&self, create: &ast::CreateTableAs) -> Result<Option<u64>> {
        // Planning evaluates constants, and a name that is taken comes before their errors.
        let new = &create.table;
        if self.place(&new.name, new.persistence, new.if_not_exists)?.is_none() {
            return Ok(None);
        }
        if !create.with_data {
            return self
                .create_table_for(create, &self.context.analyze_inner(&create.source)?.0.bound.plan)
                .map(|_| None);
        }
        let (plan, execution) = self.context.plan(&create.source)?;
        let Some(loader) = self.create_table_for(create, &plan)? else { return Ok(None) };
        self.context.compile(&plan)?.load_into(execution, &loader).map(Some)
    }

    /// Makes an empty table of `plan`'s outputs. Returns its loader, unless the plan is not to be run.
    pub(in crate::ddl) fn create_table_for(
        &self,
        create: &ast::CreateTableAs,
        plan: &Plan,
    ) -> Result<Option<Loader>> {
        let Some(mut editor) = self.start_table(&create.table)? else { return Ok(None) };
        let Some(outputs) = plan.outputs.as_ref().filter(|_| plan.command == Command::Select) else {
            return Err(Error::new(WRONG_OBJECT_TYPE, "prepared statement is not a SELECT"));
        };
        if create.columns.len() > outputs.len() {
            return Err(Error::new(SYNTAX_ERROR, "too many column names were specified"));
        }
        for (position, output) in outputs.iter().enumerate() {
            let name = create.columns.get(position).map_or(&output.name, |name| &name.name);
            editor.push_distinct(Column { collation: output.collation, ..Column::new(name, output.ty) })?;
        }
        editor.table.materialized = self.materialized(create)?;
        editor.save();
        if !create.with_data {
            return Ok(None);
        }
        Loader::new(self.scope(&editor.table)?.table(), self.context.execution(Vec::new())).map(Some)
    }

    /// A table of no columns, which is not in the catalog yet. `None` if IF NOT EXISTS found one.
    fn start_table(&self, new: &ast::NewTable) -> Result<Option<Editor<'_>>> {
        let Some(place) = self.place(&new.name, new.persistence, new.if_not_exists)? else { return Ok(None) };
        if new.on_commit.is_some() && place.persistence != Persistence::Temporary {
            return Err(Error::new(
                INVALID_TABLE_DEFINITION,
                "ON COMMIT can only be used on temporary tables",
            ));
        }
        if let Some(method) = new.access_method.as_ref().filter(|method| method.name != "heap") {
            return Err(no_such_access_method(&method.name));
        }
        let tablespace = self.tablespace_asked_for(new.tablespace.as_ref())?;
        let table = Table {
            options: new_options(&new.options, TABLE_OPTIONS)?,
            file: Some(self.first_file(tablespace, place.persistence)?),
            on_commit: match new.on_commit {
                None | Some(ast::OnCommit::PreserveRows) => OnCommit::PreserveRows,
                Some(ast::OnCommit::DeleteRows) => OnCommit::DeleteRows,
                Some(ast::OnCommit::Drop) => OnCommit::Drop,
            },
            ..Table::new(self.catalog.new_oid()?, place.schema, place.name, self.catalog.role().oid)
        };
        self.catalog.lock(&Object::Table(Arc::new(table.clone())), Mode::AccessExclusive)?;
        Ok(Some(Editor { ddl: self, table }))
    }
}

impl Editor<'_> {
    fn push_distinct(&mut self, column: Column) -> Result<usize> {
        if self.table.column_named(&column.name).is_some() {
            return Err(Column::listed_twice(&column.name));
        }
        self.push_column(column)
    }

    fn copy_columns<'a>(&mut self, name: &QualifiedName, including: &'a [LikeOption]) -> Result<Like<'a>> {
        let source = match self
            .ddl
            .catalog
            .lock_with(name, Mode::AccessShare, stampede_types::acl::Privileges::SELECT)
            .map_err(|error| error.at(name.offset))?
        {
            Object::Table(table) => table,
            Object::View(view) => Arc::new(view.as_table()),
            other => {
                let message = format!("relation \"{}\" is invalid in LIKE clause", other.name());
                return Err(Error::new(WRONG_OBJECT_TYPE, message)
                    .detail(not_supported_for(&other))
                    .at(name.offset));
            }
        };
        let first = self.table.columns.len();
        for (position, column) in source.live_columns() {
            let includes = |option| including.contains(&option);
            let origin =
                if column.generated.is_some() { LikeOption::Generated } else { LikeOption::Defaults };
            self.push_distinct(Column {
                default: column.default.clone().filter(|_| includes(origin) && column.identity.is_none()),
                generated: column.generated.filter(|_| includes(LikeOption::Generated)),
                tuning: ColumnTuning {
                    storage: column.tuning.storage.filter(|_| includes(LikeOption::Storage)),
                    compression: column.tuning.compression.filter(|_| includes(LikeOption::Compression)),
                    ..ColumnTuning::default()
                },
                identity: None,
                missing: None,
                not_null_name: column.not_null.then(|| source.not_null_name(position).into()),
                ..column.clone()
            })?;
        }
        Ok(Like { source, first, including })
    }

    fn copy_the_rest(&mut self, like: &Like) -> Result<()> {
        let Like { source, first, including } = like;
        let position_of =
            |original: usize| first + source.live_columns().take_while(|&(at, _)| at < original).count();
        for (original, column) in source.live_columns().filter(|_| including.contains(&LikeOption::Identity))
        {
            let Some(generation) = column.identity else { continue };
            let rule = self.ddl.identity_sequence(source, original).map(|it| {
                use SequenceOption::{Cache, Cycle, Increment, MaxValue, MinValue, Start};
                let bounds = [MinValue(Some(it.min)), MaxValue(Some(it.max))];
                [Increment(it.increment), Start(it.start), Cache(it.cache), Cycle(it.cycles)]
                    .into_iter()
                    .chain(bounds)
            });
            self.make_identity(
                position_of(original),
                generation,
                &rule.into_iter().flatten().collect::<Vec<_>>(),
            )?;
        }
        for check in source.checks.iter().filter(|_| including.contains(&LikeOption::Constraints)) {
            self.check_constraint_name_is_free(&check.name)?;
            self.table.checks.push(check.clone());
        }
        for index in self
            .ddl
            .catalog
            .indexes_of(source.oid)
            .iter()
            .filter(|_| including.contains(&LikeOption::Indexes))
        {
            let tablespace = self.ddl.catalog.tablespace_of(index.file);
            self.add_key(NewIndex { tablespace, ..NewIndex::like(index, position_of) })?;
            if let Some(copy) = self.indexes().last().filter(|_| including.contains(&LikeOption::Comments)) {
                self.ddl.copy_index_comment(index.oid, copy.oid)?;
            }
        }
        Ok(())
    }
}
