-- A volatile function sees the rows that its statement has written so far
create table source (a int);
insert into source values (1), (1), (2);
create table t (a int, seen bigint);
create function rows_so_far() returns bigint language plpgsql as $$ begin return (select count(*) from t); end $$;
insert into t select g, rows_so_far() from generate_series(1, 3) g;
select * from t order by seen;

-- As a default, above a sort
truncate t;
alter table t alter seen set default rows_so_far();
insert into t (a) select a from source order by a desc;
select * from t order by seen;

-- In a filter
create table u (a int primary key);
create function is_new(x int) returns bool language plpgsql as $$ begin return not exists (select from u where a = x); end $$;
insert into u select a from source where is_new(a);
select * from u order by a;

-- In a check
create table capped (a int);
create function has_room(x int) returns bool language plpgsql as $$ begin return (select count(*) from capped) < 2; end $$;
alter table capped add check (has_room(a));
insert into capped select g from generate_series(1, 4) g;

-- In an update and a merge whose rows come from a sort
create function highest() returns bigint language plpgsql as $$ begin return (select max(seen) from t); end $$;
update t set seen = highest() + 1 from (select distinct a from source order by a) s where s.a = t.a;
select seen from t order by seen;
merge into t using (select a from source order by a) s on false when not matched then insert (a) values (s.a + 10);
select seen from t where a > 10 order by seen;
