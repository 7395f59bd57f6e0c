//! Where lines come from: a script, or a person at a terminal.
//!
//! A script reads the same with a byte-order mark, CRLF line ends or no last line end.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use stampede_base::sqlstate::{IO_ERROR, QUERY_CANCELED};
use stampede_base::{Error, Result, Severity, utf8};

const BYTE_ORDER_MARK: &str = "\u{feff}";
const HISTORY_FILE: &str = ".stampede_history";
const HISTORY_ENTRIES: usize = 2000;

pub struct Input<'a> {
    source: Source<'a>,
    /// What errors call the script. With no name, they give no place.
    name: Option<String>,
    lines_read: u64,
    /// The rest of what was pasted or recalled, which the editor returns all at once.
    entered: VecDeque<String>,
}

enum Source<'a> {
    Script(Box<dyn BufRead + 'a>),
    Terminal { editor: Box<DefaultEditor>, history: Option<PathBuf> },
}

pub(super) enum Line {
    /// Without its line end.
    Text(String),
    Interrupted,
    End,
}

impl<'a> Input<'a> {
    fn new(source: Source<'a>, name: Option<&str>) -> Self {
        Self { source, name: name.map(str::to_owned), lines_read: 0, entered: VecDeque::new() }
    }

    pub fn script(reader: impl BufRead + 'a, name: Option<&str>) -> Self {
        Self::new(Source::Script(Box::new(reader)), name)
    }

    pub(super) fn file(path: &Path) -> Result<Self> {
        Ok(Self::script(BufReader::new(open_file(path)?), Some(&path.to_string_lossy())))
    }

    pub(super) fn standard(name: Option<&str>) -> Self {
        Self::script(BufReader::new(io::stdin()), name)
    }

    pub(super) fn terminal() -> Result<Self> {
        let config =
            rustyline::Config::builder().max_history_size(HISTORY_ENTRIES).map_err(terminal_error)?;
        let mut editor = Box::new(DefaultEditor::with_config(config.build()).map_err(terminal_error)?);
        let history = std::env::home_dir().map(|home| home.join(HISTORY_FILE));
        if let Some(Err(cause)) = history.as_ref().map(|path| editor.load_history(path)) {
            tracing::debug!("could not read the history: {cause}");
        }
        Ok(Self::new(Source::Terminal { editor, history }, None))
    }

    pub(super) fn is_interactive(&self) -> bool {
        matches!(self.source, Source::Terminal { .. })
    }

    /// What goes before an error: `load.sql:12: `, or nothing.
    pub(super) fn place(&self) -> String {
        self.name.as_ref().map(|name| format!("{name}:{}: ", self.lines_read)).unwrap_or_default()
    }

    pub(super) fn discard_entered_lines(&mut self) {
        self.entered.clear();
    }

    /// Puts a whole statement, however many lines it has, in the history.
    pub(super) fn remember(&mut self, text: &str) {
        let Source::Terminal { editor, history } = &mut self.source else { return };
        let added = editor.add_history_entry(text);
        if let Err(cause) =
            added.and_then(|_| history.iter().try_for_each(|path| editor.append_history(path)))
        {
            tracing::debug!("could not save the history: {cause}");
        }
    }

    pub(super) fn read_line(&mut self, prompt: impl FnOnce() -> String) -> Result<Line> {
        self.lines_read += 1;
        if let Some(line) = self.entered.pop_front() {
            return Ok(Line::Text(line));
        }
        match &mut self.source {
            Source::Terminal { editor, .. } => match editor.readline(&prompt()) {
                Ok(text) => {
                    self.entered = text.lines().map(str::to_owned).collect();
                    Ok(Line::Text(self.entered.pop_front().unwrap_or_default()))
                }
                Err(ReadlineError::Interrupted) => Ok(Line::Interrupted),
                Err(ReadlineError::Eof) => Ok(Line::End),
                Err(cause) => Err(terminal_error(cause)),
            },
            Source::Script(reader) => {
                let mut bytes = Vec::new();
                if reader.read_until(b'\n', &mut bytes).map_err(script_error)? == 0 {
                    self.lines_read -= 1;
                    return Ok(Line::End);
                }
                let line = utf8::check(without_line_end(&bytes))?;
                let line = if self.lines_read == 1 { line.trim_start_matches(BYTE_ORDER_MARK) } else { line };
                Ok(Line::Text(line.to_owned()))
            }
        }
    }

    /// Appends a line of COPY data as it is. Returns false at the end of the input, or, unless the data is
    /// binary, at the line `\.`.
    pub(super) fn read_copy_line(&mut self, is_binary: bool, out: &mut Vec<u8>) -> Result<bool> {
        let start = out.len();
        if let Source::Script(reader) = &mut self.source {
            self.lines_read += reader.read_until(b'\n', out).map_err(script_error)?.min(1) as u64;
        } else {
            match self.read_line(|| ">> ".to_owned())? {
                Line::Text(line) => out.extend(line.bytes().chain([b'\n'])),
                Line::Interrupted => {
                    return Err(Error::new(QUERY_CANCELED, "COPY from stdin failed: canceled by user"));
                }
                Line::End => {}
            }
        }
        if !is_binary && without_line_end(&out[start..]) == b"\\." {
            out.truncate(start);
        }
        Ok(out.len() > start)
    }
}

pub(super) fn open_file(path: &Path) -> Result<File> {
    File::open(path).map_err(|cause| Error::io(format_args!("could not open \"{}\"", path.display()), &cause))
}

fn without_line_end(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

fn script_error(cause: io::Error) -> Error {
    Error::io("could not read the script", &cause)
}

/// Fatal, as asking a broken terminal again would never end.
fn terminal_error(cause: ReadlineError) -> Error {
    Error::new(IO_ERROR, format!("could not read from the terminal: {cause}")).severity(Severity::Fatal)
}
