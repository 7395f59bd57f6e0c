create table t (a int);
insert into t values (1), (2);

-- The words of an SQL/JSON function's clauses are not literals of the statement, so a cached plan keeps them.
select a from t where json_query('{"a": 1}', '$.a' with wrapper) = '[1]' order by a;
select a from t where json_value('{"a": 1}', '$.b' default 5 on empty) = '5' order by a;
select a from t where json_value('{"b": 2}', '$.b' default 5 on empty) = '5' order by a;
select a from t where json_exists('{"a": 1}', 'strict $.b' true on error) order by a;

-- A comparison with NULL itself needs no equality operator.
select '{}'::json is distinct from null, null is not distinct from '{}'::json, null is distinct from null;
select row(null, null) is distinct from null, null is not distinct from t from t;

-- Equal window calls are computed apart if they are volatile.
create sequence s;
select distinct sum(nextval('s')) over () + sum(nextval('s')) over () as total from t;

-- These are refused.
select * from t tablesample bernoulli (generate_series(100, 100));
select * from t tablesample bernoulli (100) repeatable (generate_series(1, 1));
with recursive r (a) as (select '1'::json union select a from r) select * from r;
explain listen channel;
explain comment on table t is 'text';

-- The definitions of these views can be printed, and read back.
create view forward as with recursive p as (select * from q), q as (select 1 as n) select * from p;
create view nested as
    with recursive p (n) as (with z as (select 1 as k) select k from z union all select n + 1 from p where n < 3)
    select * from p;
create view ranged as select count(*) over (order by a range '1' preceding) as n from t;
create view listed as values (2), (1) order by column1 between 2 and 3;
create view one_field as select (row(count(*), 'all'::text)).f2 from t;
create view repeated as select (row(generate_series(1, 2), 'twice'::text)).f2;
do $$
declare
    name text;
begin
    foreach name in array array['forward', 'nested', 'ranged', 'listed', 'one_field', 'repeated'] loop
        execute format('create view %I as %s', name || '_again', pg_get_viewdef(name::regclass));
    end loop;
end $$;
select * from forward_again;
select * from nested_again order by n;
select * from ranged_again order by n;
select * from listed_again;
select * from one_field_again;
select array(table repeated_again) = array(table repeated) as has_the_same_rows;

create view sampled as select a from t tablesample bernoulli ('50') repeatable ('1');
select pg_get_viewdef('sampled');
