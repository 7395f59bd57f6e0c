// node-postgres, with its modules for cursors and COPY.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text as readAll } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import copy from "pg-copy-streams";
import Cursor from "pg-cursor";

const [db, other] = [new pg.Client(), new pg.Client()];

/** @type {(text: string, ...values: unknown[]) => Promise<unknown>} */
const one = async (text, ...values) => (await db.query({ text, values, rowMode: "array" })).rows[0][0];

async function parameters() {
  for (const line of readFileSync(process.argv[2], "utf8").trim().split("\n")) {
    const [type, text] = line.split("|");
    const read = await one(`SELECT $1::text::${type}`, text);
    const value = type === "point" ? `(${Object.values(Object(read))})` : read;
    assert.equal(await one(`SELECT $1::${type}::text`, value), text, type);
  }
}

async function batches() {
  const insert = { name: "insert", text: "INSERT INTO item VALUES ($1, $2)" };
  await db.query("BEGIN");
  for (let id = 0; id < 500; id++) {
    await db.query({ ...insert, values: [id, `item ${id}`] });
  }
  await db.query("COMMIT");
  await assert.rejects(db.query({ ...insert, values: [1, "twice"] }), { code: "23505", constraint: "item_pkey" });
  await assert.rejects(db.query("DELETE FROM item; SELECT nothing"), { code: "42703", position: "26" });
  assert.equal(await one("SELECT count(*) FROM item"), "500");
}

async function cursors() {
  const cursor = db.query(new Cursor("SELECT id FROM item WHERE id >= $1 ORDER BY id", [10]));
  assert.deepEqual(await cursor.read(2), [{ id: 10 }, { id: 11 }]);
  assert.equal((await cursor.read(1000)).length, 488);
  await cursor.close();
}

async function copies() {
  await pipeline(["1000\tsplit ", "in two\n"], db.query(copy.from("COPY item FROM STDIN")));
  const out = db.query(copy.to("COPY (SELECT * FROM item WHERE id = 1000) TO STDOUT (FORMAT csv)"));
  assert.equal(await readAll(out), "1000,split in two\n");
}

async function cancel() {
  const pid = await one("SELECT pg_backend_pid()");
  const cancelled = assert.rejects(db.query("SELECT pg_sleep(30)"), { code: "57014" });
  const sql = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid = $1 AND wait_event = 'PgSleep'";
  while ((await other.query(sql, [pid])).rowCount === 0);
  await cancelled;
}

async function notifications() {
  await db.query("LISTEN news");
  const [[message]] = await Promise.all([once(db, "notification"), other.query("NOTIFY news, 'hello'")]);
  assert.equal(message.payload, "hello");
}

await Promise.all([db.connect(), other.connect()]);
for (const check of [parameters, batches, cursors, copies, cancel, notifications]) {
  await check();
}
await Promise.all([db.end(), other.end()]);
