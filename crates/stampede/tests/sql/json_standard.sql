-- The functions that the SQL standard has for JSON, and the dates and times of paths.
CREATE TABLE docs (id int, body jsonb);
INSERT INTO docs VALUES (1, '{"n": 7, "s": "2024-05-06", "l": [{"k": 1, "t": ["a", "b"]}, {"k": "x", "u": [true]}]}'), (2, '{"n": null}'), (3, NULL);
CREATE DOMAIN small AS int NOT NULL CHECK (VALUE < 5);
SELECT id, JSON_VALUE(body, '$.n'), JSON_VALUE(body, '$.s' RETURNING date), JSON_EXISTS(body, '$.l[*] ? (@.k > $least)' PASSING 0 AS least) FROM docs ORDER BY 1;
SELECT JSON_VALUE(body, '$.z' RETURNING int DEFAULT -1 ON EMPTY), JSON_VALUE(body, '$.l' DEFAULT 'many' ON ERROR), JSON_VALUE(body, '$.n' RETURNING small DEFAULT 4 ON ERROR) FROM docs WHERE id = 1;
SELECT JSON_VALUE(body, '$.z' ERROR ON EMPTY) FROM docs;
SELECT JSON_VALUE(body, '$.l' ERROR ON ERROR) FROM docs;
SELECT JSON_VALUE(body, '$.s' RETURNING varchar(3) ERROR ON ERROR) FROM docs;
SELECT JSON_VALUE(body, '$' EMPTY ARRAY ON ERROR) FROM docs;
SELECT JSON_EXISTS(body, 'strict $.z'), JSON_EXISTS(body, 'strict $.z' UNKNOWN ON ERROR) FROM docs WHERE id = 1;
SELECT JSON_QUERY(body, '$.l[*].k'), JSON_QUERY(body, '$.l[*].k' WITH WRAPPER), JSON_QUERY(body, '$.n' WITH CONDITIONAL WRAPPER), JSON_QUERY(body, '$.z' EMPTY OBJECT ON EMPTY) FROM docs WHERE id = 1;
SELECT JSON_QUERY(body, '$.s' RETURNING text), JSON_QUERY(body, '$.s' RETURNING text OMIT QUOTES), JSON_QUERY(body, '$.l[0].t' RETURNING text[]) FROM docs WHERE id = 1;
CREATE VIEW items AS SELECT id, j.* FROM docs, JSON_TABLE(body, '$.l[*]' COLUMNS (
    place FOR ORDINALITY, k int DEFAULT 0 ON ERROR, has_t bool EXISTS PATH '$.t', t jsonb,
    NESTED PATH '$.t[*]' COLUMNS (letter text PATH '$'), NESTED '$.u[*]' COLUMNS (flag bool PATH '$'))) j;
SELECT * FROM items ORDER BY place, letter;
SELECT * FROM JSON_TABLE('1', 'strict $.a' COLUMNS (a int));
SELECT * FROM JSON_TABLE('1', 'strict $.a' COLUMNS (a int) ERROR ON ERROR);
SELECT * FROM JSON_TABLE('1', '$' COLUMNS (a int, a text));
CREATE INDEX ON docs (JSON_VALUE(body, '$.n' RETURNING int));
SELECT id FROM docs WHERE JSON_VALUE(body, '$.n' RETURNING int) = 7;
-- Constructors make jsonb if they are given any.
SELECT JSON_ARRAYAGG(nullif(id, 2) ORDER BY id DESC), JSON_ARRAYAGG(body -> 'n' ORDER BY id NULL ON NULL), JSON_OBJECTAGG(id: id RETURNING jsonb) FILTER (WHERE id > 1) FROM docs;
SELECT JSON_OBJECTAGG('a' VALUE id WITH UNIQUE KEYS) FROM docs;
SELECT JSON_OBJECT('a': 1), JSON_OBJECT('a': jsonb '1'), JSON_ARRAY(SELECT id FROM docs ORDER BY 1), JSON_SCALAR('a'), JSON_SERIALIZE('{"a": 1}');
-- Item methods.
SET timezone = 'Asia/Tokyo';
SELECT jsonb_path_query('["2024-05-06", "01:02:03.5", "01:02:03+04", "2024-05-06T01:02:03", "2024-05-06 01:02:03-04:30"]', '$[*].datetime()');
SELECT jsonb_path_query('"06.05.2024 01"', '$.datetime("DD.MM.YYYY HH24").type()');
SELECT jsonb_path_query('"06.05.2024 01"', '$.datetime("DD.MM.YYYY")');
SELECT jsonb_path_query('"2024-05-06 01:02:03.75"', '$.time(1)');
SELECT jsonb_path_query('"2024-05-06 01:02:03"', '$.timestamp_tz()');
SELECT jsonb_path_query_tz('"2024-05-06 01:02:03"', '$.timestamp_tz()');
SELECT jsonb_path_query_array('["2024-05-06", "2024-05-08 00:00:00", "10:00:00"]', '$[*] ? (@.datetime() < "2024-05-07".date())');
SELECT jsonb_path_query('{"a": 1.26, "b": "2"}', '$.keyvalue()'), jsonb_path_query('{"a": 1.26, "b": "2"}', '$.*.decimal(3, 1)');
SELECT '$.decimal(4, -1).time(2).datetime("YY")'::jsonpath;
SELECT '$ ? (@ like_regex "(")'::jsonpath;
-- A text with an escape that is no character cannot be searched.
SELECT json '{"a": "\u0000", "b": 1}' -> 'b';
SELECT json '{"a": "\ud83d\ude04", "b": "\\u0000"}' -> 'b';
-- Stored text is printed as it was written.
CREATE VIEW picked AS SELECT JSON_VALUE(body, '$."n"' PASSING id AS x RETURNING int DEFAULT 0 ON EMPTY ERROR ON ERROR), JSON_QUERY(body, '$' WITH WRAPPER), JSON_EXISTS(body, '$' TRUE ON ERROR) FROM docs;
SELECT pg_get_viewdef('picked');
