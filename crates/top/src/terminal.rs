//! Borrows the user's terminal. Guards give it back as it was, on a panic too.

use std::fs::File;
use std::io::{self, Write};

use ratatui::Terminal;
use ratatui::backend::TermionBackend;
use ratatui::termion::input::TermRead;
use ratatui::termion::raw::{IntoRawMode, RawTerminal};
use ratatui::termion::screen::{AlternateScreen, IntoAlternateScreen};
use stampede_base::{Error, os};

/// Until it drops, keys arrive unechoed and one by one, and drawing goes to the alternate screen.
pub type Screen = Terminal<TermionBackend<AlternateScreen<RawTerminal<File>>>>;

pub fn take_over() -> io::Result<Screen> {
    // Unbuffered, so that the main screen is back before an error is printed.
    let output = os::unbuffered_stdout()?.into_raw_mode()?.into_alternate_screen()?;
    Terminal::new(TermionBackend::new(output))
}

/// `None` if the user gives up with Ctrl-C or Ctrl-D.
pub fn ask_secret(question: &str) -> io::Result<Option<String>> {
    // Echo is off before the question shows, so that no quick answer is seen.
    let mut output = io::stdout().into_raw_mode()?;
    write!(output, "{question}").and_then(|()| output.flush())?;
    let answer = TermRead::read_line(&mut io::stdin());
    write!(output, "\r\n").and(answer)
}

pub fn failed(cause: io::Error) -> Error {
    Error::io("could not use the terminal", &cause)
}
