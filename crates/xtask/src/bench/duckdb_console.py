"""Answers SQL from standard input as `psql -qAt` would, on DuckDB in memory."""

import sys

import duckdb

connection = duckdb.connect()
connection.execute("SET enable_progress_bar = false")
pending = ""
for line in sys.stdin:
    if not line.startswith("\\echo "):
        is_copy = line.startswith("\\copy ")
        pending += f"{line[1:]};" if is_copy else line
        continue
    for statement in connection.extract_statements(pending):
        rows = connection.execute(statement).fetchall()
        if statement.type == duckdb.StatementType.SELECT:
            for row in rows:
                print("|".join("" if value is None else str(value) for value in row))
    pending = ""
    print(line.removeprefix("\\echo "), end="", flush=True)
