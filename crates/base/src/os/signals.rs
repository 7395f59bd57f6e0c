//! What the system and the terminal tell a process.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH, SIGXFSZ};
use signal_hook::{flag, iterator};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum Signal {
    HangUp = SIGHUP,
    Interrupt = SIGINT,
    Quit = SIGQUIT,
    Terminate = SIGTERM,
    Resize = SIGWINCH,
}

impl Signal {
    /// What a shell reports for a process that this signal ended.
    pub fn exit_code(self) -> i32 {
        128 + self as i32
    }
}

/// Waits for signals, which no longer have their usual effect.
pub struct Signals {
    watched: &'static [Signal],
    arrivals: iterator::Signals,
}

impl Signals {
    pub fn watch(watched: &'static [Signal]) -> io::Result<Self> {
        Ok(Self { watched, arrivals: iterator::Signals::new(watched.iter().map(|&signal| signal as i32))? })
    }
}

impl Iterator for Signals {
    type Item = Signal;

    fn next(&mut self) -> Option<Signal> {
        let number = self.arrivals.forever().next()?;
        self.watched.iter().copied().find(|&signal| signal as i32 == number)
    }
}

/// Exits from the handler itself, whatever the threads are doing.
pub fn exit_at(signal: Signal) -> io::Result<()> {
    flag::register_conditional_shutdown(signal as i32, 0, Arc::new(AtomicBool::new(true))).map(drop)
}

/// A write past the limit on a file's size then fails, and does not end the process.
pub fn survive_file_size_limit() -> io::Result<()> {
    flag::register(SIGXFSZ, Arc::default()).map(drop)
}
