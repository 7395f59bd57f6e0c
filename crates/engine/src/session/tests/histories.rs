//! Records histories of concurrent transactions, and looks in them for the anomalies that each level forbids.
//!
//! A row's value is a list to which writers only append, so its last value gives the order of its versions, and
//! each read says which of them it saw. A row that is missing is an empty list, which brings in phantoms.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;

use super::fixture::*;

const KEYS: u32 = 8;
const CLIENTS: u32 = 4;
const STEPS_PER_CLIENT: usize = 60;

/// A transaction's number. It is also what the transaction appends.
type Id = u32;
type Edges = BTreeSet<(Id, Id)>;

#[derive(Default)]
struct Attempt {
    id: Id,
    is_read_only: bool,
    reads: Vec<(u32, Vec<Id>)>,
    appends: Vec<u32>,
}

struct Client {
    connection: Connection,
    rng: Rng,
    level: &'static str,
    next_id: Id,
    open: Option<Attempt>,
    committed: Vec<Attempt>,
}

impl Client {
    /// Sends one statement.
    fn step(&mut self) {
        let Some(mut attempt) = self.open.take() else { return self.begin() };
        let (key, id) = (self.rng.u32(..KEYS), attempt.id);
        let goes_on = match self.rng.u32(..10) {
            0..3 if !attempt.is_read_only => {
                attempt.appends.push(key);
                let update = self.send(&format!("update t set list = list || ' {id}' where k = {key}"));
                let insert = format!("insert into t values ({key}, '{id}')");
                update.is_some_and(|tag| tag == "UPDATE 1" || self.send(&insert).is_some())
            }
            0..7 => {
                let keys = key..KEYS.min(key + self.rng.u32(1..4));
                // Adding zero keeps the index out of it.
                let sql = query_for(&keys, if self.rng.u32(..6) == 0 { "k + 0" } else { "k" });
                self.send(&sql).map(|answer| attempt.reads.extend(lists_in(&answer, keys))).is_some()
            }
            7 if self.rng.bool() => false,
            _ if self.send("commit").is_some() => return self.committed.push(attempt),
            _ => false,
        };
        if goes_on { self.open = Some(attempt) } else { self.connection.run("rollback") }
    }

    fn begin(&mut self) {
        let is_read_only = self.rng.u32(..4) == 0;
        let access = if is_read_only { "read only" } else { "read write" };
        self.connection.run(&format!("begin isolation level {}, {access}", self.level));
        self.next_id += CLIENTS;
        self.open = Some(Attempt { id: self.next_id, is_read_only, ..Attempt::default() });
    }

    /// `None` if the statement lost to another transaction.
    fn send(&mut self, sql: &str) -> Option<String> {
        let answer = self.connection.query(sql);
        let Some((_, code)) = answer.split_once("ERROR ") else { return Some(answer) };
        assert!(["40001", "55P03", "23505"].contains(&code), "{sql}: {answer}");
        None
    }
}

fn query_for(keys: &Range<u32>, key: &str) -> String {
    let Range { start, end } = keys;
    format!(
        "select coalesce(string_agg(k || ' ' || list, ';'), '') from t where {key} >= {start} and {key} < {end}"
    )
}

fn lists_in(answer: &str, keys: Range<u32>) -> BTreeMap<u32, Vec<Id>> {
    let mut lists: BTreeMap<_, _> = keys.map(|key| (key, Vec::new())).collect();
    for row in answer.strip_suffix(", SELECT 1").unwrap().split_terminator(';') {
        let mut numbers = row.split(' ').map(|number| number.parse().unwrap());
        lists.insert(numbers.next().unwrap(), numbers.collect());
    }
    lists
}

/// What the committed transactions of one history did to each other.
#[derive(Default)]
struct Conflicts {
    /// The second read or replaced what the first wrote.
    dependencies: Edges,
    /// The second replaced what the first read.
    antidependencies: Edges,
}

