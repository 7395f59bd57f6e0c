"""asyncpg, which sends everything in binary and reads types from the catalogs."""

import asyncio
from typing import Any

import asyncpg  # type: ignore[import-untyped]
from values import samples


async def parameters(db: Any) -> None:
    for name, text in samples():
        value = await db.fetchval(f"SELECT $1::text::{name}", text)
        back = await db.fetchval(f"SELECT $1::{name}::text", value)
        assert back == text, (name, back)
    assert await db.fetchval("SELECT ARRAY['sad'::mood]") == ["sad"]
    row = await db.fetchval("SELECT ROW(1, 'a')::item")
    assert dict(row) == {"id": 1, "label": "a"}


async def batches(db: Any) -> None:
    rows = [(id, f"item {id}") for id in range(500)]
    await db.executemany("INSERT INTO item VALUES ($1, $2)", rows)
    try:
        await db.executemany("INSERT INTO item VALUES ($1, 'x')", [(500,), (1,)])
    except asyncpg.UniqueViolationError as error:
        assert (error.table_name, error.constraint_name) == ("item", "item_pkey")
    assert await db.fetchval("SELECT count(*) FROM item") == 500


async def cursors(db: Any) -> None:
    async with db.transaction():
        cursor = await db.cursor("SELECT id FROM item WHERE id >= $1 ORDER BY id", 10)
        await cursor.forward(5)
        assert [row["id"] for row in await cursor.fetch(2)] == [15, 16]


async def copy(db: Any) -> None:
    assert await db.copy_records_to_table("item", records=[(1000, "a,b")]) == "COPY 1"
    chunks: list[bytes] = []

    async def keep(chunk: bytes) -> None:
        chunks.append(bytes(chunk))

    query = "SELECT * FROM item WHERE id = $1"
    await db.copy_from_query(query, 1000, output=keep, format="csv")
    assert b"".join(chunks) == b'1000,"a,b"\n'


async def cancel(db: Any) -> None:
    try:
        await db.execute("SELECT pg_sleep(30)", timeout=0.3)
        raise AssertionError("the statement was not cancelled")
    except TimeoutError:
        assert await db.fetchval("SELECT 1", timeout=10) == 1


async def main() -> None:
    # The pool resets its connection each time that it is given back.
    async with asyncpg.create_pool(min_size=1, max_size=1) as pool:
        for check in (parameters, batches, cursors, copy, cancel):
            async with pool.acquire() as db:
                await check(db)


asyncio.run(main())
