//! The pool's threads, and how they are shared among jobs.
//!
//! After each step a thread goes to the job that has had help least recently, so jobs share the pool evenly.
//! A leader wakes one thread, and each wakes two more, so that starting many costs the leader no more than starting one.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::profile::Holding;
use crate::backend::{self, Backend};
use crate::stack::THREAD_STACK_BYTES;
use crate::wait::{self, WaitEvent};

/// What a helper's step found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Worked,
    /// There is nothing to do. Helpers stay away until the next [`Crew::invite`].
    Idle,
}

type StepFn<'a> = &'a (dyn Fn(usize) -> Step + Sync);

/// Its threads end when it drops.
pub struct WorkerPool {
    shared: Arc<Shared>,
    size: usize,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    work_arrived: Condvar,
    step_ended: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    last_job_id: u64,
    is_closed: bool,
}

struct Job {
    id: u64,
    step: StepFn<'static>,
    backend: Option<Arc<Backend>>,
    free_seats: Vec<usize>,
    running_steps: usize,
    wants_help: bool,
    /// Lets a step's `Idle` be ignored when an invitation has overtaken it.
    invitations: u64,
    is_ending: bool,
}

impl State {
    fn job(&mut self, id: u64) -> &mut Job {
        self.jobs.iter_mut().find(|job| job.id == id).expect("a job stays listed until its steps have ended")
    }
}

impl WorkerPool {
    /// Starts `size` threads, or as many as the system allows.
    pub fn new(size: usize) -> Arc<Self> {
        let shared = Arc::new(Shared::default());
        let spawn = |&number: &usize| {
            let shared = shared.clone();
            let thread = std::thread::Builder::new().name(format!("worker-{number}"));
            let run = move || {
                crate::usage::count_as_worker(number);
                shared.serve()
            };
            thread.stack_size(THREAD_STACK_BYTES).spawn(run).is_ok()
        };
        let size = (0..size).take_while(spawn).count();
        Arc::new(Self { shared, size })
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for WorkerPool {
    fn drop(&mut self) {
        self.shared.state.lock().is_closed = true;
        self.shared.work_arrived.notify_all();
    }
}

impl Shared {
    fn serve(&self) {
        let mut state = self.state.lock();
        while !state.is_closed {
            let is_open = |job: &Job| job.wants_help && !job.is_ending && !job.free_seats.is_empty();
            let Some(mut job) = state.jobs.iter().position(is_open).and_then(|at| state.jobs.remove(at))
            else {
                self.work_arrived.wait(&mut state);
                continue;
            };
            let holding = Holding::start();
            let seat = job.free_seats.pop().expect("an open job has a free seat");
            job.running_steps += 1;
            let (id, step, backend, invitations) = (job.id, job.step, job.backend.clone(), job.invitations);
            let more_helpers = job.free_seats.len().min(2);
            state.jobs.push_back(job);
            drop(holding);

            let outcome = MutexGuard::unlocked(&mut state, || {
                (0..more_helpers).for_each(|_| _ = self.work_arrived.notify_one());
                let _installed = backend.as_ref().map(Backend::install);
                catch_unwind(AssertUnwindSafe(|| step(seat))).unwrap_or(Step::Idle)
            });

            let _holding = Holding::start();
            let job = state.job(id);
            job.free_seats.push(seat);
            job.running_steps -= 1;
            job.wants_help &= outcome == Step::Worked || job.invitations != invitations;
            if job.is_ending {
                self.step_ended.notify_all();
            }
        }
    }
}

/// The helpers of a running job. Dropping it waits for their steps to end.
pub struct Crew<'a> {
    job: Option<(&'a Shared, u64)>,
    step: PhantomData<StepFn<'a>>,
}

impl<'a> Crew<'a> {
    /// The caller must drop the crew, never leak it.
    pub(super) fn start(pool: Option<&'a WorkerPool>, helpers: usize, step: StepFn<'a>) -> Self {
        let job = pool.map(|pool| {
            // SAFETY: pool threads call `step` only while counted in `running_steps`, and `drop` below, which
            // runs before 'a ends, waits for that count to reach zero and then unlists the job.
            let step = unsafe { std::mem::transmute::<StepFn<'a>, StepFn<'static>>(step) };
            let mut state = pool.shared.state.lock();
            state.last_job_id += 1;
            let id = state.last_job_id;
            state.jobs.push_front(Job {
                id,
                step,
                backend: backend::current(),
                free_seats: (1..=helpers).rev().collect(),
                running_steps: 0,
                wants_help: false,
                invitations: 0,
                is_ending: false,
            });
            (&*pool.shared, id)
        });
        let crew = Self { job, step: PhantomData };
        crew.invite();
        crew
    }

    /// Tells the helpers that there is work again.
    pub fn invite(&self) {
        let Some((shared, id)) = self.job else { return };
        let mut state = shared.state.lock();
        let job = state.job(id);
        job.wants_help = true;
        job.invitations += 1;
        let has_free_seat = !job.free_seats.is_empty();
        drop(state);
        if has_free_seat {
            shared.work_arrived.notify_one();
        }
    }
}

impl Drop for Crew<'_> {
    fn drop(&mut self) {
        let Some((shared, id)) = self.job else { return };
        let mut state = shared.state.lock();
        state.job(id).is_ending = true;
        while state.job(id).running_steps > 0 {
            let _shown = wait::report(WaitEvent::ParallelFinish);
            shared.step_ended.wait(&mut state);
        }
        state.jobs.retain(|job| job.id != id);
    }
}
