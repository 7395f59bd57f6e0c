//! Lays rows out as psql does.
//!
//! Rows are held back so that their columns can be measured, but only a page of them: a larger result is
//! printed as it comes, and its columns may widen from one page to the next.

use std::iter::repeat_n;

use stampede_base::printable::escape_text;
use stampede_engine::ResultColumn;
use stampede_types::Category;
use unicode_width::UnicodeWidthStr;

use super::Options;

const PAGE_BYTES: usize = 16 << 20;
const TAB_STOP: usize = 8;

#[derive(Clone, Copy)]
enum Alignment {
    Left,
    Right,
    Centre,
}

struct Column {
    alignment: Alignment,
    width: usize,
}

pub struct Table {
    options: Options,
    columns: Vec<Column>,
    /// Taken by the first page.
    header: Option<Vec<String>>,
    page: Vec<Vec<String>>,
    page_bytes: usize,
    row_count: u64,
}

impl Table {
    pub fn new(result: &[ResultColumn], options: Options) -> Self {
        let column = |column: &ResultColumn| {
            let is_number = column.ty.category() == Category::Numeric;
            Column { alignment: if is_number { Alignment::Right } else { Alignment::Left }, width: 0 }
        };
        let columns = result.iter().map(column).collect();
        let mut table =
            Self { options, columns, header: None, page: Vec::new(), page_bytes: 0, row_count: 0 };
        let header = table.measure(result.iter().map(|column| column.name.as_bytes()));
        table.header = (!options.tuples_only).then_some(header);
        table
    }

    pub fn push(&mut self, row: &[Option<&[u8]>]) {
        self.row_count += 1;
        if !row.is_empty() {
            let cells = self.measure(row.iter().map(|value| value.unwrap_or_default()));
            self.page_bytes += cells.iter().map(|cell| size_of::<String>() + cell.len()).sum::<usize>();
            self.page.push(cells);
        }
    }

    pub fn is_full(&self) -> bool {
        self.page_bytes >= PAGE_BYTES
    }

    pub fn take_page(&mut self) -> String {
        let mut out = String::new();
        if let Some(header) = self.header.take() {
            self.draw_row(&header, true, &mut out);
            if self.options.aligned {
                let rules: Vec<_> = self.columns.iter().map(|column| "-".repeat(column.width)).collect();
                out += &format!("-{}-\n", rules.join("-+-"));
            }
        }
        for row in std::mem::take(&mut self.page) {
            self.draw_row(&row, false, &mut out);
        }
        self.page_bytes = 0;
        out
    }

    pub fn finish(mut self) -> String {
        let mut out = self.take_page();
        if !self.options.tuples_only {
            out += &format!("({} row{})\n", self.row_count, if self.row_count == 1 { "" } else { "s" });
        }
        out + if self.options.aligned { "\n" } else { "" }
    }

    /// Turns values into what is shown, and widens the columns to hold them.
    fn measure<'a>(&mut self, values: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
        let cell = |(value, column): (&[u8], &mut Column)| {
            let text = String::from_utf8_lossy(value);
            if !self.options.aligned {
                return text.into_owned();
            }
            let text = expand_tabs(&escape_text(&text));
            column.width = text.split('\n').map(UnicodeWidthStr::width).fold(column.width, usize::max);
            text
        };
        values.zip(&mut self.columns).map(cell).collect()
    }

    /// A value of several lines takes several, each but its last marked with `+`.
    fn draw_row(&self, cells: &[String], is_header: bool, out: &mut String) {
        if !self.options.aligned {
            out.extend([&cells.join("|"), "\n"]);
            return;
        }
        let mut lines: Vec<_> = cells.iter().map(|cell| cell.split('\n').peekable()).collect();
        while lines.iter_mut().any(|rest| rest.peek().is_some()) {
            for (index, (rest, column)) in lines.iter_mut().zip(&self.columns).enumerate() {
                let text = rest.next();
                let slack = column.width - text.map_or(0, UnicodeWidthStr::width);
                let before = match if is_header { Alignment::Centre } else { column.alignment } {
                    Alignment::Right if text.is_some() => slack,
                    Alignment::Centre => slack / 2,
                    _ => 0,
                };
                out.push_str(if index == 0 { " " } else { "| " });
                out.extend(repeat_n(' ', before));
                out.push_str(text.unwrap_or(""));
                let continues = rest.peek().is_some();
                if continues || is_header || index + 1 < self.columns.len() {
                    out.extend(repeat_n(' ', slack - before));
                    out.push(if continues { '+' } else { ' ' });
                }
            }
            out.push('\n');
        }
    }
}

fn expand_tabs(text: &str) -> String {
    let mut expanded = String::with_capacity(text.len());
    for piece in text.split_inclusive('\t') {
        let before_tab = piece.strip_suffix('\t');
        expanded.push_str(before_tab.unwrap_or(piece));
        // Each piece starts at a tab stop.
        if let Some(line) = before_tab.and_then(|text| text.rsplit('\n').next()) {
            expanded.extend(repeat_n(' ', TAB_STOP - line.width() % TAB_STOP));
        }
    }
    expanded
}
