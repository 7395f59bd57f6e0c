//! COPY FROM: what is settled before the first byte is read.

use std::sync::Arc;

use stampede_base::sqlstate::OBJECT_NOT_IN_PREREQUISITE_STATE;
use stampede_base::workers::Workers;
use stampede_base::{Error, Result};
use stampede_binder::TableScope;
use stampede_catalog::Table;
use stampede_copy::Parser;
use stampede_executor::Loader;
use stampede_functions::cast::check_domains;

use super::completion::Completion;
use super::input::Input;
use super::pipeline::Pipeline;
use super::{Copy, columns_at, wire_format};
use crate::client::Client;

impl Copy<'_> {
    pub(super) fn read_into(
        &self,
        table: Arc<Table>,
        positions: &[usize],
        client: &mut dyn Client,
    ) -> Result<u64> {
        let (context, catalog) = (self.context, &self.context.session.catalog);
        if !table.is_temporary() {
            context.check_writable("COPY FROM")?;
        }
        // A default or a check may call a function, which must not give the table another file or index.
        let _in_use = context.session.tables_in_use.add(&[table.oid].into());
        let names = context.names();
        let mut scope = TableScope::new(&names, table.clone(), catalog.indexes_of(table.oid))?;
        let options = self.options(Some(&table))?;
        let marks_defaults = self.statement.options.iter().any(|option| option.name == "default");
        let mut completion =
            Completion::compile(&mut scope, positions, marks_defaults, self.statement.filter.as_ref())?;
        let (format, freezes) = (wire_format(&options), options.freeze);
        let mut parser =
            Parser::new(options, &table.name, columns_at(&table, positions), context.formats.clone())?;

        let host = context.clone();
        let calls_session = parser.skip_by(Box::new(move |ty, value| check_domains(ty, value, &*host)));

        let (mut execution, mut host) = (context.execution(Vec::new()), Arc::clone(context));
        if completion.takes_rows_in_turn {
            // Functions that are not volatile keep the statement's snapshot, and so see none of its rows.
            let in_use = context.session.tables_in_use.add(&[table.oid].into());
            host = Arc::new(context.nested(context.nesting.running(&execution.snapshot, false, in_use)));
            execution.host = host.clone();
        }
        let helpers =
            execution.settings.max_parallel_maintenance_workers.min(execution.settings.max_parallel_workers);
        let workers = Workers::from_pool(&execution.resources.pool, if calls_session { 0 } else { helpers });
        let mut loader = Loader::new(scope.table(), execution)?;
        if completion.takes_rows_in_turn {
            loader.insert_directly();
        }
        completion.is_stateful |= loader.inserts_directly();
        let mut input = match self.path {
            Some(path) => Input::from_file(path, parser.splitter())?,
            None => {
                client.begin_copy_in(format, positions.len())?;
                Input::from_client(client, parser.splitter())
            }
        };
        // Loaded rows never need freezing, so the option has only its condition left. It is checked once
        // the data is on its way, or psql would take that for statements.
        if freezes && !catalog.has_new_file(table.oid, self.subtransaction) {
            let message = "cannot perform COPY FREEZE because the table was not created or truncated in the current subtransaction";
            return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message));
        }
        Pipeline::new(&parser, &completion, &loader, &*host).run(&mut input, &workers)?;
        loader.finish()
    }
}
