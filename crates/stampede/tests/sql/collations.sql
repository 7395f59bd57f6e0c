CREATE TABLE words (en text COLLATE "en-x-icu", sv text COLLATE "sv-x-icu", plain text, n int);
INSERT INTO words SELECT w, w, w, length(w)
FROM unnest('{apple,Apple,zoo,Zoo,äpple,éclair,eclair,Banana,"a b",ab,a10,a9,_x,"",apples}'::text[]) w;
SELECT array_agg(en ORDER BY en), array_agg(sv ORDER BY sv DESC), array_agg(plain ORDER BY plain COLLATE "unicode") FROM words;
SELECT min(en), max(en), max(sv), max(plain), max(en COLLATE "C"), max(ARRAY[en]) FROM words;
SELECT en, en < 'b', en BETWEEN 'a' AND 'B', en > ALL ('{a,B}'), greatest(en, 'Z'), rank() OVER (ORDER BY en), max(en) OVER (PARTITION BY n)
FROM words ORDER BY en;
SELECT en FROM words ORDER BY en DESC LIMIT 3;
SELECT en < sv FROM words;
SELECT upper('straße' COLLATE "en-x-icu"), lower('I' COLLATE "tr-x-icu"), 'a' < 'B' COLLATE "en-x-icu", 'a' < 'B';

-- An index serves only its own order.
CREATE UNIQUE INDEX ON words (en);
CREATE INDEX ON words (plain COLLATE "en-x-icu" DESC, n);
CREATE INDEX ON words (sv text_pattern_ops);
INSERT INTO words (en) VALUES ('zoo');
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT en FROM words WHERE en > 'apple' AND en <= 'éclair' ORDER BY en;
SELECT en FROM words WHERE en COLLATE "C" < 'a' ORDER BY en COLLATE "C";
SELECT en FROM words WHERE en LIKE 'app%' OR en = 'Zoo' ORDER BY en;
SELECT en FROM words WHERE en LIKE 'Z%';
SELECT plain FROM words WHERE plain > 'e' ORDER BY plain;
SELECT plain FROM words WHERE (plain, n) > ('eclair', 1) ORDER BY plain;
SELECT sv FROM words WHERE sv > 'z' ORDER BY sv;
SELECT sv FROM words WHERE sv LIKE 'app%' ORDER BY sv;
SELECT min(en), max(en), min(plain), max(sv) FROM words;
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT count(*) FROM words a JOIN words b ON a.en = b.plain;
RESET ALL;

CREATE COLLATION numbers (provider = icu, locale = 'en-u-kn');
CREATE COLLATION IF NOT EXISTS numbers FROM "C";
CREATE COLLATION bytes FROM "C";
CREATE COLLATION bad (provider = icu);
CREATE TABLE parts (name text COLLATE numbers CHECK (name COLLATE bytes > 'A'));
CREATE VIEW ordered AS SELECT plain FROM words WHERE plain LIKE 'a%' ORDER BY plain COLLATE numbers;
ALTER COLLATION numbers RENAME TO "natural";
ALTER COLLATION bytes RENAME TO octets;
INSERT INTO parts VALUES ('p10'), ('p9');
SELECT * FROM parts ORDER BY name;
SELECT * FROM ordered;
DROP VIEW ordered;
DROP COLLATION "natural";
ALTER TABLE words ALTER en TYPE text COLLATE "C";
SELECT min(en) FROM words WHERE en > '';
SELECT 'a' COLLATE nowhere;
SELECT string_agg(DISTINCT sv, ',') FROM words;
