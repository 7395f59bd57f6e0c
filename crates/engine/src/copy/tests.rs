//! Loads of many chunks, which SQL scripts are too small for.

use stampede_base::sqlstate::QUERY_CANCELED;
use stampede_base::{Error, Notice, Result};
use stampede_wire::Format;

use crate::session::tests::fixture::Connection;
use crate::{Client, ResultColumn};

const ROWS: usize = 12_000;

/// Sends its input in pieces that cut rows, and keeps what it is sent.
#[derive(Default)]
struct Pipe<'a> {
    input: &'a [u8],
    fails_at_end: bool,
    output: Vec<u8>,
}

impl Client for Pipe<'_> {
    fn columns(&mut self, _: &[ResultColumn], _: &[Format]) -> Result<()> {
        Ok(())
    }

    fn rows(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn complete(&mut self, _: &str, _: Option<u64>) -> Result<()> {
        Ok(())
    }

    fn notice(&mut self, _: &Notice) -> Result<()> {
        Ok(())
    }

    fn begin_copy_in(&mut self, _: Format, _: usize) -> Result<()> {
        Ok(())
    }

    fn read_copy_data(&mut self) -> Result<Option<&[u8]>> {
        match self.input.split_off(..self.input.len().min(8191)) {
            Some([]) if self.fails_at_end => Err(Error::new(QUERY_CANCELED, "COPY from stdin failed")),
            piece => Ok(piece.filter(|piece| !piece.is_empty())),
        }
    }

    fn begin_copy_out(&mut self, _: Format, _: usize) -> Result<()> {
        Ok(())
    }

    fn copy_data(&mut self, mut frames: &[u8]) -> Result<()> {
        while let [b'd', a, b, c, d, rest @ ..] = frames {
            let (data, rest) = rest.split_at(u32::from_be_bytes([*a, *b, *c, *d]) as usize - 4);
            self.output.extend(data);
            frames = rest;
        }
        Ok(())
    }

    fn end_copy_out(&mut self) -> Result<()> {
        Ok(())
    }
}

fn connect() -> Connection {
    Connection::with(
        "create table t (id serial, n int unique check (n >= 0), filler text); set max_parallel_maintenance_workers = 3",
    )
}

/// Several chunks of rows. Each has its line's number, unless `replaced` gives it another value.
fn lines(replaced: &[(usize, &str)]) -> Vec<u8> {
    let value = |line: usize| {
        replaced.iter().find(|(at, _)| *at == line).map_or(line.to_string(), |(_, text)| (*text).into())
    };
    (1..=ROWS).flat_map(|line| format!("{}\t{}\n", value(line), "x".repeat(400)).into_bytes()).collect()
}

fn copy(connection: &mut Connection, sql: &str, mut pipe: Pipe) -> Result<Vec<u8>> {
    let outcome = connection.0.query(sql, &mut pipe);
    connection.ready();
    outcome.map(|()| pipe.output)
}

fn sending(input: &[u8]) -> Pipe<'_> {
    Pipe { input, ..Pipe::default() }
}

#[test]
fn rows_are_stored_and_numbered_in_the_order_of_the_input() {
    let (mut connection, input) = (connect(), lines(&[]));
    copy(&mut connection, "copy t (n, filler) from stdin", sending(&input)).unwrap();
    connection.expect(&[("select count(*) from t where id = n", &format!("{ROWS}, SELECT 1"))]);
    let binary = copy(&mut connection, "copy t to stdout (format binary)", Pipe::default()).unwrap();
    copy(&mut connection, "truncate t; copy t from stdin (format binary)", sending(&binary)).unwrap();
    assert!(copy(&mut connection, "copy t (n, filler) to stdout", Pipe::default()).unwrap() == input);
}

#[test]
fn a_failure_names_the_first_bad_line_and_loads_nothing() {
    let mut connection = connect();
    connection.run("alter table t drop id");
    let cases = [
        (&[(5000, "x"), (5900, "-1"), (9000, "y")][..], "22P02", 5000),
        (&[(7000, "-1"), (11_000, "y")], "23514", 7000),
        (&[(ROWS, "1")], "23505", ROWS),
    ];
    for (replaced, code, line) in cases {
        let error = copy(&mut connection, "copy t from stdin", sending(&lines(replaced))).unwrap_err();
        assert_eq!(error.code.as_str(), code);
        assert!(error.context.as_ref().unwrap().starts_with(&format!("COPY t, line {line}")), "{error}");
    }
    let abandoned =
        copy(&mut connection, "copy t from stdin", Pipe { fails_at_end: true, ..sending(&lines(&[])) });
    assert_eq!(abandoned.unwrap_err().code, QUERY_CANCELED);
    connection.expect(&[("select count(*) from t", "0, SELECT 1")]);
}
