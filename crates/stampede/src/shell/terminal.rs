//! Joins a shell to the process: its standard streams and Ctrl-C.

use std::io::{self, BufWriter, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::{process, thread};

use stampede_base::os::{Signal, Signals};
use stampede_base::{Error, Result};
use stampede_engine::Login;

use super::progress::ProgressBar;
use super::statements::Item;
use super::{Input, Next, Options, Screen, Shell};
use crate::{Setting, directory};

pub enum Work {
    /// Each is one backslash command, or SQL that runs as one transaction.
    Commands(Vec<String>),
    File(PathBuf),
    /// A dialogue on a terminal, and a script otherwise.
    StandardInput,
}

/// Returns whether all the work succeeded. A dialogue always does.
pub fn run(dir: &Path, settings: Vec<Setting>, work: Work, mut options: Options) -> Result<bool> {
    // A mistyped script name must not leave a new directory behind.
    let mut input = match &work {
        Work::File(path) => Input::file(path)?,
        Work::StandardInput if io::stdin().is_terminal() => Input::terminal()?,
        Work::StandardInput => Input::standard(Some("<stdin>")),
        Work::Commands(_) => Input::standard(None),
    };
    options.timing |= input.is_interactive();
    directory::with_engine(dir, settings, |engine| {
        let mut screen = Screen::new(BufWriter::new(io::stdout()), Some(Box::new(io::stderr())), options);
        screen.progress = ProgressBar::new(io::stderr().is_terminal());
        if input.is_interactive() {
            screen.line(concat!(
                "Stampede ",
                env!("CARGO_PKG_VERSION"),
                ". Type \\? for help, \\q to quit."
            ))?;
            screen.flush()?;
        }
        let mut shell =
            Shell::new(engine.connect(Login { user: engine.first_role().0, ..Login::default() })?, screen);
        cancel_on_interrupt(&shell).map_err(|cause| Error::io("could not handle Ctrl-C", &cause))?;
        let succeeded = match work {
            Work::Commands(commands) => run_commands(&mut shell, commands, &mut input)?,
            _ => shell.run(&mut input)? || input.is_interactive(),
        };
        shell.screen.flush().map(|()| succeeded)
    })
}

fn run_commands(shell: &mut Shell<'_>, commands: Vec<String>, input: &mut Input<'_>) -> Result<bool> {
    for text in commands {
        let item = if text.trim_start().starts_with('\\') { Item::Command(text) } else { Item::Sql(text) };
        if shell.run_item(&item, input)? != Next::Continue {
            break;
        }
    }
    Ok(!shell.has_failed)
}

/// The first Ctrl-C cancels the statement. A second one, before the first has taken effect, exits at once,
/// which is as safe as a crash.
fn cancel_on_interrupt(shell: &Shell<'_>) -> io::Result<()> {
    let signals = Signals::watch(&[Signal::Interrupt])?;
    let (backend, interrupted) = (shell.session.backend().clone(), shell.interrupted.clone());
    let watch = move || {
        for _ in signals {
            if interrupted.swap(true, Relaxed) {
                process::exit(Signal::Interrupt.exit_code());
            }
            backend.cancel();
        }
    };
    thread::Builder::new().name("interrupts".into()).spawn(watch).map(drop)
}
