//! Corners of the extended protocol that drivers seldom reach. The expected answers are PostgreSQL's.

use libtest_mimic::Trial;

use crate::client::{Client, Outcome};
use crate::process::Site;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        describe_notices_a_change_to_the_schema,
        only_the_start_of_a_long_name_counts,
        a_portal_of_a_failed_transaction_says_so,
    ]
}

/// Sends the messages, then Sync.
fn exchange(client: &mut Client, messages: &[(u8, &str)]) -> Outcome<Vec<String>> {
    messages.iter().chain(&[(b'S', "")]).try_for_each(|(tag, body)| client.send(*tag, body.as_bytes()))?;
    client.read_until_ready()
}

fn describe_notices_a_change_to_the_schema() {
    let site = Site::new();
    let server = site.serve(&[]);
    let mut client = server.connect();
    client.query("CREATE TABLE t (a int)").unwrap();
    exchange(&mut client, &[(b'P', "s\0TABLE t\0\0\0")]).unwrap();
    for (change, code) in [
        ("CREATE INDEX ON t (a)", None),
        ("ALTER TABLE t ADD b int", Some("0A000")),
        ("DROP TABLE t", Some("42P01")),
    ] {
        client.query(change).unwrap();
        assert_eq!(exchange(&mut client, &[(b'D', "Ss\0")]).err().as_deref(), code);
    }
}

fn only_the_start_of_a_long_name_counts() {
    let site = Site::new();
    let name = "n".repeat(63);
    let (parse, bind) = (format!("{name}a\0SELECT 1\0\0\0"), format!("{name}b\0{name}c\0\0\0\0\0\0\0"));
    let messages = [(b'P', &*parse), (b'B', &bind), (b'E', &format!("{name}\0\0\0\0\0"))];
    assert_eq!(exchange(&mut site.serve(&[]).connect(), &messages).unwrap(), ["1"]);
}

fn a_portal_of_a_failed_transaction_says_so() {
    let site = Site::new();
    let server = site.serve(&[]);
    let mut client = server.connect();
    client.query("BEGIN; DECLARE p CURSOR FOR SELECT 1; SELECT 1 / 0").unwrap_err();
    assert_eq!(exchange(&mut client, &[(b'E', "p\0\0\0\0\0")]).unwrap_err(), "25P02");
}
