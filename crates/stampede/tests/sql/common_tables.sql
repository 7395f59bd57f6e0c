create table t (id int primary key, parent int);
insert into t select g, nullif(g / 2, 0) from generate_series(1, 3000) g;

-- A query runs once, and only as far as it is read
with r as (select random() x from generate_series(1, 50)) select count(*) from r a join r b using (x);
with bad as materialized (select 1 / (id - id) x from t) select id from t where id = 1 and (id = 1 or exists (select from bad));
with a as materialized (select * from t), b as materialized (select parent, count(*) n from a group by 1)
    select count(*), sum(n) from a join b on a.id = b.parent where a.id < (select max(id) from a);
with bad as materialized (select 1 / (2000 - id) x from t) select sum(x) from bad;
select id, (with c as materialized (select t.id * 2 x) select (select x from c) + (select max(x) from c)) from t where id < 4 order by 1;

-- Recursion
with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000) select count(*), sum(i) from n;
with recursive n(i) as (select 1 union all select i + 1 from n) select * from n limit 4;
with recursive n(i) as (select 1 union all select i + 1 from n) select exists (select from n where i = 500);
with recursive n(i) as (select 1 union select (i * 3) % 7 from n) select * from n order by 1;
with recursive n(x) as (values (1.0), (1.00), (null) union select x + 0.000 from n) select count(*) from n;
with recursive down(id, depth) as (
    select 1, 0 union all select t.id, depth + 1 from t join down on t.parent = down.id
) select depth, count(*) from down group by 1 order by 1;
select id, (with recursive up(id) as (select o.id union all select parent from t join up using (id)) select count(id) from up)
    from t o where id in (1, 7, 3000) order by 1;
with recursive n(i) as (
    select 1 union all (with last as materialized (select i from n) select (select max(i) + 1 from last) from last where i < 4)
) select * from n;
with recursive n(i) as (select 1 union all select i + 1 from n where i < 3) select a.i, b.i from n a, n b where a.i < b.i order by 1, 2;

-- Queries that write run to their end
create table log (id int primary key);
with moved as (delete from t where id > 2990 returning id) insert into log select id from moved;
with unread as (insert into log values (1), (2)) select count(*) from log;
with some_read as (update log set id = -id where id > 100 returning id) select id < 0 from some_read limit 1;
select count(*), min(id), max(id) from log;
with unread as (delete from log where id = 1) insert into log values (1);
with failing as (insert into log values (2)) select 1 limit 0;
