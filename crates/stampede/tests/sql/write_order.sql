-- A function that COPY calls for a default sees the rows before its own.
create table copied (id int, seen bigint);
create function count_copied() returns bigint language plpgsql as $$ begin return (select count(*) from copied); end $$;
alter table copied alter seen set default count_copied();
copy copied (id) from stdin;
1
2
3
\.
copy copied from stdin (default 'D');
4	D
5	-1
6	D
\.
copy copied (id) from stdin where id <> 8;
7
8
9
\.
select * from copied order by id;

-- A stable function beside it sees none of them.
create function count_at_start() returns bigint stable language plpgsql as $$ begin return (select count(*) from copied); end $$;
alter table copied add at_start bigint, alter at_start set default count_at_start(), add primary key (id);
copy copied (id) from stdin;
10
11
\.
\set VERBOSITY terse
copy copied (id) from stdin;
12
12
\.
\set VERBOSITY default
select * from copied where id > 9 order by id;

-- A function that ALTER TABLE calls cannot change the table.
create table altered (a int);
insert into altered values (1), (2);
create function empty_altered() returns int language plpgsql as $$ begin truncate altered; return 1; end $$;
create function widen_altered() returns int language plpgsql as $$ begin alter table altered add z int; return 1; end $$;
create function stable_empty() returns int stable language plpgsql as $$ begin return empty_altered(); end $$;
create function folded_widen() returns int immutable language plpgsql as $$ begin return widen_altered(); end $$;
\set VERBOSITY sqlstate
alter table altered add b int default stable_empty();
alter table altered alter a type bigint using folded_widen();
alter table altered add b int generated always as (a + folded_widen()) stored;
alter table altered alter a type bigint using empty_altered();
alter table altered alter a type bigint using widen_altered();
alter table altered add b int default empty_altered();
alter table altered add check (empty_altered() = 1);
alter table altered add constraint later check (widen_altered() = 1) not valid;
alter table altered validate constraint later;
\set VERBOSITY default
select * from altered order by a;

-- A concurrent refresh finds a change that the session's settings would not print.
create table measured (id int, x float8, xs float4[]);
insert into measured values (1, 1, '{1}'), (2, 1, '{1}');
create materialized view measures as select * from measured;
create unique index on measures (id);
update measured set x = 1.0000000000000002 where id = 1;
update measured set xs = '{1.0000001}' where id = 2;
set extra_float_digits = 0;
refresh materialized view concurrently measures;
show extra_float_digits;
reset extra_float_digits;
select * from measures order by id;

-- ntile starts at the first row that has a number of tiles.
select p, i, ntile(n) over (partition by p order by i)
from (values (1, 1, null), (1, 2, null), (1, 3, 2), (1, 4, null), (1, 5, 9), (1, 6, 0), (1, 7, 1),
             (2, 1, null), (2, 2, null), (3, 1, 2), (3, 2, null), (4, 1, null), (4, 2, 7), (4, 3, 7)) v (p, i, n)
order by p, i;
select tile, count(*), min(i)
from (select i, ntile(case when i > 5000 then 4 end) over (order by i) tile from generate_series(1, 20001) i) s
group by tile order by tile;
select ntile(n) over (order by i) from (values (1, null), (2, 0)) v (i, n);

-- An update of another column checks a virtual column's NOT NULL that is not valid.
create table derived (a int, b int, v int generated always as (a + 1) virtual);
insert into derived values (null, 1), (1, 2);
alter table derived add constraint v_given not null v not valid;
update derived set b = 3 where b = 1;
update derived set b = 4 where b = 2;
select * from derived order by b;

-- An index's function may not change the table that is being indexed
create table indexed as select 1 as a;
create function widen() returns void language sql as 'alter table public.indexed add b int';
create function widening(a int) returns int language plpgsql immutable as 'begin perform public.widen(); return a; end';
\set VERBOSITY sqlstate
create index on indexed (widening(a));
table indexed;
