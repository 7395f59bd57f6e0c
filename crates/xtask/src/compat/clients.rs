//! Unmodified psql and pgbench.

use anyhow::{Result, ensure};

use super::{Checks, TIME_LIMIT, ensure_same};
use crate::process::transcript;
use crate::server::Server;

/// Each name, a script, and what PostgreSQL prints for it.
const PSQL_SCRIPTS: [(&str, &str, &str); 4] = [
    (
        "index",
        "CREATE TABLE t AS SELECT hashint8(i) randint, md5(i::text) COLLATE \"C\" padding
             FROM generate_series(0, 1e4::bigint) i;
         CREATE INDEX ON t (randint);
         SELECT padding FROM t WHERE randint = hashint8(1);",
        "c4ca4238a0b923820dcc509a6f75849b\n",
    ),
    (
        "copy",
        "CREATE TABLE t (a int, b text);\n\\copy t FROM stdin (FORMAT csv, HEADER)\na,b\n1,\"x,y\"\n2,\n\\.\n\
         \\copy (SELECT * FROM t ORDER BY a) TO stdout",
        "1\tx,y\n2\t\\N\n",
    ),
    (
        "extended",
        "SELECT $1::int + 1 \\parse next\n\\bind_named next 41 \\g\n\\startpipeline\n\
         SELECT $1 || 'b' \\bind a \\sendpipeline\n\\bind_named next 1 \\sendpipeline\n\\endpipeline\n\
         SELECT 1.5 AS x \\gdesc",
        "42\nab\n2\nx|numeric\n",
    ),
    (
        "listing",
        "CREATE TABLE t (a int PRIMARY KEY);\n\\dt\n\\di",
        "public|t|table|postgres\npublic|t_pkey|index|postgres|t\n",
    ),
];

const PGBENCH_DATABASE: &str = "pgbench";

/// Each transaction adds one amount to an account and to the history.
const IS_BALANCED: &str = "SELECT coalesce(sum(abalance), 0) FROM pgbench_accounts; SELECT coalesce(sum(delta), 0) FROM pgbench_history;";

pub fn run(server: &Server, checks: &mut Checks) {
    for (name, script, expected) in PSQL_SCRIPTS {
        checks.run(&format!("psql/{name}"), || {
            ensure_same(expected, &server.run_script(name, script.as_bytes(), &["-t"], TIME_LIMIT)?)
        });
    }
    checks.run("pgbench/initialize", || {
        let mut pgbench = server.client_in_new_database("pgbench", PGBENCH_DATABASE, TIME_LIMIT)?;
        pgbench.args(["--initialize", "--quiet"]);
        transcript(pgbench, b"").map(drop)
    });
    for script in ["tpcb-like", "simple-update", "select-only"] {
        for mode in ["simple", "extended", "prepared"] {
            checks.run(&format!("pgbench/{script}/{mode}"), || run_pgbench(server, script, mode));
        }
    }
}

fn run_pgbench(server: &Server, script: &str, mode: &str) -> Result<()> {
    let mut pgbench = server.client("pgbench", PGBENCH_DATABASE, TIME_LIMIT);
    pgbench.args(["--no-vacuum", "--client=4", "--transactions=50", "--builtin", script, "--protocol", mode]);
    let report = transcript(pgbench, b"")?;
    ensure!(report.contains("actually processed: 200/200"), "{report}");

    let mut psql = server.client("psql", PGBENCH_DATABASE, TIME_LIMIT);
    psql.args(["-X", "-A", "-t", "-v", "ON_ERROR_STOP=1"]);
    let sums = transcript(psql, IS_BALANCED.as_bytes())?;
    ensure!(sums.lines().next() == sums.lines().nth(1), "the accounts and the history disagree:\n{sums}");
    Ok(())
}
