#!/bin/sh
# Rewrites the answers in files of cases with those of PostgreSQL 18, which psql finds through PGHOST and its kin.
# The database must have the builtin C.UTF-8 locale. A new case needs no answer of its own.
set -eu
for file; do
    psql -XqAt -v ON_ERROR_STOP=1 -o "$file.new" -f "$(dirname "$0")/record.sql" <"$file"
    mv "$file.new" "$file"
done
