-- Windows of which only the first rows are wanted.
CREATE TABLE scores (id int PRIMARY KEY, team int, points int);
INSERT INTO scores SELECT i, i % 7, nullif(i * i % 1009 / 3, 5) FROM generate_series(1, 4000) AS i;
CREATE INDEX ON scores (points);
CREATE INDEX ON scores (team, id);
ANALYZE scores;

SELECT id, sum(points) OVER (ORDER BY id), lead(points, 2) OVER (ORDER BY id) FROM scores ORDER BY id LIMIT 3 OFFSET 2;
SELECT id, sum(points) OVER (ORDER BY id) FROM scores ORDER BY id DESC LIMIT 2;
SELECT id, ntile(4000) OVER (ORDER BY id), count(*) OVER () FROM scores ORDER BY id LIMIT 2;
SELECT id, sum(points) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) FROM scores ORDER BY id LIMIT 2;
SELECT team, id, count(*) OVER (PARTITION BY team ORDER BY id DESC) FROM scores ORDER BY team, id DESC LIMIT 2 OFFSET 570;
SELECT team, id, count(*) OVER (PARTITION BY team) FROM scores ORDER BY team, id LIMIT 2 OFFSET 570;
SELECT points, count(*) OVER (ORDER BY points) FROM scores ORDER BY points NULLS FIRST LIMIT 1;
SELECT md5(string_agg(n::text, ',')) FROM (SELECT row_number() OVER (PARTITION BY team ORDER BY id) AS n FROM scores ORDER BY team, id) AS ordered;
SELECT count(*), sum(n) FROM (SELECT team, max(n) AS n FROM (SELECT team, rank() OVER (PARTITION BY team ORDER BY id) AS n FROM scores) AS ranked GROUP BY team) AS teams;

-- A bound on the row number or the rank. Other calls still see all rows.
CREATE VIEW numbered AS SELECT id, row_number() OVER (ORDER BY id) AS n, lead(id) OVER (ORDER BY id) AS next,
    cume_dist() OVER (ORDER BY id) AS share FROM scores;
SELECT * FROM numbered WHERE n BETWEEN 3 AND 4 ORDER BY n;
SELECT * FROM numbered WHERE 3 > n AND id % 2 = 0;
SELECT id FROM numbered WHERE n = 3999::smallint OR n < 2 ORDER BY id;
SELECT count(*) FROM numbered WHERE n <= 2.5;
SELECT count(*) FROM numbered WHERE n <= id - n + 2;
PREPARE first(int) AS SELECT count(*) FROM numbered WHERE n <= $1;
SET plan_cache_mode = force_generic_plan;
EXECUTE first(5);
EXECUTE first(-5);
EXECUTE first(NULL);
SELECT count(*), max(place) FROM (SELECT rank() OVER (ORDER BY points) AS place FROM scores) AS ranked WHERE place <= 25;
SELECT count(*), max(place) FROM (SELECT rank() OVER (ORDER BY points DESC) AS place FROM scores) AS ranked WHERE place = 1;
SELECT count(*) FROM (SELECT dense_rank() OVER (ORDER BY points) AS place FROM scores) AS ranked WHERE place <= 3;
SELECT count(*) FROM (SELECT rank() OVER () AS place FROM scores) AS ranked WHERE place <= 1;
SELECT count(*) FROM (SELECT row_number() OVER (PARTITION BY team ORDER BY id) AS n FROM scores) AS ranked WHERE n <= 2;
SELECT sum(total) FROM (SELECT row_number() OVER (ORDER BY id) AS n, sum(points) OVER (PARTITION BY team) AS total FROM scores) AS twice WHERE n <= 2;
