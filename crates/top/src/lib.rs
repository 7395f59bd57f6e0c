//! `stampede top`: a live view of a running server, in a terminal.
//!
//! It is an ordinary client, and knows only what the SQL views tell its role. Keys, signals and samples each have a
//! thread that sends events to the one that draws, so a server that hangs never freezes the screen.

mod blocking;
mod keys;
mod sample;
mod server;
mod terminal;
#[cfg(test)]
mod tests;
mod view;

use std::io::{self, IsTerminal};
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use ratatui::termion::event::Key;
use stampede_base::os::{Signal, Signals};
use stampede_base::sqlstate::OBJECT_NOT_IN_PREREQUISITE_STATE;
use stampede_base::{Error, Result};
use stampede_client::Options;

use crate::sample::Sample;
use crate::server::Server;
use crate::view::View;

/// How much longer than the interval a sample may take before the screen says that it is out of date.
const PATIENCE: Duration = Duration::from_secs(3);
const MAX_QUEUED_EVENTS: usize = 16;

/// When to ask for a password on the terminal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prompt {
    Never,
    IfNeeded,
    Always,
}

enum Event {
    Sampled(Result<Sample>),
    Pressed(Key),
    Resized,
    Ended(Result<()>),
}

/// Shows a sample every `interval` until the user quits. Only the first connection must succeed.
pub fn run(options: Options, prompt: Prompt, interval: Duration) -> Result<()> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, "top needs a terminal")
            .hint("A script can query pg_stat_activity and pg_wait_history."));
    }
    let mut server = Server::connect(options, prompt)?;
    let mut view = View::new(server.name(), server.sample()?);
    let watched = &[Signal::Resize, Signal::Interrupt, Signal::Terminate, Signal::HangUp, Signal::Quit];
    let mut signals = Signals::watch(watched).map_err(terminal::failed)?;
    let mut screen = terminal::take_over().map_err(terminal::failed)?;

    let (sender, events) = mpsc::sync_channel(MAX_QUEUED_EVENTS);
    forward(&sender, || keys::read(&mut io::stdin().lock()).map(Event::Pressed))?;
    forward(&sender, move || (signals.next()? == Signal::Resize).then_some(Event::Resized))?;
    forward(&sender, move || {
        thread::sleep(interval);
        Some(Event::Sampled(server.sample()))
    })?;

    let mut sampled_at = Instant::now();
    loop {
        if sampled_at.elapsed() > interval + PATIENCE {
            view.note_silence(sampled_at.elapsed());
        }
        screen.draw(|frame| view.draw(frame.area(), frame.buffer_mut())).map_err(terminal::failed)?;
        match events.recv_timeout(Duration::from_secs(1)) {
            Ok(Event::Sampled(sample)) => {
                sampled_at = Instant::now();
                view.update(sample);
            }
            Ok(Event::Pressed(Key::Char('q') | Key::Ctrl('c'))) => return Ok(()),
            Ok(Event::Pressed(key)) => view.press(key),
            Ok(Event::Ended(outcome)) => return outcome,
            Ok(Event::Resized) | Err(_) => {}
        }
    }
}

/// Sends events from a new thread. When `next` gives none, or panics, the program ends by way of the drawing thread,
/// which restores the terminal.
fn forward(sender: &SyncSender<Event>, next: impl FnMut() -> Option<Event> + Send + 'static) -> Result<()> {
    let sender = sender.clone();
    let work = move || {
        let send_all = || std::iter::from_fn(next).all(|event| sender.send(event).is_ok());
        let outcome = panic::catch_unwind(AssertUnwindSafe(send_all)).map(drop);
        // The drawing thread may have ended first.
        let _ = sender.send(Event::Ended(outcome.map_err(|panic| Error::from_panic(&*panic))));
    };
    thread::Builder::new()
        .spawn(work)
        .map(drop)
        .map_err(|cause| Error::io("could not start a thread", &cause))
}
