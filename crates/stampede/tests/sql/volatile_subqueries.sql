-- A volatile subquery that reads no outer row runs at most once, and only if its result is needed.
create table jobs (id int primary key, state text default 'new');
insert into jobs select generate_series(1, 3000);
analyze jobs;
create sequence runs;

-- The ways to take jobs from a queue.
delete from jobs where id = (select id from jobs order by id limit 1 for update skip locked) returning id;
with taken as (
    update jobs set state = 'taken'
    where id in (select id from jobs where state = 'new' order by id limit 3 for update skip locked) returning id)
select * from taken order by id;
with gone as (
    delete from jobs
    where id = any (array(select id from jobs where state = 'taken' order by id limit 2 for update)) returning id)
select * from gone order by id;
select count(*), min(id), count(*) filter (where state = 'taken') as taken from jobs;

select id from jobs where id = (select nextval('runs') + 10);
select id from jobs where id between (select nextval('runs') * 0 + 20) and (select nextval('runs') * 0 + 21) order by id;
select id from jobs where id in (select nextval('runs') + 30 from generate_series(1, 2)) order by id;
select count(*) from jobs where id not in (select nextval('runs') + 30 from generate_series(1, 2));
select count(*) from jobs where id not in (select nullif(nextval('runs'), currval('runs')));
select count(*) from jobs a join jobs b on a.id = b.id + (select nextval('runs') * 0 + 1);
select id from jobs where id = (select id from jobs where id = (select nextval('runs') + 40) for update);
select count(*) from jobs where case when id < 0 then id = (select nextval('runs')) else true end;
select currval('runs');
select id from jobs where id = (select nextval('runs') from generate_series(1, 2));

-- Inside other queries, and reading theirs.
alter sequence runs restart;
with wanted as materialized (select 50 as id)
select id from jobs where id = (select id + nextval('runs') from wanted);
select n, (select id from jobs where id = n + (select nextval('runs') * 100)) from generate_series(1, 3) n;
select n, (select id from jobs where id = (select n + nextval('runs') * 100)) from generate_series(1, 3) n;
select n, (with own as materialized (select n as m)
           select id from jobs where id = (select m + nextval('runs') * 100 from own))
from generate_series(1, 3) n;
with recursive steps (id) as (
    select 10
    union all
    select jobs.id from steps join jobs on jobs.id = steps.id + (select nextval('runs')) where steps.id < 30)
select * from steps;
merge into jobs using (values (60), (61)) as given (id) on jobs.id = given.id + (select nextval('runs'))
when matched and jobs.id = (select 70 + (random() * 0)::int) then delete returning jobs.id;

-- One that only the session may run, under a scan that workers share.
create temp table chosen as select 100 as id;
create function chosen_id() returns int language plpgsql volatile parallel restricted
    as 'begin return (select id from chosen); end';
select count(*) from jobs where id % 1000 = (select chosen_id());
select count(*) from jobs where id % 1000 in (select chosen_id());
with c as materialized (select chosen_id() as id) select count(*) from jobs where id % 1000 = (select id from c);
with c as materialized (select chosen_id() as id), d as materialized (table c)
select count(*), sum(id + (select id from d)) from jobs join d using (id);
