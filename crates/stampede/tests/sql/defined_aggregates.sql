CREATE TABLE readings AS SELECT n, n % 3 AS site, nullif(n * n % 11, 4) AS level FROM generate_series(1, 12) n;

-- Statistics of pairs.
SELECT regr_count(level, n), round(corr(level, n)::numeric, 9), covar_pop(level, n), covar_samp(level, n),
  regr_slope(level, n), regr_intercept(level, n), regr_r2(level, n), regr_avgx(level, n), regr_avgy(level, n),
  regr_sxx(level, n), regr_syy(level, n), regr_sxy(level, n) FROM readings;
SELECT corr(1, n), regr_r2(1, n), regr_slope(n, 1), covar_pop(n, 'inf'), regr_count(n, NULL) FROM readings;
SELECT n, (SELECT regr_count(r.n, 1) FROM readings r WHERE r.level = o.n) FROM readings o WHERE n < 4 ORDER BY n;

-- Where a row would stand.
SELECT site, rank(5) WITHIN GROUP (ORDER BY level), dense_rank(site) WITHIN GROUP (ORDER BY level DESC),
  percent_rank(NULL) WITHIN GROUP (ORDER BY level), cume_dist(3, 6) WITHIN GROUP (ORDER BY level NULLS FIRST, n),
  rank(9.5) WITHIN GROUP (ORDER BY n) FILTER (WHERE n > 3)
FROM readings GROUP BY site ORDER BY site;
SELECT percent_rank(1) WITHIN GROUP (ORDER BY n), cume_dist(1) WITHIN GROUP (ORDER BY n) FROM readings WHERE n < 0;
SELECT rank(n) WITHIN GROUP (ORDER BY level) FROM readings;
SELECT rank(1, 2) WITHIN GROUP (ORDER BY level) FROM readings;

-- Over built-in functions, and over those in SQL and PL/pgSQL.
CREATE AGGREGATE total(int) (sfunc = int4pl, stype = int, combinefunc = int4pl, parallel = safe);
CREATE AGGREGATE tally(*) (sfunc = int8inc, stype = bigint, initcond = 100);
CREATE AGGREGATE gathered (basetype = int, sfunc = array_append, stype = int[], initcond = '{}');
CREATE FUNCTION noted(text, int) RETURNS text LANGUAGE sql STRICT AS $$ SELECT $1 || '*' || $2 $$;
CREATE FUNCTION entered(text, int) RETURNS text LANGUAGE sql STRICT AS $$ SELECT $1 || '+' || $2 $$;
CREATE FUNCTION departed(story text, level int) RETURNS text LANGUAGE plpgsql STRICT
AS $$ BEGIN IF level <> 5 THEN RETURN story || '-' || level; END IF; RETURN NULL; END $$;
CREATE AGGREGATE story(int) (sfunc = noted, stype = text, initcond = 'p', finalfunc = reverse,
  msfunc = entered, minvfunc = departed, mstype = text, minitcond = 'm');
SELECT site, total(level), tally(*), gathered(level ORDER BY n DESC), story(level ORDER BY n), story(DISTINCT level % 2),
  total(n) FILTER (WHERE n > 11) FROM readings GROUP BY ROLLUP (site) ORDER BY site;
SELECT total(n), tally(*), story(n) FROM readings WHERE n < 0;
SELECT n, (SELECT tally(*) FROM readings r WHERE r.level = o.n) FROM readings o WHERE n < 4 ORDER BY n;
SELECT n, story(level) OVER (PARTITION BY site ORDER BY n), total(level) OVER (ORDER BY n ROWS 2 PRECEDING),
  gathered(n) OVER (ORDER BY n ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW)
FROM readings ORDER BY n;
SELECT story(n) OVER (ORDER BY n ROWS 1 PRECEDING) FROM generate_series(4, 6) n;

CREATE AGGREGATE broken(int) (stype = int);
CREATE AGGREGATE broken(int) (sfunc = noted, stype = int);
CREATE AGGREGATE broken(int) (sfunc = noted, stype = text);
CREATE AGGREGATE broken(int) (sfunc = int8pl, stype = bigint, initcond = 0);
CREATE AGGREGATE broken(int) (sfunc = int4pl, stype = int, initcond = 'none');
CREATE AGGREGATE broken(int) (sfunc = int4pl, stype = int, msfunc = int4pl, mstype = int);
CREATE AGGREGATE total(int) (sfunc = int4mul, stype = int);
CREATE OR REPLACE AGGREGATE total(int) (sfunc = int4larger, stype = int);
ALTER AGGREGATE total(int) RENAME TO highest;
SELECT highest(level) FROM readings;
DROP FUNCTION highest(int);
DROP AGGREGATE noted(text, int);
DROP FUNCTION departed;
DROP AGGREGATE tally(*), story(int);
DROP FUNCTION departed;

-- A set that outgrows the memory.
CREATE FUNCTION many(count int) RETURNS SETOF text LANGUAGE plpgsql
AS $$ BEGIN RETURN QUERY SELECT repeat(n::text, 50) FROM generate_series(1, count) n; RETURN NEXT 'end'; END $$;
SELECT count(*), sum(length(line)), max(place) FILTER (WHERE line = 'end') FROM many(3000) WITH ORDINALITY m(line, place);

-- Over polymorphic types.
CREATE AGGREGATE accum(anycompatible) (sfunc=array_append, stype=anycompatiblearray, initcond='{}');
SELECT accum(n), accum(n::text) FROM generate_series(1,3) n;
CREATE FUNCTION first_step(anyelement, anyelement) RETURNS anyelement LANGUAGE sql IMMUTABLE STRICT AS 'SELECT $1';
CREATE AGGREGATE first(anyelement) (sfunc=first_step, stype=anyelement, combinefunc=first_step, parallel=safe);
SELECT first(n ORDER BY n DESC), first('x' || n ORDER BY n) FROM generate_series(1,3) n;
CREATE FUNCTION add_step(anyarray, anyelement) RETURNS anyarray LANGUAGE sql AS 'SELECT $1 || $2';
CREATE FUNCTION middle(anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT $1[(cardinality($1)+1)/2]';
CREATE AGGREGATE median(anyelement) (sfunc=add_step, stype=anyarray, finalfunc=middle);
SELECT median(n ORDER BY n), median(n*1.5 ORDER BY n) FROM generate_series(1,5) n;
CREATE AGGREGATE bad(int) (sfunc=add_step, stype=anyarray);

-- A column definition list says what a function's rows must be.
CREATE FUNCTION pairs() RETURNS SETOF record LANGUAGE sql AS $$ SELECT 1, 'one'::text $$;
SELECT * FROM pairs() AS p(number numeric(3, 1), word varchar(5));
SELECT * FROM pairs() AS p(number int);
SELECT * FROM pairs() AS p(same int, same text);
