//! The progress bar of a long statement, on standard error. It is gone before anything else is printed.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use stampede_base::backend::Backend;
use stampede_base::progress::Phase;

/// A statement that ends sooner shows no bar.
const FIRST_DELAY: Duration = Duration::from_millis(250);
const REDRAW_INTERVAL: Duration = Duration::from_millis(80);
const BAR_CELLS: u64 = 24;

/// Goes back to the start of the line and erases it.
const ERASE_LINE: &str = "\r\x1b[K";

pub struct ProgressBar {
    is_enabled: bool,
    /// Of the current statement.
    state: Option<Arc<Mutex<State>>>,
}

#[derive(Default)]
struct State {
    /// How much of `\copy`'s file has been read. The engine cannot know its size.
    file: Option<(Phase, u64)>,
    is_drawn: bool,
    is_dismissed: bool,
}

/// Keeps the bar moving until it drops.
pub struct Watch {
    state: Arc<Mutex<State>>,
    _stop: Sender<()>,
}

impl ProgressBar {
    pub fn new(is_enabled: bool) -> Self {
        Self { is_enabled, state: None }
    }

    /// Follows the statement that `backend` is about to run.
    pub fn watch(&mut self, backend: &Arc<Backend>) -> Option<Watch> {
        if !self.is_enabled {
            return None;
        }
        let state = self.state.insert(Arc::default()).clone();
        let (stop, stopped) = mpsc::channel();
        let watch = Watch { state: state.clone(), _stop: stop };
        let (backend, started) = (backend.clone(), Instant::now());
        let redraw = move || {
            let mut delay = FIRST_DELAY;
            while stopped.recv_timeout(delay) == Err(RecvTimeoutError::Timeout) {
                state.lock().draw(backend.progress.read(), started.elapsed());
                delay = REDRAW_INTERVAL;
            }
        };
        thread::Builder::new().name("progress".into()).spawn(redraw).ok().map(|_| watch)
    }

    pub fn advance_file(&self, read_bytes: u64, size_bytes: Option<u64>) {
        if let Some(state) = &self.state {
            let phase = Phase { name: "loading", unit: "bytes", total: size_bytes };
            state.lock().file.get_or_insert((phase, 0)).1 += read_bytes;
        }
    }

    /// Erases the bar while `print` writes whole lines.
    pub fn make_room<T>(&self, print: impl FnOnce() -> T) -> T {
        let mut state = self.state.as_ref().map(|state| state.lock());
        state.iter_mut().for_each(|state| state.erase());
        print()
    }

    /// Erases the bar for the rest of the statement.
    pub fn dismiss(&mut self) {
        if let Some(state) = self.state.take() {
            state.lock().dismiss();
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.state.lock().dismiss();
    }
}

impl State {
    fn draw(&mut self, engine: Option<(Phase, u64)>, elapsed: Duration) {
        match self.file.or(engine) {
            Some((phase, done)) if !self.is_dismissed => {
                show(&format!("{ERASE_LINE}{}  {:.1} s", describe(phase, done), elapsed.as_secs_f64()));
                self.is_drawn = true;
            }
            _ => self.erase(),
        }
    }

    fn erase(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            show(ERASE_LINE);
        }
    }

    fn dismiss(&mut self) {
        self.erase();
        self.is_dismissed = true;
    }
}

fn describe(phase: Phase, done: u64) -> String {
    let Some(total) = phase.total.filter(|&total| total > 0) else {
        return format!("{}  {done} {}", phase.name, phase.unit);
    };
    let share = |whole: u64| (done.min(total) as f64 / total as f64 * whole as f64) as usize;
    let bar = "=".repeat(share(BAR_CELLS));
    format!("{}  [{bar:<width$}] {:>3}%", phase.name, share(100), width = BAR_CELLS as usize)
}

/// A bar that cannot be drawn is no reason to fail a statement.
fn show(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
