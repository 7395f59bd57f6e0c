create table a (id int, k int, t text);
create table b (id int, k bigint, t varchar(10));
create table nothing (k int);
insert into a values (1, 1, 'one'), (2, 2, 'two'), (3, 2, 'deux'), (4, null, null), (5, 5, 'five');
insert into b values (10, 2, 'two'), (11, 2, 'zwei'), (12, 3, 'three'), (13, null, null), (14, 1, 'one');

-- Each kind, by hashing, by merging and by looping
select a.id, b.id from a join b on a.k = b.k order by 1, 2;
select a.id, b.id from a left join b on a.k = b.k and a.t = b.t order by 1, 2;
select a.id, b.id from a right join b on a.k = b.k and a.id > 2 order by 1, 2;
select a.id, b.id from a full join b on a.k = b.k and a.t <> b.t order by 1, 2;
select a.id, b.id from a join b on a.k is not distinct from b.k order by 1, 2;
select a.id, b.id from a left join b on a.k > b.k order by 1, 2;
select k, a.id, b.id from a full join b using (k) order by 1, 2, 3;
select * from a natural join b;
select count(*) from a, b, a c;
set enable_hashjoin = off;
select a.id, b.id from a join b on a.k = b.k order by 1, 2;
select a.id, b.id from a left join b on a.k + 1 = b.k and a.t < b.t order by 1, 2;
select a.id, b.id from a full join b on a.k = b.k and a.t = b.t order by 1, 2;
select id from a where not exists (select from b where b.k = a.k) order by 1;
set enable_mergejoin = off;
select a.id, b.id from a left join b on a.k = b.k order by 1, 2;
select id from a where exists (select from b where b.k = a.k and b.t <> a.t) order by 1;
reset enable_hashjoin;
reset enable_mergejoin;

-- Empty sides
select a.id, n.k from a left join nothing n on a.k = n.k order by 1;
select a.id, n.k from nothing n full join a on a.k = n.k order by 1;
select count(*) from a full join nothing on true;
select count(*) from a full join b on false;
select count(*) from a join nothing using (k);

-- Keys that are equal without being the same
select x, y from (values (2.50), (3), ('NaN')) p(x) join (values (2.5), (3.000), ('NaN'::numeric)) q(y) on x = y order by 1;
select x, y from (values (0::float8), ('NaN')) p(x) join (values ('-0'::float8), ('NaN')) q(y) on x = y order by 1;
select x, y from (values ('a'::char(3))) p(x) join (values ('a'::char(5)), ('b')) q(y) on x = y;
select x, y from (values (interval '1 day')) p(x) join (values (interval '24 hours')) q(y) on x = y;
select x, y from (values (1.5::numeric(5, 1))) p(x) join (values (1.5::numeric(9, 3))) q(y) on x = y;
select x, y from (values (date '2020-01-01')) p(x) join (values (timestamp '2020-01-01'), ('2020-01-01 01:00')) q(y) on x = y;
select count(*) from (values (-9223372036854775808), (9223372036854775807), (0)) p(x)
    join (values (-9223372036854775808), (9223372036854775807)) q(y) on x = y;

-- LATERAL
select a.id, g from a, generate_series(1, a.k) g order by 1, 2;
select a.id, l.id from a left join lateral (select id from b where b.k = a.k order by id desc limit 1) l on true order by 1;
select a.id, l.n from a, lateral (select count(*) n from b join a c on c.k = b.k where b.k <= a.k) l order by 1;
select a.id, x, y from a, lateral (values (a.id), (a.k)) v(x), lateral (select x + a.id offset 0) w(y) order by 1, 2;

-- Enough rows to spill, with one heavy key
create table big as select g id, case when g % 3 = 0 then 0 else g end k, repeat('x', g % 40) t from generate_series(1, 9000) g;
create table few as select g * 7 % 10000 k, g % 5 m from generate_series(0, 2999) g;
select count(*), sum(big.id), sum(length(t)), count(m) from big full join few using (k);
select count(*), sum(x.id), max(y.t) from big x join big y on x.id = y.k and x.t = y.t;
select count(*) from big x where not exists (select from big y where y.k = x.k and y.id > x.id);
select count(*) from few where k in (select k from big);

-- A join's keys narrow a scan below it only where that changes nothing
select b.id, x.n from (select k, count(*) n from big group by k) x join b on x.k = b.id order by 1;
select b.id, x.r from (select id, rank() over (order by id) r from big) x join b using (id) order by 1;
select b.id from (select id from big order by id limit 11) x join b using (id) order by 1;
select b.id, x.n from (select id, count(*) n from big group by rollup (id)) x join b on x.id is not distinct from b.k::int order by 1;
select count(*), count(few.k) from big full join few using (k) join b on b.id = big.id;
select count(*) from few left join big using (k) join b on b.id = coalesce(big.id, 10);

-- Index lookups
create index on big (k, id);
create unique index on big (id);
set enable_hashjoin = off;
set enable_mergejoin = off;
select count(*), sum(big.id), sum(length(t)) from few join big using (k);
select count(*), count(t) from few left join big on big.id = few.k and length(t) > m * 8;
select count(*) from few where exists (select from big where big.k = few.k and big.id % 5 = m);
select count(*) from few where not exists (select from big where big.k = few.k and big.id = few.k);
select b.id, count(big.id) from b left join big on big.k = b.k - 2 group by 1 order by 1;
select x, id from (values (1.0), (1.5), (null), (1e20)) v(x) left join big on id = x order by 1;
select x, id from (values (4), (4294967300)) v(x) left join big on id = x order by 1;
begin;
update big set k = k + 1 where id % 4 = 0;
delete from big where id % 10 = 1;
select count(*), sum(big.id) from few join big using (k);
select count(*), sum(length(t)) from few join big using (k);
rollback;
