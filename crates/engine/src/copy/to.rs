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
use stampede_vector::Batch;
use stampede_wire::backend::{copy_data, copy_data_with};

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
        let lines = |batch| encode(&self.encoder, &batch, 0);
        let rows = self.executable.run(self.execution, &lines, &mut |lines| write(&lines))?;
        write(self.encoder.trailer()).map(|()| rows)
    }

    /// Sends a message for each row. The binary header shares the first one, as clients expect.
    fn into_messages(self, is_binary: bool, client: &mut dyn Client) -> Result<u64> {
        let mut header = self.encoder.header()?;
        if !is_binary {
            send(client, &std::mem::take(&mut header))?;
        }
        let framed = |batch| encode(&self.encoder, &batch, FRAME_BYTES);
        let rows = self.executable.run(self.execution, &framed, &mut |frames| {
            let Some((&[_, length @ ..], rest)) =
                frames.split_first_chunk::<FRAME_BYTES>().filter(|_| !header.is_empty())
            else {
                return client.copy_data(&frames);
            };
            let (first, rest) = rest.split_at(u32::from_be_bytes(length) as usize - length.len());
            send(client, &[&std::mem::take(&mut header), first].concat())?;
            client.copy_data(rest)
        })?;
        send(client, &[&header, self.encoder.trailer()].concat()).map(|()| rows)
    }
}

/// A message's type and length.
const FRAME_BYTES: usize = 5;

/// The rows end to end, each in a message of its own unless `frame_bytes` is zero, and the memory that they take.
fn encode(encoder: &Encoder, batch: &Batch, frame_bytes: usize) -> Result<(Vec<u8>, usize)> {
    let (mut out, mut write_row) = (Vec::with_capacity(batch.memory_bytes()), encoder.rows_of(batch));
    for row in 0..batch.rows {
        match frame_bytes {
            0 => write_row(row, &mut out)?,
            _ => copy_data_with(&mut out, |out| write_row(row, out))?,
        }
    }
    progress::advance(batch.rows as u64);
    progress::add(Count::Rows, batch.rows as u64);
    progress::add(Count::Bytes, (out.len() - batch.rows * frame_bytes) as u64);
    let size_bytes = out.capacity();
    Ok((out, size_bytes))
}

fn send(client: &mut dyn Client, data: &[u8]) -> Result<()> {
    if data.is_empty() {
        return Ok(());
    }
    let mut frame = Vec::new();
    copy_data(&mut frame, data);
    client.copy_data(&frame)
}
