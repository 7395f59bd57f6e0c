//! Whatever the disk does, what was committed stays, and what is damaged is reported.

mod damage;
mod faults;
mod full;
mod simulated;
mod workload;

use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    [damage::trials(), faults::trials(), full::trials()].into_iter().flatten().collect()
}
