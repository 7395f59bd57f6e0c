# The recheck of a changed row uses the result that a volatile subquery already gave.

setup {
  create table t (id int primary key, n int);
  insert into t values (1, 10), (2, 20), (3, 30);
  create sequence runs;
}
teardown { drop table t; drop sequence runs; }

session writer
setup { begin; }
step change { update t set n = n + 1 where id = 1; }
step commit { commit; }

session taker
setup { begin; }
step scalar { update t set n = -n where id = (select nextval('runs')) returning *; }
step listed { delete from t where id in (select nextval('runs')) returning *; }
step in_array { select * from t where id = any (array(select nextval('runs'))) for update; }
step merged { merge into t using (select 0 as k) s on id = k + (select nextval('runs')) when matched then delete returning t.*; }
step waiting { delete from t where id in (select id from t order by id limit 2 for update) returning *; }
step skipping { delete from t where id in (select id from t order by id limit 1 for update skip locked) returning *; }
step runs { select last_value from runs; }
step done { rollback; }

permutation change scalar commit runs done
permutation change listed commit runs done
permutation change in_array commit runs done
permutation change merged commit runs done
permutation change waiting commit done
permutation change skipping commit done
