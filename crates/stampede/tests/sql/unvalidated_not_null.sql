-- An update of any column checks a NOT NULL that old rows were not checked against
create table t (id int primary key, a int, b int);
insert into t values (1, null, 1), (2, 2, 2);
alter table t add constraint a_is_set not null a not valid;
update t set b = 10 where id = 1;
insert into t values (1, 1, 1) on conflict (id) do update set b = 10;
merge into t using (values (1)) s (id) on s.id = t.id when matched then update set b = 10;
update t set b = 20 where id = 2;
update t set a = 1 where id = 1;
select * from t order by id;