impl Conflicts {
    /// With threads, the seed fixes what each client tries, but not the order.
    fn of_history(level: &'static str, seed: u64, has_threads: bool) -> Self {
        let (engine, mut rng) = (engine_with(&[("lock_timeout", "2ms")]), Rng::with_seed(seed));
        let mut owner = Connection::to(&engine);
        owner.run("create table t (k int primary key, list text)");
        let client = |next_id| {
            let mut connection = Connection::to(&engine);
            connection.run("set enable_seqscan = off");
            Client { connection, rng: rng.fork(), level, next_id, open: None, committed: Vec::new() }
        };
        let mut clients: Vec<_> = (0..CLIENTS).map(client).collect();
        if has_threads {
            std::thread::scope(|scope| {
                for client in &mut clients {
                    scope.spawn(|| (0..STEPS_PER_CLIENT).for_each(|_| client.step()));
                }
            });
        } else {
            (0..STEPS_PER_CLIENT * clients.len()).for_each(|_| clients[rng.usize(..CLIENTS as usize)].step());
        }
        let committed: Vec<_> = clients.into_iter().flat_map(|client| client.committed).collect();
        Self::among(&committed, &lists_in(&owner.query(&query_for(&(0..KEYS), "k")), 0..KEYS))
    }

    fn among(committed: &[Attempt], lists: &BTreeMap<u32, Vec<Id>>) -> Self {
        let mut appended: Vec<_> =
            committed.iter().flat_map(|it| it.appends.iter().map(|&key| (key, it.id))).collect();
        let mut kept: Vec<_> =
            lists.iter().flat_map(|(&key, list)| list.iter().map(move |&id| (key, id))).collect();
        appended.sort_unstable();
        kept.sort_unstable();
        assert_eq!(kept, appended, "a committed write was lost, or another was kept");
        let mut conflicts = Self::default();
        conflicts
            .dependencies
            .extend(lists.values().flat_map(|list| list.windows(2)).map(|pair| (pair[0], pair[1])));
        for Attempt { id, reads, .. } in committed {
            for (key, seen) in reads {
                let unseen = lists[key].strip_prefix(&seen[..]).expect("a write that did not last was read");
                let (last, next) = (seen.last().filter(|&last| last != id), unseen.first());
                assert!(last.is_none() || last != next, "half of a transaction was read");
                conflicts.dependencies.extend(last.map(|&last| (last, *id)));
                conflicts.antidependencies.extend(next.map(|&next| (*id, next)));
            }
        }
        conflicts.dependencies.retain(|(from, to)| from != to);
        conflicts.antidependencies.retain(|(from, to)| from != to);
        conflicts
    }

    fn is_read_committed(&self) -> bool {
        is_acyclic(self.dependencies.clone())
    }

    /// Every cycle must have two antidependencies in a row.
    fn is_snapshot_isolated(&self) -> bool {
        let onwards = |&(from, via): &(Id, Id)| {
            self.antidependencies.range((via, 0)..(via + 1, 0)).map(move |&(_, to)| (from, to))
        };
        is_acyclic(self.dependencies.iter().flat_map(onwards).chain(self.dependencies.clone()).collect())
    }

    fn is_serializable(&self) -> bool {
        is_acyclic(&self.dependencies | &self.antidependencies)
    }
}

fn is_acyclic(mut edges: Edges) -> bool {
    loop {
        let (entered, count): (BTreeSet<Id>, _) = (edges.iter().map(|&(_, to)| to).collect(), edges.len());
        edges.retain(|(from, _)| entered.contains(from));
        if edges.len() == count {
            return edges.is_empty();
        }
    }
}

/// Some history must also fail the `stronger` check, which shows that the check can fail.
fn check(level: &'static str, holds: fn(&Conflicts) -> bool, stronger: Option<fn(&Conflicts) -> bool>) {
    let seeds = std::env::var("STAMPEDE_SEEDS").map_or(16, |count| count.parse().unwrap());
    let mut meets_stronger = true;
    for seed in 0..seeds {
        let conflicts = Conflicts::of_history(level, seed, seed % 4 == 3);
        assert!(holds(&conflicts), "seed {seed}");
        meets_stronger &= stronger.is_some_and(|stronger| stronger(&conflicts));
    }
    assert!(!meets_stronger);
}

#[test]
fn read_committed_loses_no_write_and_reads_only_what_has_committed() {
    check("read committed", Conflicts::is_read_committed, Some(Conflicts::is_snapshot_isolated));
}

#[test]
fn repeatable_read_has_no_anomaly_but_those_of_snapshot_isolation() {
    check("repeatable read", Conflicts::is_snapshot_isolated, Some(Conflicts::is_serializable));
}

#[test]
fn serializable_has_no_anomaly() {
    check("serializable", Conflicts::is_serializable, None);
}
