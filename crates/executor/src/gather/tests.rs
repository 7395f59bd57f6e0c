use stampede_base::Error;
use stampede_vector::Vector;

use super::*;

/// Morsel `m` has `m % 5` batches, each one row that holds `m`.
#[derive(Clone, Default)]
struct Numbers {
    failing: Option<usize>,
    morsel: usize,
    batches_left: usize,
}

const MORSELS: usize = 300;

impl Stream for Numbers {
    fn next(&mut self, _: usize) -> Result<Option<Batch>> {
        if Some(self.morsel) == self.failing {
            return Err(Error::internal("failing morsel"));
        }
        let batch =
            (self.batches_left > 0).then(|| Batch::new([Vector::from_vec(vec![self.morsel as i64])], 1));
        self.batches_left = self.batches_left.saturating_sub(1);
        Ok(batch)
    }

    fn morsels(&self) -> usize {
        MORSELS
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        assert!(
            morsel >= self.morsel && self.batches_left == 0,
            "a reader goes forwards, a whole morsel at a time"
        );
        (self.morsel, self.batches_left) = (morsel, morsel % 5);
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(self.clone()))
    }
}

/// Reads in a seeded mix of all the ways to read, and returns the rows before the end or the error.
fn read_all(mut gather: Gather<Batch>, random: &mut fastrand::Rng) -> (Vec<usize>, Result<()>) {
    let mut seen = Vec::new();
    loop {
        let before = seen.len();
        let mut take = |batch: Batch| {
            seen.push(batch.columns[0].fixed::<i64>()[0] as usize);
            Ok(if seen.len() % 7 == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        let outcome = match random.choice([None, Some(1), Some(ANY_ROWS)]).flatten() {
            Some(wanted) => gather.next(wanted).and_then(|batch| batch.map(take).transpose()).map(drop),
            None => gather.drain(&mut take),
        };
        if outcome.is_err() || seen.len() == before {
            return (seen, outcome);
        }
    }
}

#[test]
fn rows_and_errors_come_in_the_order_of_a_serial_run() {
    let mut random = fastrand::Rng::with_seed(1);
    for (threads, queue_bytes) in [(1, 1), (2, 1), (2, 1 << 20), (5, 1), (5, 500)] {
        for failing in [None, Some(0), Some(171)] {
            let numbers = Box::new(Numbers { failing, ..Numbers::default() });
            let (workers, budget) = (Workers::standalone(threads), Budget::standalone(queue_bytes));
            let gather = Gather::with(numbers, &workers, queue_bytes, budget);
            let (seen, outcome) = read_all(if random.bool() { gather.paced() } else { gather }, &mut random);
            let expected =
                (0..failing.unwrap_or(MORSELS)).flat_map(|morsel| std::iter::repeat_n(morsel, morsel % 5));
            assert_eq!(seen, expected.collect::<Vec<_>>());
            assert_eq!(outcome.is_err(), failing.is_some());
        }
    }
}
