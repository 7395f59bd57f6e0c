# What READ COMMITTED does again when a row that it waited for has changed.

setup {
  create table t (id int primary key, n int);
  insert into t values (1, 10), (2, 20), (3, 30);
  create table p (n int, name text);
  insert into p values (10, 'ten'), (20, 'twenty'), (30, 'thirty');
  create view v as select id, n, (select name from p where p.n = t.n) as name from t;
}
teardown { drop view v; drop table t, p; }

session writer
setup { begin; }
step change { update t set n = n + 1 where id < 3; }
step commit { commit; }
step free { select id from t order by id for update skip locked; }

session locker
setup { begin; }
step lateral_value { select t.id, d from t, lateral (select t.n * 2 as d) l order by id for update of t; }
step lateral_table { select t.id, l.* from t, lateral (select p.name, t.n + p.n as total from p where p.n <= t.n) l order by 1, 2 for update of t; }
step lateral_match { select t.id, name from t, lateral (select * from p where p.n = t.n) l order by 1 for update of t; }
step lateral_values { select id, d from t, lateral (values (t.n + 1)) l (d) where d <> 22 order by 1 for update of t; }
step lateral_sum { select id, t.n, total from t, lateral (select sum(p.n) as total from p where p.n < t.n) l order by 1 for update of t; }
step lateral_limit { select id, t.n, name from t, lateral (select name from p where p.n = t.n limit 1) l order by 1 for update of t; }
step lateral_outer { select id, l.* from t left join lateral (select name, t.n * 2 as d from p where p.n between t.n - 1 and t.n and p.n < 15) l on true order by 1 for update of t; }
step lateral_gains { select id, d from t left join lateral (select t.n * 2 as d) l on t.n % 2 = 1 order by 1 for update of t; }
step on_subquery { select id, name from t left join p on p.n = (select t.n from p limit 1) order by 1 for update of t; }
step on_volatile { select id, name from t left join p on p.n = t.n + (random() * 0)::int order by 1 for update of t; }
step on_chain { select id, p.name, q.name, p is null as gone from p right join t using (n) left join p q on q.n = p.n + 10 order by 1 for update of t; }
step on_filtered { select id, name from t left join p on p.n = t.n where coalesce(name, 'none') <> 'none' order by 1 for update of t; }
step in_view { select * from v where id < 3 order by id for update; }
step view_filter { select * from v where name = 'ten' for update; }
step in_cte { with w as (select * from t where n < 25 order by id for update) select * from w; }
step self_join { select a.id, a.n, b.n from t a join t b on a.id = b.id where b.n < 21 order by 1 for update of a; }
step update_from { update t set n = t.n + p.n from p where p.n = t.n or t.id = 1 and p.n = 10 returning t.*; }
step update_subquery { update t set n = (select t.n + min(n) from p) where id = 1 returning *; }
step delete_exists { delete from t where exists (select from p where p.n = t.n) returning id; }
step done { rollback; }

permutation change lateral_value commit done
permutation change lateral_table commit done
permutation change lateral_match commit done
permutation change lateral_values commit done
permutation change lateral_sum commit done
permutation change lateral_limit commit done
permutation change lateral_outer commit done
permutation change lateral_gains commit done
permutation change on_subquery commit done
permutation change on_volatile commit done
permutation change on_chain commit done
permutation change on_filtered commit done
permutation change in_view commit done
permutation change view_filter commit done
permutation change in_cte commit done
permutation change self_join commit done
permutation change update_from commit done
permutation change update_subquery commit done
permutation change delete_exists commit done
permutation in_view free commit done
permutation view_filter free commit done
