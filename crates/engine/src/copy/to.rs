//! COPY TO. Workers encode the rows, and the session's thread writes them in order.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use stampede_base::progress::Count;
use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_NAME};
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Error, Result, progress};
use stampede_binder::TableScope;
use stampede_catalog::Table;
use stampede_copy::{Column, Encoder, Format, Options};
use stampede_executor::{Executable, Execution};
use stampede_plan::Plan;
use stampede_syntax::ast::Statement;
use stampede_vector::{Batch, ByteRows};
use stampede_wire::backend::copy_data;

use super::{Copy, columns_at, wire_format};
use crate::client::Client;
use crate::ddl::scan_plan;

/// A query that is ready to run, and the form of its rows.
struct Export {
    executable: Executable,
    execution: Execution,
    encoder: Encoder,
}

impl Copy<'_> {
    pub(super) fn write_table(
        &self,
        table: Arc<Table>,
        positions: &[usize],
        client: &mut dyn Client,
    ) -> Result<u64> {
        let (options, columns) = (self.options(Some(&table))?, columns_at(&table, positions));
        let names = self.context.names();
        let scope = TableScope::new(&names, table, Vec::new())?;
        let values = positions.iter().map(|&position| scope.table().column_expr(position)).collect();
        let plan = self.context.optimize(scan_plan(scope, values))?;
        self.write(&plan, self.context.execution(Vec::new()), options, columns, client)
    }

    pub(super) fn write_query(&self, query: &Statement, client: &mut dyn Client) -> Result<u64> {
        let options = self.options(None)?;
        let (plan, execution) = self.context.plan(query)?;
        let Some(outputs) = &plan.outputs else {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, "COPY query must have a RETURNING clause"));
        };
        let columns = outputs
            .iter()
            .map(|it| Column { name: it.name.clone(), ty: it.ty, has_default: false })
            .collect();
        self.write(&plan, execution, options, columns, client)
    }

    fn write(
        &self,
        plan: &Plan,
        execution: Execution,
        options: Options,
        columns: Vec<Column>,
        client: &mut dyn Client,
    ) -> Result<u64> {
        let (format, is_binary, width) =
            (wire_format(&options), options.format == Format::Binary, columns.len());
        let encoder = Encoder::new(options, columns, self.context.formats.clone())?;
        let export = Export { executable: self.context.compile(plan)?, execution, encoder };
        let _progress = progress::begin("copying", "rows", None);
        if let Some(path) = self.path {
            return export.into_file(path);
        }
        client.begin_copy_out(format, width)?;
        let rows = export.into_messages(is_binary, client)?;
        client.end_copy_out().map(|()| rows)
    }
}

impl Export {
    fn into_file(self, path: &str) -> Result<u64> {
        if !Path::new(path).is_absolute() {
            return Err(Error::new(INVALID_NAME, "relative path not allowed for COPY to file"));
        }
        let mut file = File::create(path).map_err(|cause| {
            Error::io(format!("could not open file \"{path}\" for writing"), &cause).hint(
                "COPY TO instructs the server process to write a file. You may want a client-side facility such as psql's \\copy.",
            )
        })?;
        let mut write = |bytes: &[u8]| {
            let _shown = wait::report(WaitEvent::CopyFileWrite);
            file.write_all(bytes).map_err(|cause| Error::io("could not write to COPY file", &cause))
        };
        write(&self.encoder.header()?)?;
        let sized = |batch| {
            encode(&self.encoder, &batch)
                .map(|rows| (rows.bytes().len(), rows))
                .map(|(size, rows)| (rows, size))
        };
        let rows = self.executable.run(self.execution, &sized, &mut |rows: ByteRows| write(rows.bytes()))?;
        write(self.encoder.trailer()).map(|()| rows)
    }

    /// Sends a message for each row. The binary header shares the first one, as clients expect.
    fn into_messages(self, is_binary: bool, client: &mut dyn Client) -> Result<u64> {
        let mut header = self.encoder.header()?;
        if !is_binary {
            send(client, &std::mem::take(&mut header))?;
        }
        let framed = |batch| {
            let (rows, mut frames) = (encode(&self.encoder, &batch)?, Vec::new());
            frames.reserve(rows.bytes().len() + rows.len() * FRAME_BYTES);
            rows.iter().for_each(|row| copy_data(&mut frames, row));
            let (first_bytes, size_bytes) = (rows.iter().next().map(<[u8]>::len), frames.len());
            Ok(((frames, first_bytes), size_bytes))
        };
        let rows = self.executable.run(self.execution, &framed, &mut |(frames, first_bytes): (
            Vec<u8>,
            Option<usize>,
        )| {
            let Some(first_bytes) = first_bytes.filter(|_| !header.is_empty()) else {
                return client.copy_data(&frames);
            };
            let (first, rest) = frames[FRAME_BYTES..].split_at(first_bytes);
            send(client, &[&std::mem::take(&mut header), first].concat())?;
            client.copy_data(rest)
        })?;
        send(client, &[&header, self.encoder.trailer()].concat()).map(|()| rows)
    }
}

/// A message's type and length.
const FRAME_BYTES: usize = 5;

fn encode(encoder: &Encoder, batch: &Batch) -> Result<ByteRows> {
    let mut rows = ByteRows::default();
    encoder.encode(batch, &mut rows)?;
    progress::advance(batch.rows as u64);
    progress::add(Count::Rows, batch.rows as u64);
    progress::add(Count::Bytes, rows.bytes().len() as u64);
    Ok(rows)
}

fn send(client: &mut dyn Client, data: &[u8]) -> Result<()> {
    if data.is_empty() {
        return Ok(());
    }
    let mut frame = Vec::new();
    copy_data(&mut frame, data);
    client.copy_data(&frame)
}
