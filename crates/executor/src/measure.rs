//! Counts rows and time for EXPLAIN ANALYZE. Without it, no operator is wrapped and a meter does nothing.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use stampede_base::Result;
use stampede_plan::{Actual, Actuals, Fact, Node};
use stampede_vector::Batch;

use crate::context::Context;
use crate::stream::{Operator, Stream};

#[derive(Default)]
pub(crate) struct Meters(HashMap<usize, Arc<Mutex<Actual>>>);

impl Meters {
    pub fn of(&mut self, node: &Node) -> Meter {
        Meter(Some(self.0.entry(Actuals::key_of(node)).or_default().clone()))
    }

    pub fn read(&self) -> Actuals {
        self.0.iter().map(|(&key, actual)| (key, actual.lock().clone())).collect()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Meter(Option<Arc<Mutex<Actual>>>);

impl Meter {
    /// Counts add up, the largest size stays, and so does the latest text.
    #[inline]
    pub fn record(&self, label: &'static str, fact: Fact) {
        self.update(|actual| match (actual.facts.iter_mut().find(|(known, _)| *known == label), fact) {
            (Some((_, Fact::Count(total))), Fact::Count(more)) => *total += more,
            (Some((_, Fact::Bytes(largest))), Fact::Bytes(size)) => *largest = size.max(*largest),
            (Some((_, known)), _) => *known = fact,
            (None, _) => actual.facts.push((label, fact)),
        });
    }

    /// For an operator that may spill.
    pub fn record_space(&self, memory_bytes: usize, disk_bytes: u64) {
        self.record("Peak Memory Usage", Fact::Bytes(memory_bytes as u64));
        if disk_bytes > 0 {
            self.record("Disk Usage", Fact::Bytes(disk_bytes));
        }
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// For a node whose work is done without opening it.
    pub fn add_runs(&self, loops: usize, rows: usize, reading: Duration) {
        self.update(|actual| {
            actual.loops += loops as u64;
            actual.rows += rows as u64;
            actual.reading += reading;
        });
    }

    pub fn wrap(self, inner: Arc<dyn Operator>) -> Arc<dyn Operator> {
        if self.0.is_some() { Arc::new(Metered { inner, meter: self }) } else { inner }
    }

    #[inline]
    fn update(&self, change: impl FnOnce(&mut Actual)) {
        if let Some(actual) = &self.0 {
            change(&mut actual.lock());
        }
    }
}

struct Metered {
    inner: Arc<dyn Operator>,
    meter: Meter,
}

impl Operator for Metered {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let began = Instant::now();
        let inner = self.inner.clone().open(context)?;
        self.meter.update(|actual| {
            actual.loops += 1;
            actual.startup += began.elapsed();
        });
        Ok(Box::new(MeteredStream {
            inner,
            meter: self.meter.clone(),
            spent: Duration::ZERO,
            longest: Arc::default(),
        }))
    }
}

struct MeteredStream {
    inner: Box<dyn Stream>,
    meter: Meter,
    spent: Duration,
    /// The most that any fork has spent.
    longest: Arc<Mutex<Duration>>,
}

impl MeteredStream {
    fn add(&mut self, rows: usize, spent: Duration) {
        self.spent += spent;
        let mut longest = self.longest.lock();
        self.meter.update(|actual| {
            actual.rows += rows as u64;
            actual.reading += self.spent.saturating_sub(*longest);
        });
        *longest = self.spent.max(*longest);
    }
}

impl Stream for MeteredStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        let began = Instant::now();
        let batch = self.inner.next(wanted)?;
        self.add(batch.as_ref().map_or(0, |batch| batch.rows), began.elapsed());
        Ok(batch)
    }

    fn morsels(&self) -> usize {
        self.inner.morsels()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        let began = Instant::now();
        self.inner.start(morsel)?;
        self.add(0, began.elapsed());
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        let (meter, longest) = (self.meter.clone(), self.longest.clone());
        Some(Box::new(Self { inner: self.inner.fork()?, meter, spent: Duration::ZERO, longest }))
    }

    fn drain(&mut self, emit: &mut dyn FnMut(Batch) -> Result<ControlFlow<()>>) -> Result<()> {
        let (began, mut rows, mut emitting) = (Instant::now(), 0, Duration::ZERO);
        self.inner.drain(&mut |batch| {
            rows += batch.rows;
            let began = Instant::now();
            emit(batch).inspect(|_| emitting += began.elapsed())
        })?;
        self.add(rows, began.elapsed().saturating_sub(emitting));
        Ok(())
    }
}
