"""psycopg 3. It also runs through PgBouncer."""

import json
import sys
import threading
import time
from functools import partial
from typing import Any

import psycopg
from psycopg import errors
from psycopg.rows import TupleRow
from psycopg.types.json import Json, Jsonb
from values import samples

Connection = psycopg.Connection[TupleRow]


def one(db: Connection, sql: str, *args: object, binary: bool = False) -> Any:
    return db.execute(sql.encode(), args, binary=binary).fetchall()[0][0]


def parameters(db: Connection) -> None:
    for name, text in samples():
        for binary in (False, True):
            value = one(db, f"SELECT %s::text::{name}", text, binary=binary)
            if isinstance(value, bytes) and name != "bytea":
                continue  # It has no binary loader for this type.
            if name == "jsonb":
                value = Jsonb(value)
            elif name == "json":
                value = Json(value, partial(json.dumps, separators=(",", ":")))
            back = one(db, f"SELECT %{'b' if binary else 't'}::{name}::text", value)
            assert back == text, (name, back)


def batches(db: Connection) -> None:
    rows = [(id, f"item {id}") for id in range(500)]
    with db.transaction():
        db.cursor().executemany("INSERT INTO item VALUES (%s, %s)", rows)
    try:
        with db.pipeline():
            db.execute("INSERT INTO item VALUES (500, 'undone')")
            db.execute("INSERT INTO item VALUES (1, 'twice')")
    except errors.UniqueViolation as error:
        assert error.diag.constraint_name == "item_pkey"
        assert error.diag.message_detail == "Key (id)=(1) already exists."
    assert one(db, "SELECT count(*) FROM item") == 500


def cursors(db: Connection) -> None:
    with db.transaction(), db.cursor("walk", scrollable=True) as cursor:
        cursor.execute("SELECT id FROM item WHERE id >= %s ORDER BY id", (10,))
        assert cursor.fetchmany(2) == [(10,), (11,)]
        cursor.scroll(-1)
        assert len(list(cursor)) == 489


def copy(db: Connection) -> None:
    cursor = db.cursor()
    with cursor.copy("COPY item FROM STDIN (FORMAT binary)") as into:
        into.set_types(["int4", "text"])
        into.write_row((1000, "tab\there"))
    with cursor.copy("COPY (SELECT * FROM item WHERE id = 1000) TO STDOUT") as out:
        assert list(out.rows()) == [("1000", "tab\there")]


def cancel(db: Connection) -> None:
    done = threading.Event()

    def keep_cancelling() -> None:
        while not done.wait(0.1):
            db.cancel_safe()

    canceller = threading.Thread(target=keep_cancelling)
    canceller.start()
    try:
        db.execute("SELECT pg_sleep(30)")
        raise AssertionError("the statement was not cancelled")
    except errors.QueryCanceled:
        pass
    finally:
        done.set()
        canceller.join()
    assert one(db, "SELECT 1") == 1


def notifications(db: Connection) -> None:
    db.execute("LISTEN news")
    with psycopg.connect() as other:
        other.execute("SELECT pg_notify('news', 'hello')")
    started = time.monotonic()
    assert [it.payload for it in db.notifies(timeout=30, stop_after=1)] == ["hello"]
    assert time.monotonic() - started < 10


with psycopg.connect(autocommit=True) as connection:
    # A pooler takes the session away between transactions.
    if "--pooled" in sys.argv:
        connection.prepare_threshold = None
    else:
        notifications(connection)
    for check in (parameters, batches, cursors, copy, cancel):
        check(connection)
