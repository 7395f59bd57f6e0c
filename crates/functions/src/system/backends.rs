//! Sessions as processes: sleeping, finding who blocks one, and interrupting one.

use std::time::{Duration, Instant};

use stampede_base::backend::{self, Backend};
use stampede_base::sqlstate::NUMERIC_VALUE_OUT_OF_RANGE;
use stampede_base::wait::WaitEvent;
use stampede_base::{Error, Pid, Result};
use stampede_types::datetime::{Interval, MICROS_PER_SECOND};
use stampede_types::{Array, Inet, Type};

use super::warn;
use crate::declare::*;
use crate::{Host, array};

/// How often `pg_terminate_backend` looks whether its target has gone.
const TERMINATION_POLL: Duration = Duration::from_millis(10);

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, STABLE.parallel_restricted();
        "pg_backend_pid" () -> INT4 = rows(|host: &dyn Host| host.backend_pid().map(|pid| pid.0));
        "inet_client_addr" () -> INET =
            rows(|host: &dyn Host| host.client_address().map(|it| it.map(|it| Inet::from(it.ip()))));
        "inet_client_port" () -> INT4 =
            rows(|host: &dyn Host| host.client_address().map(|it| it.map(|it| i32::from(it.port()))));
        "inet_server_port" () -> INT4 = rows(server_port);
    }
    scalars! { registry, VOLATILE;
        "pg_sleep" (FLOAT8) -> VOID = rows(sleep);
        "pg_sleep_for" (INTERVAL) -> VOID =
            rows(|span: Interval| sleep(span.length_micros() as f64 / MICROS_PER_SECOND as f64));
        "pg_blocking_pids" (INT4) -> INT4_ARRAY =
            rows(|host: &dyn Host, pid| list_of(&host.blocking_pids(Pid(pid))?));
        "pg_safe_snapshot_blocking_pids" (INT4) -> INT4_ARRAY =
            rows(|host: &dyn Host, pid| list_of(&host.transactions()?.safe_snapshot_blockers(Pid(pid))));
        "pg_isolation_test_session_is_blocked" (INT4, INT4_ARRAY) -> BOOL = rows(is_blocked_by_any);
        "pg_cancel_backend" (INT4) -> BOOL = rows(|host, pid| signal(host, pid, false));
        "pg_terminate_backend" (INT4) -> BOOL = rows(|host, pid| signal(host, pid, true));
        "pg_terminate_backend" (INT4, INT8) -> BOOL = rows(terminate_and_wait);
    }
}

fn server_port(host: &dyn Host) -> Result<Option<i32>> {
    Ok(host.client_address()?.and(host.setting("port")?).and_then(|port| port.parse().ok()))
}

fn sleep(seconds: f64) -> Result<()> {
    let duration = Duration::try_from_secs_f64(seconds.max(0.0));
    let limit = duration.ok().and_then(|duration| Instant::now().checked_add(duration));
    let sleeper = backend::current().unwrap_or_else(|| Backend::new(Pid::default()));
    sleeper.wait_until(WaitEvent::PgSleep, limit, || false).map(drop)
}

fn list_of(pids: &[Pid]) -> Result<Vec<u8>> {
    array::list(Type::INT4, pids.iter().map(|pid| Some(bytemuck::bytes_of(&pid.0))))
}

fn is_blocked_by_any(host: &dyn Host, pid: u32, suspects: Array) -> Result<bool> {
    let is_suspect =
        |blocker: &Pid| suspects.iter().any(|suspect| suspect == Some(bytemuck::bytes_of(&blocker.0)));
    let is_deferred = !host.transactions()?.safe_snapshot_blockers(Pid(pid)).is_empty();
    Ok(is_deferred || host.blocking_pids(Pid(pid))?.iter().any(is_suspect))
}

fn signal(host: &dyn Host, pid: i32, terminates: bool) -> Result<bool> {
    let Some(target) = host.find_backend(Pid(pid as u32))? else {
        warn(format!("PID {pid} is not a PostgreSQL backend process"));
        return Ok(false);
    };
    host.access()?.check_may_signal(target.pid, terminates)?;
    if terminates {
        target.terminate()
    } else {
        target.cancel()
    }
    // A session may be its own target.
    backend::check_interrupts().map(|()| true)
}

fn terminate_and_wait(host: &dyn Host, pid: i32, timeout_millis: i64) -> Result<bool> {
    let timeout = u64::try_from(timeout_millis).map(Duration::from_millis);
    let timeout =
        timeout.map_err(|_| Error::new(NUMERIC_VALUE_OUT_OF_RANGE, "\"timeout\" must not be negative"))?;
    let (start, was_sent) = (Instant::now(), signal(host, pid, true)?);
    while !timeout.is_zero() && host.find_backend(Pid(pid as u32))?.is_some() {
        if start.elapsed() >= timeout {
            warn(format!("backend with PID {pid} did not terminate within {timeout_millis} milliseconds"));
            return Ok(false);
        }
        sleep(TERMINATION_POLL.as_secs_f64())?;
    }
    Ok(was_sent)
}
