//! The values of `pg_snapshot` and `txid_snapshot`: which transactions a snapshot does not see.
//!
//! They are held in the protocol's form: the number of running ids, the two bounds, and those ids.

use stampede_base::sqlstate::INVALID_BINARY_REPRESENTATION;
use stampede_base::{Error, Result};

use crate::reader::Reader;
use crate::scalar::invalid_syntax;

#[derive(Clone, Debug, Default)]
pub struct TransactionSnapshot {
    /// Every transaction below this had finished.
    pub xmin: u64,
    /// None from this on had.
    pub xmax: u64,
    /// Those in between that had not, ascending.
    pub running: Vec<u64>,
}

impl TransactionSnapshot {
    pub fn read(value: &[u8]) -> Self {
        let numbers = value.get(4..).unwrap_or_default().as_chunks().0;
        let mut numbers = numbers.iter().map(|&bytes| u64::from_be_bytes(bytes));
        Self {
            xmin: numbers.next().unwrap_or(0),
            xmax: numbers.next().unwrap_or(0),
            running: numbers.collect(),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let numbers =
            [&self.xmin, &self.xmax].into_iter().chain(&self.running).flat_map(|id| id.to_be_bytes());
        (self.running.len() as u32).to_be_bytes().into_iter().chain(numbers).collect()
    }

    pub fn sees(&self, id: u64) -> bool {
        id < self.xmax && self.running.binary_search(&id).is_err()
    }

    pub(crate) fn parse(text: &[u8]) -> Result<Self> {
        let parsed = || {
            let number = |digits: &str| digits.trim_start().parse().ok();
            let (xmin, rest) = str::from_utf8(text).ok()?.split_once(':')?;
            let (xmax, running) = rest.split_once(':')?;
            let running = running.split_terminator(',').map(number).collect::<Option<_>>()?;
            Self { xmin: number(xmin)?, xmax: number(xmax)?, running }.checked()
        };
        parsed().ok_or_else(|| invalid_syntax("pg_snapshot", text))
    }

    pub(crate) fn receive(input: &mut Reader) -> Result<Self> {
        let (count, xmin, xmax) = (input.int4()?, input.int8()? as u64, input.int8()? as u64);
        let running = (0..count).map(|_| input.int8().map(|id| id as u64)).collect::<Result<_>>()?;
        let snapshot = Self { xmin, xmax, running }.checked().filter(|_| count >= 0);
        snapshot.ok_or_else(|| Error::new(INVALID_BINARY_REPRESENTATION, "invalid external pg_snapshot data"))
    }

    pub(crate) fn print(&self, out: &mut Vec<u8>) {
        let running: Vec<_> = self.running.iter().map(u64::to_string).collect();
        out.extend(format!("{}:{}:{}", self.xmin, self.xmax, running.join(",")).bytes());
    }

    fn checked(mut self) -> Option<Self> {
        self.running.dedup();
        let are_within = self.running.iter().all(|id| (self.xmin..self.xmax).contains(id));
        ((1..=self.xmax).contains(&self.xmin) && are_within && self.running.is_sorted()).then_some(self)
    }
}
