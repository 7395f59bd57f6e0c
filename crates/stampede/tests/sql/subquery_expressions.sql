create table t (id int, k int, s text);
create table u (k bigint, s text);
insert into t values (1, 1, 'a'), (2, 2, 'b'), (3, 3, null), (4, null, 'd');
insert into u values (1, 'a'), (2, 'x'), (2, null), (null, 'd');

-- Scalar, EXISTS and ARRAY
select (select 1), (select k from u where false), exists (select from u), array(select k from u order by 1);
select id, (select max(s) from u where u.k = t.k), array(select s from u where u.k = t.k order by 1) from t order by 1;
select (select k from u);
select id, (select s from u where u.k = t.k) from t;
select id, case when id = 1 then (select s from u where u.k = t.k) end from t order by 1;
select id, case when id > 9 then (select k / 0 from u) end from t order by 1;
select id, exists (select from u where u.k > t.k) or id = 4 from t order by 1;
select id, (select (select t.id + count(*) from u v where v.k <= u.k) from u where u.s = t.s) from t order by 1;
select id, (select count(*) from u where u.k < (select t.id)) from t order by 1;
select count(distinct r) from (select (select random()) r from t) x;
select id from t order by (select -t.id) limit (select min(k) + 1 from u);

-- ANY and ALL, with NULLs on either side
select id, k in (select k from u), k not in (select k from u where k > 0), k in (select k from u where false) from t order by 1;
select id, k > any (select k from u), k >= all (select k from u), k < all (select k from u where false) from t order by 1;
select id, k <> all (select k from u), k = all (select k from u where k = 2) from t order by 1;
select id, (k, s) in (select k, s from u), (k, s) not in (select k, s from u where k = 1) from t order by 1;
select id, (k, s) <> all (select k, s from u), (k, s) < any (select k, s from u) from t order by 1;
select id, k in (select k from u where u.s <> t.s), k > all (select k from u where u.s < t.s) from t order by 1;
select id from t where k not in (select k from u);
select id from t where k not in (select k from u where k is not null) order by 1;
select 2.0 in (select k from u), 'a'::char(3) in (select 'a'::char(5)), null::int in (select 1 where false);
select id, (select count(*) from u where u.k in (select x.k from t x where x.id <= t.id) or u.s = 'd') from t order by 1;

-- A set that outgrows the smallest memory
create table many as select g * 2 k from generate_series(1, 5000) g;
select count(*) from generate_series(1, 600) g where g * 15 not in (select k from many);
select count(*) from generate_series(1, 20) g where g * 999 > all (select k from many);

-- In writes
update t set s = (select max(s) from u where u.k = t.k) where k not in (select 1);
delete from t where id = (select max(id) from t);
insert into t values ((select max(id) + 1 from t), (select count(*) from t), 'new');
select * from t order by 1;

-- A long array that is not a constant, against many rows
SELECT count(*) FILTER (WHERE n = ANY (ARRAY(SELECT generate_series(1, 900, 7)))) AS among,
  count(*) FILTER (WHERE n <> ALL (ARRAY(SELECT generate_series(1, 900, 7)))) AS outside,
  count(n = ANY (ARRAY(SELECT nullif(generate_series(1, 90), 5)))) AS known_among,
  count(n <> ALL (ARRAY(SELECT nullif(generate_series(1, 90), 5)))) AS known_outside,
  count(*) FILTER (WHERE n::char(6) = ANY (ARRAY(SELECT generate_series(1, 90)::char(4)))) AS padded,
  count(*) FILTER (WHERE n * 1.0 = ANY (ARRAY(SELECT generate_series(1, 90) * 1.00))) AS scaled,
  count(*) FILTER (WHERE n = ANY (ARRAY(SELECT generate_series(1, 90)::bigint))) AS wider
FROM (SELECT nullif(i, 8) AS n FROM generate_series(1, 3000) AS i) AS numbers;
