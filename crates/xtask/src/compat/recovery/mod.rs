//! Backups, replicas and the archive, through unmodified `pg_basebackup` and plain `tar`.

mod archive;
mod backup;
mod replica;
mod tablespaces;

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use super::{Checks, TIME_LIMIT};
use crate::process::transcript;
use crate::server::{Server, Site};
use crate::tools::{Postgres, check_data};

/// Each of pgbench's transactions adds one amount to all four tables.
const IS_BALANCED: &str = "SELECT count(DISTINCT total) = 1 FROM (
    SELECT sum(abalance) AS total FROM pgbench_accounts UNION ALL SELECT sum(tbalance) FROM pgbench_tellers
    UNION ALL SELECT sum(bbalance) FROM pgbench_branches UNION ALL SELECT coalesce(sum(delta), 0) FROM pgbench_history)";

const WAIT_LIMIT: Duration = Duration::from_secs(40);

/// What it takes to start more servers.
struct Lab<'a> {
    binary: &'a Path,
    postgres: &'a Postgres,
}

pub fn run(binary: &Path, postgres: &Postgres, checks: &mut Checks) {
    let lab = Lab { binary, postgres };
    checks.run("backup/tar", || backup::restores_from_tars(&lab));
    checks.run("backup/plain", || backup::restores_from_a_plain_copy(&lab));
    checks.run("backup/snapshot", || backup::restores_from_a_snapshot(&lab));
    checks.run("replica/catches-up", || replica::catches_up_and_is_promoted(&lab));
    checks.run("replica/conflicts", || replica::keeps_or_cancels_old_snapshots(&lab));
    checks.run("replica/slot-limit", || replica::loses_a_slot_past_its_limit(&lab));
    checks.run("replica/switchover", || replica::changes_places_with_its_primary(&lab));
    checks.run("tablespaces/tar", || tablespaces::move_by_an_edit_of_the_map(&lab));
    checks.run("tablespaces/plain", || tablespaces::move_by_a_mapping(&lab));
    checks.run("tablespaces/replica", || tablespaces::reach_a_replica(&lab));
    checks.run("tablespaces/spills", || tablespaces::hold_spills(&lab));
    checks.run("tablespaces/dump", || tablespaces::survive_a_dump(&lab));
    checks.run("archive/targets", || archive::stays_at_its_target_across_restarts(&lab));
    checks.run("archive/point-in-time", || archive::brings_a_dropped_table_back(&lab));
}

impl Lab<'_> {
    /// A server with pgbench's tables.
    fn primary(&self, settings: &[&str]) -> Result<Server> {
        let server = self.start(Site::new(self.postgres)?, settings)?;
        run_client(&server, "pgbench", &["--initialize", "--quiet"])?;
        Ok(server)
    }

    fn start(&self, site: Site, settings: &[&str]) -> Result<Server> {
        Server::stampede_at(self.binary, site, &[&["shared_buffers=64MB"], settings].concat())
    }

    /// Stops a server whose balances must agree, and checks its directory.
    fn finish(&self, server: Server) -> Result<()> {
        expect(&server, IS_BALANCED, "t")?;
        server.stop(|dir| check_data(self.binary, dir))
    }
}

/// A plain backup, as the data directory of a new site.
fn back_up(primary: &Server, arguments: &[&str]) -> Result<Site> {
    let site = primary.site().sibling()?;
    run_client(
        primary,
        "pg_basebackup",
        &[&["-D", &site.path("data").to_string_lossy()], arguments].concat(),
    )?;
    Ok(site)
}

fn run_client(server: &Server, program: &str, arguments: &[&str]) -> Result<String> {
    let mut client = server.client(program, "postgres", TIME_LIMIT);
    client.args(arguments);
    transcript(client, b"")
}

/// Does `work` while another session runs `sql`.
fn beside<T>(server: &Server, sql: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    thread::scope(|scope| {
        let (other, outcome) = (scope.spawn(|| query(server, sql)), work());
        other.join().map_err(|_| anyhow::anyhow!("the other session panicked"))?.and(outcome)
    })
}

fn run_shell(dir: &Path, script: &str) -> Result<()> {
    let mut shell = Command::new("sh");
    shell.current_dir(dir).args(["-e", "-c", script]);
    transcript(shell, b"").map(drop)
}

fn query(server: &Server, sql: &str) -> Result<String> {
    let mut psql = server.client("psql", "postgres", TIME_LIMIT);
    psql.args(["-X", "-q", "-A", "-t", "-v", "ON_ERROR_STOP=1", "-v", "VERBOSITY=verbose"]);
    Ok(transcript(psql, sql.as_bytes())?.trim_end().into())
}

fn expect(server: &Server, sql: &str, expected: &str) -> Result<()> {
    let answer = query(server, sql)?;
    ensure!(answer == expected, "{sql}\ngave {answer}, and not {expected}");
    Ok(())
}

fn expect_failure<T>(outcome: Result<T>, part_of_message: &str) -> Result<()> {
    let message = outcome.err().map(|error| format!("{error:#}")).unwrap_or_default();
    ensure!(
        message.contains(part_of_message),
        "expected a failure with \"{part_of_message}\", and got: {message}"
    );
    Ok(())
}

fn wait_until(server: &Server, condition: &str) -> Result<()> {
    let began = Instant::now();
    while query(server, &format!("SELECT {condition}"))? != "t" {
        ensure!(began.elapsed() < WAIT_LIMIT, "this never came true: {condition}\n{}", server.log());
        thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

/// pgbench, writing until this drops.
struct Writers(Child);

impl Writers {
    fn start(server: &Server) -> Result<Self> {
        let before = query(server, "SELECT count(*) FROM pgbench_history")?;
        let mut pgbench = server.client("pgbench", "postgres", TIME_LIMIT);
        pgbench.args(["--no-vacuum", "--client=3", "--rate=200", "--time=3600"]);
        let writers = Self(pgbench.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        wait_until(server, &format!("count(*) > {before} FROM pgbench_history")).map(|()| writers)
    }
}

impl Drop for Writers {
    /// The child is `timeout`, which passes this signal on.
    fn drop(&mut self) {
        if kill_process(Pid::from_child(&self.0), Signal::TERM).is_ok() {
            let _ = self.0.wait();
        }
    }
}
