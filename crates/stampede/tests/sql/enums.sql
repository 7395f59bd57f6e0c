-- Values keep the order of their labels.
CREATE TYPE mood AS ENUM ('sad', 'ok', 'it''s fine', 'happy');
CREATE TYPE nothing AS ENUM ();
CREATE TYPE mood AS ENUM ('again');
CREATE TABLE mood (a int);
CREATE TABLE diary (id int PRIMARY KEY, felt mood DEFAULT 'ok' CHECK (felt <> 'it''s fine'), week mood[] DEFAULT '{ok,sad}');
INSERT INTO diary VALUES (1, 'happy', '{happy,NULL}'), (2, 'sad', NULL), (3, NULL, '{}');
INSERT INTO diary (id) VALUES (4);
INSERT INTO diary VALUES (5, 'angry');
INSERT INTO diary VALUES (5, 'ok'::text);
SELECT *, pg_typeof(felt), pg_typeof(week) FROM diary ORDER BY felt DESC;
SELECT min(felt), max(felt), array_agg(felt ORDER BY felt), count(DISTINCT felt) FROM diary;
SELECT id FROM diary WHERE felt > 'sad' OR 'sad' = ANY (week) OR felt IN ('it''s fine', 'sad') ORDER BY id;
SELECT felt = 'ok'::text FROM diary;
SELECT 'ok'::mood::text || '!', 'ok'::text::mood, greatest('ok'::mood, 'happy'), ROW('ok'::mood, 1);
SELECT enum_first(NULL::mood), enum_last(NULL::mood), enum_range(NULL::mood), enum_range('ok'::mood, NULL);
SELECT enum_first(NULL::nothing);
SELECT a.id, b.id FROM diary a JOIN diary b USING (felt) ORDER BY 1;

-- New labels fit between stored ones, in indexes too.
CREATE INDEX ON diary (felt) WHERE felt <> 'ok';
CREATE VIEW content AS SELECT id, 'ok'::mood AS wanted FROM diary WHERE felt = 'ok';
ALTER TYPE mood ADD VALUE 'grim' BEFORE 'sad';
ALTER TYPE mood ADD VALUE 'meh' AFTER 'sad';
ALTER TYPE mood ADD VALUE 'joyful';
ALTER TYPE mood ADD VALUE 'meh';
ALTER TYPE mood ADD VALUE IF NOT EXISTS 'meh';
ALTER TYPE mood ADD VALUE 'x' AFTER 'y';
INSERT INTO diary VALUES (5, 'grim'), (6, 'meh'), (7, 'joyful');
SET enable_seqscan = off;
SELECT felt FROM diary WHERE felt <> 'ok' AND felt >= 'sad' ORDER BY felt;
RESET enable_seqscan;
BEGIN;
ALTER TYPE mood ADD VALUE 'passing';
SELECT 'passing'::mood;
ROLLBACK;
SELECT enum_range(NULL::mood);

-- Stored expressions follow a rename.
ALTER TYPE mood RENAME VALUE 'ok' TO 'fair';
ALTER TYPE mood RENAME VALUE 'it''s fine' TO 'ok';
CREATE SCHEMA feelings;
ALTER TYPE mood RENAME TO humour;
ALTER TYPE humour SET SCHEMA feelings;
INSERT INTO diary (id) VALUES (8) RETURNING *, pg_typeof(felt);
INSERT INTO diary VALUES (9, 'ok');
SELECT * FROM content ORDER BY id;
COPY (SELECT * FROM diary ORDER BY id) TO STDOUT;

DROP TYPE feelings.humour[];
DROP VIEW content;
DROP TYPE feelings.humour CASCADE;
SELECT * FROM diary WHERE id = 1;
DROP TYPE IF EXISTS humour, nothing;
DROP TYPE diary;
