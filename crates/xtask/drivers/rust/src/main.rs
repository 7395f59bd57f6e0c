//! The `postgres` crate, which sends everything in binary and reads types from the catalogs.

use std::io::{Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use bytes::BytesMut;
use postgres::error::SqlState;
use postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
use postgres::{Client, NoTls};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The binary form of a value of any type.
#[derive(Debug)]
struct Binary(Vec<u8>);

impl FromSql<'_> for Binary {
    fn from_sql(_: &Type, bytes: &[u8]) -> Result<Self> {
        Ok(Self(bytes.into()))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl ToSql for Binary {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull> {
        out.extend_from_slice(&self.0);
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

fn main() -> Result {
    let mut db = Client::configure()
        .host(&env::var("PGHOST")?)
        .port(env::var("PGPORT")?.parse()?)
        .user(&env::var("PGUSER")?)
        .password(env::var("PGPASSWORD")?)
        .dbname(&env::var("PGDATABASE")?)
        .connect(NoTls)?;
    [parameters, batches, cursors, copy, cancel].into_iter().try_for_each(|check| check(&mut db))
}

fn parameters(db: &mut Client) -> Result {
    for (ty, text) in include_str!("../../values.txt").lines().filter_map(|line| line.split_once('|')) {
        let value: Binary = db.query_one(&format!("SELECT $1::text::{ty}"), &[&text])?.get(0);
        assert_eq!(db.query_one(&format!("SELECT $1::{ty}::text"), &[&value])?.get::<_, &str>(0), text);
    }
    let row = db.query_one("SELECT $1::int8 + 1, $2::text[]", &[&1_i64, &vec![Some("a"), None]])?;
    assert_eq!((row.get(0), row.get(1)), (2_i64, vec![Some("a"), None]));
    Ok(())
}

fn batches(db: &mut Client) -> Result {
    let insert = db.prepare("INSERT INTO item VALUES ($1, 'x')")?;
    let mut transaction = db.transaction()?;
    (0..500).try_for_each(|id: i32| transaction.execute(&insert, &[&id]).map(drop))?;
    transaction.commit()?;
    let error =
        db.batch_execute("DELETE FROM item WHERE id = 0; INSERT INTO item VALUES (1, 'x')").unwrap_err();
    assert_eq!(error.as_db_error().and_then(|error| error.constraint()), Some("item_pkey"));
    assert_eq!(db.query("SELECT FROM item", &[])?.len(), 500);
    Ok(())
}

fn cursors(db: &mut Client) -> Result {
    let mut transaction = db.transaction()?;
    let portal = transaction.bind("SELECT id FROM item WHERE id >= $1 ORDER BY id", &[&10])?;
    assert_eq!(transaction.query_portal(&portal, 2)?[1].get::<_, i32>(0), 11);
    assert_eq!(transaction.query_portal(&portal, 0)?.len(), 488);
    Ok(())
}

fn copy(db: &mut Client) -> Result {
    let mut writer = db.copy_in("COPY item FROM STDIN")?;
    writer.write_all(b"1000\ta,b\n")?;
    assert_eq!(writer.finish()?, 1);
    let mut text = String::new();
    db.copy_out("COPY (SELECT * FROM item WHERE id = 1000) TO STDOUT (FORMAT csv)")?
        .read_to_string(&mut text)?;
    assert_eq!(text, "1000,\"a,b\"\n");
    Ok(())
}

fn cancel(db: &mut Client) -> Result {
    let (token, (_is_running, watch)) = (db.cancel_token(), mpsc::channel::<()>());
    thread::spawn(move || {
        while watch.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
            token.cancel_query(NoTls).expect("the server takes a cancel request");
        }
    });
    assert_eq!(db.batch_execute("SELECT pg_sleep(30)").unwrap_err().code(), Some(&SqlState::QUERY_CANCELED));
    Ok(())
}
