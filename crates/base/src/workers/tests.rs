use std::sync::Barrier;

use super::*;
use crate::Pid;
use crate::backend::Backend;
use crate::sqlstate::{INTERNAL_ERROR, QUERY_CANCELED};

#[test]
fn every_task_runs_once() {
    for threads in 1..=5 {
        let record = |seen: &mut Vec<usize>, task| {
            seen.push(task);
            Ok(())
        };
        let mut seen = Workers::standalone(threads).fold(1000, || Ok(Vec::new()), record).unwrap().concat();
        seen.sort_unstable();
        assert!(seen.into_iter().eq(0..1000));
    }
}

#[test]
fn helpers_run_beside_the_leader_for_its_session() {
    let _installed = Backend::new(Pid(7)).install();
    let all_present = Barrier::new(3);
    let pids = Workers::standalone(3).map(vec![(); 3], |()| {
        all_present.wait();
        Ok(backend::with_current(|backend| backend.pid))
    });
    assert_eq!(pids.unwrap(), [Some(Pid(7)); 3]);
}

#[test]
fn the_lowest_failed_task_is_reported() {
    let fail_late = |_, task: usize| if task < 50 { Ok(()) } else { Err(Error::internal(task.to_string())) };
    assert_eq!(Workers::standalone(4).for_each(100, &fail_late).unwrap_err().message, "50");
}

#[test]
fn a_panic_becomes_an_error_and_the_pool_goes_on() {
    let workers = Workers::standalone(2);
    assert_eq!(workers.for_each(4, &|_, _| panic!("broken")).unwrap_err().code, INTERNAL_ERROR);
    assert_eq!(workers.map(vec![1, 2, 3], |n| Ok(n * 2)).unwrap(), [2, 4, 6]);
}

#[test]
fn a_cancel_stops_the_job() {
    let backend = Backend::new(Pid(1));
    let _installed = backend.install();
    let cancel = |_, _| {
        backend.cancel();
        Ok(())
    };
    assert_eq!(Workers::standalone(2).for_each(1 << 40, &cancel).unwrap_err().code, QUERY_CANCELED);
}
