create table t (a int);
insert into t values (1), (2);
analyze t;

-- An outer join keeps its rows when the other side turns out to be an empty series
select g, a from t left join generate_series(1, (select 0)) g on g = a order by a;
select g, a from generate_series(1, (select 0)) g full join t on g = a order by a;
select n, count(*) from generate_series(0, 2) n, lateral (select from generate_series(1, n) g full join t on g = a) s group by n order by n;

-- Or a parallel window over no rows
create table big as select g / 3 as k, g as v from generate_series(1, 40000) g;
create index on big (k);
analyze big;
set parallel_setup_cost = 0;
set parallel_tuple_cost = 0;
set min_parallel_table_scan_size = 0;
set min_parallel_index_scan_size = 0;
set enable_sort = off;
select count(*), sum(a) from (select sum(v) over (partition by k) as s from big where v + 0 < 0) w full join t on s = a;
