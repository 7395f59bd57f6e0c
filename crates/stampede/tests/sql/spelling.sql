-- Stored expressions keep the form that they were written in, where PostgreSQL's do.
CREATE TYPE place AS (city text, zip varchar(5));
CREATE FUNCTION plus(a int, b int DEFAULT 1) RETURNS int LANGUAGE sql IMMUTABLE LEAKPROOF RETURN a + b;
CREATE FUNCTION joined(VARIADIC parts text[]) RETURNS text LANGUAGE sql IMMUTABLE RETURN array_to_string(parts, '');
CREATE FUNCTION days(first date, last date DEFAULT '2020-01-02') RETURNS SETOF date LANGUAGE sql AS 'VALUES (first), (last)';
CREATE TABLE t (
    id int DEFAULT plus(b => 2, a => 1),
    n numeric(5, 2) DEFAULT plus(1),
    name varchar(9) DEFAULT concat(VARIADIC ARRAY['a', 'b']),
    doc jsonb DEFAULT jsonb_build_object('a', 'b', 'c', NULL),
    bits bit(3) DEFAULT B'101',
    home place DEFAULT ROW('x', 'y'),
    span interval DEFAULT make_interval(days => 3),
    day date DEFAULT date('2020-01-01 12:00'::timestamp),
    flag bool,
    part jsonb GENERATED ALWAYS AS (doc['a']) STORED,
    CHECK ((id, name) < (10, 'z')),
    CHECK ((day, day + 1) OVERLAPS (date '2020-01-01', date '2021-01-01')),
    CHECK (flag IS UNKNOWN OR flag IS NOT UNKNOWN),
    CHECK (name IS NFC NORMALIZED)
);
CREATE INDEX ON t ((doc[name][0]), plus(id));
INSERT INTO t DEFAULT VALUES RETURNING *;
INSERT INTO t (id, name) VALUES (10, 'z');
ALTER TABLE t RENAME name TO title;
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef ORDER BY adnum;
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY conname;
SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = 't'::regclass;
CREATE OR REPLACE FUNCTION plus(a int, b int DEFAULT 5) RETURNS int LANGUAGE sql IMMUTABLE LEAKPROOF RETURN a + b;
REINDEX TABLE t;
INSERT INTO t DEFAULT VALUES RETURNING n;
SELECT pg_get_functiondef('plus'::regproc);

CREATE VIEW subscripts AS SELECT doc['a']['b'] a, doc[0] b, (doc -> 'x')[title] c, jsonb_extract_path(doc, 'a') d FROM t;
CREATE VIEW written_rows AS SELECT ROW(1, 'a') IS NULL a, ROW('a', 'b')::place b, ROW(id, NULL)::text c, t::text d FROM t
WHERE (id, title) >= (1, 'a') AND (id, title) IN (SELECT 1, 'a') AND (id, n) = (SELECT 1, 2);
CREATE VIEW ordered AS SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY n) a, rank(5) WITHIN GROUP (ORDER BY n) b,
    mode() WITHIN GROUP (ORDER BY title DESC) c, json_object_agg('k', 'v') d, max(n) e FROM t;
CREATE VIEW calls AS SELECT plus(b => '3', a => id) a, joined('a', title) b, format('%s', 'a') c, int4(n) d,
    coalesce(title, 'x') e, current_time(2) f, current_schema() g, normalize(title, NFKC) h,
    jsonb_path_exists(doc, '$.a', silent => true) i FROM t;
CREATE VIEW sets AS SELECT * FROM days(first => '2020-01-01') d, unnest(ARRAY[1], ARRAY['x']) u (p, q);
CREATE VIEW standard_json AS SELECT JSON_OBJECT('a': id, 'b' VALUE title ABSENT ON NULL WITH UNIQUE KEYS) a,
    JSON_ARRAY(1, id NULL ON NULL RETURNING jsonb) b, doc::text IS NOT JSON OBJECT c FROM t;
CREATE VIEW named AS SELECT 'joined'::regproc a, 'place'::regtype b, X'1f' c;
CREATE FUNCTION inline(a int) RETURNS bool
RETURN EXISTS (SELECT id, n FROM t WHERE id = a ORDER BY n) OR CASE WHEN a > 0 THEN true END;
SET search_path = '';
SELECT viewname, definition FROM pg_views WHERE schemaname = 'public' ORDER BY 1;
SELECT pg_get_function_sqlbody('public.inline'::regproc);
TABLE public.named;
DROP FUNCTION public.joined;
