-- A row may have many values of several megabytes each
create table t (id int, a text, b text, c text, d text, e text, f text, g text, h text, i text);
insert into t select 1, v, v, v, v, v, v, v, v, v || '!' from repeat('x', 4200000) v;
select id, length(a), length(e), right(i, 2) from t;

begin;
delete from t;
rollback;
update t set id = 2, a = 'short';
select id, a, length(e), right(i, 2) from t;
