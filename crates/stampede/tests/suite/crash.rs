//! `kill -9` under concurrent writes, index builds and checkpoints, with a pool smaller than the data.
//! `STAMPEDE_KILLS` sets the number of rounds.
//!
//! Each writer's transactions are numbered. Transaction n adds rows marked n, moves money between two
//! accounts, deletes the rows of an old transaction and sets the writer's counter to n. So the counters say
//! exactly which rows must exist.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{env, thread};

use libtest_mimic::Trial;
use rustix::process::Signal;

use crate::client::{Client, DISCONNECTED, Outcome};
use crate::process::{Server, Site, wait_until};

const DEFAULT_KILLS: u64 = 3;
const WRITERS: usize = 3;
const ACCOUNTS: usize = 20_000;
const ROWS_EACH: usize = 20;
const TRANSACTIONS_KEPT: usize = 50;

type Job<'a> = Box<dyn FnMut(&mut Client) -> Outcome<()> + Send + 'a>;

pub fn trials() -> Vec<Trial> {
    crate::trials![killing_the_server_keeps_exactly_what_was_committed]
}

fn killing_the_server_keeps_exactly_what_was_committed() {
    let site = Site::new();
    let acknowledged: [AtomicUsize; WRITERS] = Default::default();
    let start = || site.serve(&["shared_buffers=16MB", "maintenance_work_mem=1MB"]);
    create_tables(&mut start().connect());
    for round in 0..env::var("STAMPEDE_KILLS").map_or(DEFAULT_KILLS, |kills| kills.parse().unwrap()) {
        let mut server = start();
        verify(&mut server.connect(), &acknowledged);
        work_until_killed(&mut server, &acknowledged, round);
        // In the other rounds it is the server that recovers, and the next check covers both.
        if round % 2 == 1 {
            site.assert_sound();
        }
    }
    verify(&mut start().connect(), &acknowledged);
    site.assert_sound();
}

fn create_tables(client: &mut Client) {
    let sql = format!(
        "CREATE TABLE accounts AS SELECT id, 0 AS balance, repeat(md5(id::text), 30) AS filler
             FROM generate_series(1, {ACCOUNTS}) AS id;
         ALTER TABLE accounts ADD PRIMARY KEY (id);
         CREATE INDEX ON accounts (balance);
         CREATE TABLE counters AS SELECT writer, 0 AS n FROM generate_series(0, {WRITERS} - 1) AS writer;
         CREATE TABLE events (writer int, n int, item int, note text, PRIMARY KEY (writer, n, item))"
    );
    client.query(&sql).unwrap();
}

/// A commit that was in flight at the kill may have happened or not, and counts as acknowledged once seen.
fn verify(client: &mut Client, acknowledged: &[AtomicUsize]) {
    let totals = client.query("SELECT count(*), sum(balance) FROM accounts").unwrap();
    assert_eq!(totals, [format!("{ACCOUNTS}|0")]);
    for (writer, acknowledged) in acknowledged.iter().enumerate() {
        let counter = client.query(&format!("SELECT n FROM counters WHERE writer = {writer}")).unwrap();
        let committed: usize = counter[0].parse().unwrap();
        let known = acknowledged.swap(committed, Relaxed);
        assert!(committed == known || committed == known + 1, "{known} acknowledged, {committed} found");

        let kept = committed.saturating_sub(TRANSACTIONS_KEPT) + 1..=committed;
        let expected: Vec<_> =
            kept.flat_map(|n| (0..ROWS_EACH).map(move |item| format!("{n}|{item}"))).collect();
        let sql = format!("SELECT n, item FROM events WHERE writer = {writer} ORDER BY n, item");
        assert_eq!(client.query(&sql).unwrap(), expected);
    }
}

fn work_until_killed(server: &mut Server, acknowledged: &[AtomicUsize], round: u64) {
    let mut random = fastrand::Rng::with_seed(round);
    let total = || acknowledged.iter().map(|count| count.load(Relaxed)).sum::<usize>();
    let goal = total() + random.usize(5..60);
    let mut jobs: Vec<Job<'_>> = vec![
        Box::new(|client| client.query("CHECKPOINT; SELECT pg_sleep(0.1)").map(drop)),
        Box::new(|client| {
            client.query("DROP INDEX IF EXISTS by_note")?;
            client.query("CREATE INDEX by_note ON events (note)")?;
            client.query("DROP TABLE IF EXISTS copied")?;
            client
                .query("CREATE TABLE copied AS SELECT * FROM accounts; CREATE INDEX ON copied (filler)")
                .map(drop)
        }),
    ];
    for (writer, acknowledged) in acknowledged.iter().enumerate() {
        let mut random = random.fork();
        jobs.push(Box::new(move |client| write(client, writer, acknowledged, &mut random)));
    }
    let clients: Vec<_> = jobs.iter().map(|_| server.connect()).collect();
    thread::scope(|scope| {
        let threads: Vec<_> =
            jobs.into_iter().zip(clients).map(|(job, client)| scope.spawn(|| repeat(job, client))).collect();
        wait_until(|| total() >= goal || threads.iter().any(|thread| thread.is_finished()));
        thread::sleep(Duration::from_millis(random.u64(0..500)));
        server.stop(Signal::KILL);
    });
}

/// Nothing but the kill may end a job.
fn repeat(mut job: Job<'_>, mut client: Client) {
    loop {
        if let Err(code) = job(&mut client) {
            return assert_eq!(code, DISCONNECTED);
        }
    }
}

fn write(
    client: &mut Client,
    writer: usize,
    acknowledged: &AtomicUsize,
    random: &mut fastrand::Rng,
) -> Outcome<()> {
    let n = acknowledged.load(Relaxed) + 1;
    // Accounts are always locked in ascending order, so writers cannot deadlock.
    let (low, high) = (random.usize(1..=ACCOUNTS / 2), random.usize(ACCOUNTS / 2 + 1..=ACCOUNTS));
    client.query(&format!(
        "BEGIN;
         INSERT INTO events SELECT {writer}, {n}, item, md5(random()::text)
             FROM generate_series(0, {ROWS_EACH} - 1) AS item;
         UPDATE accounts SET balance = balance - {n} WHERE id = {low}"
    ))?;
    if random.u8(..5) == 0 {
        return client.query("ROLLBACK").map(drop);
    }
    client.query(&format!(
        "UPDATE accounts SET balance = balance + {n} WHERE id = {high};
         DELETE FROM events WHERE writer = {writer} AND n = {n} - {TRANSACTIONS_KEPT};
         UPDATE counters SET n = {n} WHERE writer = {writer};
         COMMIT"
    ))?;
    acknowledged.store(n, Relaxed);
    Ok(())
}
