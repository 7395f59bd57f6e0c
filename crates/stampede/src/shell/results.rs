//! The shell as its session's client: receives one query's results, and moves COPY's data.

use std::io::Read;

use stampede_base::{Error, Notice, Result};
use stampede_engine::{Client, ResultColumn, read_rows};
use stampede_wire::Format;

use super::copy::Transfer;
use super::table::Table;
use super::{Input, Screen};

const COPY_CHUNK_BYTES: usize = 256 << 10;

/// The tags that psql shows after a table too, as they say what RETURNING's rows were.
const WRITING_TAGS: [&str; 4] = ["INSERT", "UPDATE", "DELETE", "MERGE"];

pub struct Results<'a, 'screen, 'input> {
    screen: &'a mut Screen<'screen>,
    input: &'a mut Input<'input>,
    transfer: Option<Transfer>,
    sql: &'a str,
    table: Option<Table>,
    /// The format of the COPY data that `input` still holds.
    unread_copy: Option<Format>,
    has_copied_to_screen: bool,
    chunk: Vec<u8>,
}

impl<'a, 'screen, 'input> Results<'a, 'screen, 'input> {
    pub fn new(
        screen: &'a mut Screen<'screen>,
        input: &'a mut Input<'input>,
        transfer: Option<Transfer>,
        sql: &'a str,
    ) -> Self {
        let (table, unread_copy, chunk) = (None, None, Vec::new());
        Self { screen, input, transfer, sql, table, unread_copy, has_copied_to_screen: false, chunk }
    }

    /// After a COPY has failed, the rest of its data must not be run as SQL.
    pub fn skip_unread_copy_data(&mut self) -> Result<()> {
        while self.unread_copy.is_some() && !self.input.is_interactive() {
            self.read_copy_data()?;
        }
        Ok(())
    }
}

impl Client for Results<'_, '_, '_> {
    fn columns(&mut self, columns: &[ResultColumn], _: &[Format]) -> Result<()> {
        self.table = Some(Table::new(columns, self.screen.options));
        Ok(())
    }

    fn rows(&mut self, frames: &[u8]) -> Result<()> {
        let table = self.table.as_mut().ok_or_else(|| Error::internal("rows came before their columns"))?;
        read_rows(frames).for_each(|row| table.push(&row));
        if table.is_full() { self.screen.write(table.take_page().as_bytes()) } else { Ok(()) }
    }

    fn complete(&mut self, tag: &str, rows: Option<u64>) -> Result<()> {
        let mut shows_tag = !std::mem::take(&mut self.has_copied_to_screen);
        if let Some(table) = self.table.take() {
            self.screen.write(table.finish().as_bytes())?;
            shows_tag = WRITING_TAGS.iter().any(|writing| tag.starts_with(writing));
        }
        match rows {
            _ if !shows_tag || self.screen.options.quiet => Ok(()),
            Some(rows) => self.screen.line(&format!("{tag} {rows}")),
            None => self.screen.line(tag),
        }
    }

    fn notice(&mut self, notice: &Notice) -> Result<()> {
        self.screen.report(notice, self.sql, &self.input.place())
    }

    fn begin_copy_in(&mut self, format: Format, _: usize) -> Result<()> {
        if self.transfer.is_some() {
            return Ok(());
        }
        self.unread_copy = Some(format);
        if self.input.is_interactive() {
            self.screen.line(r"Enter the rows, then \. on a line by itself.")?;
        }
        self.screen.flush()
    }

    fn read_copy_data(&mut self) -> Result<Option<&[u8]>> {
        self.chunk.clear();
        if let Some(Transfer::From { reader, size_bytes }) = &mut self.transfer {
            let read = reader.take(COPY_CHUNK_BYTES as u64).read_to_end(&mut self.chunk);
            let read_bytes = read.map_err(|cause| Error::io("could not read the file", &cause))?;
            self.screen.progress.advance_file(read_bytes as u64, *size_bytes);
        }
        while let Some(format) = self.unread_copy.filter(|_| self.chunk.len() < COPY_CHUNK_BYTES) {
            if !self.input.read_copy_line(format == Format::Binary, &mut self.chunk)? {
                self.unread_copy = None;
            }
        }
        Ok(Some(&self.chunk[..]).filter(|chunk| !chunk.is_empty()))
    }

    fn begin_copy_out(&mut self, _: Format, _: usize) -> Result<()> {
        match &mut self.transfer {
            Some(Transfer::To(file)) => file.create()?,
            _ => self.has_copied_to_screen = true,
        }
        Ok(())
    }

    fn copy_data(&mut self, mut frames: &[u8]) -> Result<()> {
        while let Some((&[_tag, length @ ..], rest)) = frames.split_first_chunk::<5>() {
            let data;
            (data, frames) = rest.split_at(u32::from_be_bytes(length) as usize - length.len());
            match &mut self.transfer {
                Some(Transfer::To(file)) => file.write(data)?,
                _ => self.screen.write(data)?,
            }
        }
        Ok(())
    }

    fn end_copy_out(&mut self) -> Result<()> {
        match &mut self.transfer {
            Some(Transfer::To(file)) => file.finish(),
            _ => Ok(()),
        }
    }
}
