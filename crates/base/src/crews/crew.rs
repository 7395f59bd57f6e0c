//! One crew: its connections, the threads on duty, and the spare ones.
//!
//! A thread is *on duty* while it listens, or takes a turn from which it has not stepped aside. Unless the crew's
//! full number is on duty, at least one thread listens. The crew's lock is the last that any thread takes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Guest;
use super::listener::{Listener, News};
use crate::stack::THREAD_STACK_BYTES;

/// A turn that computes for longer than this is stood aside, and so is its guest's next turn, from the start.
const LONG_TURN: Duration = Duration::from_millis(1);
/// How often a busy crew is searched for long turns.
const WATCH_INTERVAL: Duration = Duration::from_millis(2);
/// A spare thread that is not called for this long ends.
const SPARE_LIFETIME: Duration = Duration::from_secs(10);

thread_local! {
    /// The crew that this thread belongs to, and the guest whose turn it is taking, until that turn first waits.
    static POST: RefCell<Option<(Arc<Crew>, Option<u64>)>> = const { RefCell::new(None) };
}

pub struct Crew {
    size: usize,
    listener: Listener,
    state: Mutex<State>,
    /// Signalled when the last listener takes a turn.
    none_listens: Condvar,
}

#[derive(Default)]
struct State {
    seats: BTreeMap<u64, Seat>,
    next_guest: u64,
    /// Includes threads that have been called and are on their way.
    listening: usize,
    /// The guest, and the start, of each turn whose thread is on duty.
    turns: Vec<(u64, Instant)>,
    /// The latest is called first, as its stack is the likeliest to be in cache.
    spares: Vec<Thread>,
}

#[derive(Default)]
struct Seat {
    /// Absent during its turn.
    guest: Option<Box<dyn Guest>>,
    has_news: bool,
    has_hung_up: bool,
    had_long_turn: bool,
}

/// To be called before any wait.
pub fn step_aside() {
    POST.with_borrow_mut(|post| {
        if let Some((crew, guest)) = post
            && let Some(guest) = guest.take()
        {
            let mut state = crew.state.lock();
            state.end_duty(guest);
            crew.keep_one_listening(state);
        }
    });
}

impl Crew {
    pub fn start(size: usize) -> io::Result<Arc<Self>> {
        let (listener, state) = (Listener::new()?, Mutex::default());
        let crew = Arc::new(Self { size, listener, state, none_listens: Condvar::new() });
        let watched = crew.clone();
        thread::Builder::new().name("crew watch".into()).spawn(move || watched.watch())?;
        Ok(crew)
    }

    pub fn guests(&self) -> usize {
        self.state.lock().seats.len()
    }

    pub fn adopt(&self, guest: Box<dyn Guest>) -> io::Result<()> {
        let mut state = self.state.lock();
        let id = state.next_guest;
        state.next_guest += 1;
        self.listener.watch(guest.as_fd(), id)?;
        state.seats.insert(id, Seat { guest: Some(guest), ..Seat::default() });
        Ok(())
    }

    /// Stands aside the turns that run long without waiting. It sleeps for as long as some thread listens.
    fn watch(self: Arc<Self>) {
        loop {
            let mut state = self.state.lock();
            if state.listening > 0 {
                self.none_listens.wait(&mut state);
            }
            state.turns.retain(|(_, began)| began.elapsed() < LONG_TURN);
            self.keep_one_listening(state);
            thread::sleep(WATCH_INTERVAL);
        }
    }

    fn keep_one_listening(self: &Arc<Self>, mut state: MutexGuard<'_, State>) {
        if state.listening > 0 {
            return;
        }
        if state.turns.len() >= self.size {
            drop(state);
            self.none_listens.notify_one();
            return;
        }
        state.listening += 1;
        let spare = state.spares.pop();
        drop(state);
        if let Some(spare) = spare {
            return spare.unpark();
        }
        let (crew, thread) = (self.clone(), thread::Builder::new().stack_size(THREAD_STACK_BYTES));
        if thread.name("session".into()).spawn(move || crew.work()).is_err() {
            // The watch tries again.
            self.state.lock().listening -= 1;
            self.none_listens.notify_one();
        }
    }

    fn work(self: Arc<Self>) {
        POST.set(Some((self.clone(), None)));
        loop {
            let Some(mut state) = self.attend(self.listener.wait()) else { continue };
            if state.listening + state.turns.len() < self.size {
                state.listening += 1;
            } else if !wait_as_spare(state) {
                return;
            }
        }
    }

    /// Takes the guest's turns until it has no more news. Returns `None` if the thread never stopped listening.
    fn attend(self: &Arc<Self>, News { guest: id, is_last }: News) -> Option<MutexGuard<'_, State>> {
        let mut state = self.state.lock();
        let seat = state.seats.get_mut(&id)?;
        seat.has_hung_up |= is_last;
        seat.has_news = seat.guest.is_none();
        let (mut guest, began) = (seat.guest.take()?, Instant::now());
        if !seat.had_long_turn {
            state.turns.push((id, began));
        }
        state.listening -= 1;
        self.keep_one_listening(state);
        replace_turn(Some(id));
        while guest.take_turn().is_continue() {
            let mut state = self.state.lock();
            let seat = state.seats.entry(id).or_default();
            if !std::mem::take(&mut seat.has_news) && !seat.has_hung_up {
                let has_waited = replace_turn(None).is_none();
                (seat.guest, seat.had_long_turn) = (Some(guest), !has_waited && began.elapsed() > LONG_TURN);
                state.end_duty(id);
                return Some(state);
            }
        }
        // Ending a session is part of its turn: it may have much to roll back.
        drop(guest);
        replace_turn(None);
        let mut state = self.state.lock();
        state.seats.remove(&id);
        state.end_duty(id);
        Some(state)
    }
}

impl State {
    fn end_duty(&mut self, guest: u64) {
        self.turns.retain(|&(other, _)| other != guest);
    }
}

fn replace_turn(guest: Option<u64>) -> Option<u64> {
    POST.with_borrow_mut(|post| std::mem::replace(&mut post.as_mut()?.1, guest))
}

/// Returns whether the thread was called to listen, which its caller shows by taking it off the list.
fn wait_as_spare(mut state: MutexGuard<'_, State>) -> bool {
    let (me, deadline) = (thread::current(), Instant::now() + SPARE_LIFETIME);
    state.spares.push(me.clone());
    while let Some(position) = state.spares.iter().rposition(|spare| spare.id() == me.id()) {
        let Some(remaining) = deadline.checked_duration_since(Instant::now()) else {
            state.spares.remove(position);
            return false;
        };
        MutexGuard::unlocked(&mut state, || thread::park_timeout(remaining));
    }
    true
}
