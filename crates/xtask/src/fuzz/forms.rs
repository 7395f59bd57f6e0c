//! Forms that do not belong to one type. They are written as those of [`super::types`] are.

use super::types::{INT, JSONB, TEXT, Type};

/// Of any type that is not an array.
pub const FORMS: [&str; 4] = ["(ARRAY[$_, $_])[$i]", "(ROW($i, $_)).f2", "either($_, $_)", "latter($_, $_)"];

/// The same for aggregates, in which `#` is one expression each time.
pub const AGGREGATES: [&str; 4] = [
    "(array_agg(@# ORDER BY #))[2]",
    "(array_agg(# ORDER BY $i DESC, #))[1]",
    "percentile_disc(0.5) WITHIN GROUP (ORDER BY #)",
    "mode() WITHIN GROUP (ORDER BY # DESC)",
];

/// Functions in FROM, the types of their columns, and the most rows that they give.
pub const SETS: [(&str, &[Type], usize); 7] = [
    ("unnest(($a)[1:4]) WITH ORDINALITY", &[INT, INT], 4),
    ("generate_series(1, $i % 4)", &[INT], 3),
    ("ROWS FROM (generate_series($i % 3, 2), unnest(ARRAY[$t, $t]))", &[INT, TEXT], 5),
    ("ROWS FROM (abs($i), jsonb_each(jsonb_build_object('k', $j)))", &[INT, TEXT, JSONB], 1),
    ("row_with_id($i)", &[INT, INT], 1),
    ("countdown($i)", &[INT], 3),
    ("coalesce($i, 1)", &[INT], 1),
];

/// What the schema has before its tables.
pub const DEFINITIONS: [&str; 9] = [
    "SET check_function_bodies = off",
    "CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad')",
    "CREATE TYPE pair AS (n int, t text)",
    "CREATE DOMAIN whole AS int CHECK (VALUE > -100000)",
    "CREATE FUNCTION either(a anycompatible, b anycompatible) RETURNS anycompatible IMMUTABLE PARALLEL SAFE \
     LANGUAGE sql AS 'SELECT coalesce(a, b)'",
    "CREATE FUNCTION latter(a anycompatible, b anycompatible) RETURNS anycompatible STRICT IMMUTABLE PARALLEL SAFE \
     LANGUAGE sql AS 'SELECT b'",
    "CREATE FUNCTION row_with_id(bigint) RETURNS TABLE (a bigint, b bigint) STABLE \
     LANGUAGE sql AS 'SELECT a::bigint, b::bigint FROM t3 WHERE id = $1'",
    "CREATE FUNCTION countdown(n bigint) RETURNS SETOF int IMMUTABLE STRICT \
     LANGUAGE plpgsql AS 'BEGIN FOR i IN REVERSE n % 4..1 LOOP RETURN NEXT i; END LOOP; END'",
    "CREATE FUNCTION react() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN \
     IF TG_LEVEL = 'STATEMENT' THEN UPDATE t0 SET a = (a + (SELECT count(*) FROM changed)) % 7 WHERE id = 1; \
     ELSIF TG_WHEN = 'AFTER' THEN UPDATE t0 SET b = (b + 1) % 7 WHERE id = coalesce(new.id, old.id) % 30; \
     ELSIF new.id % 5 = 0 THEN RETURN NULL; \
     ELSIF TG_OP <> 'DELETE' THEN new.b := coalesce(old.b, 0) % 50 + 1; END IF; \
     RETURN coalesce(new, old); END $$",
];
