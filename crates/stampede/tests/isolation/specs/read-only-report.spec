# A report can show a state that no serial order has. A deferrable one waits until it cannot.

setup {
  create table t (id int primary key, n int);
  insert into t values (1, 10), (2, 20), (3, 30);
}
teardown { drop table t; }

session fee
setup { begin isolation level serializable; }
step fee_read { select sum(n) from t where id in (1, 2); }
step fee_write { update t set n = n - 5 where id = 1; }
step fee_commit { commit; }
step fee_rollback { rollback; }

session pay
setup { begin isolation level serializable; }
step pay_write { update t set n = n + 100 where id = 2; }
step pay_commit { commit; }

session report
step begin { begin isolation level serializable read only; }
step defer { begin isolation level serializable read only deferrable; }
step start { select 1; }
step report { select id, n from t order by id; }
step locks { select count(*) > 0 as is_watched from pg_locks where mode = 'SIReadLock' and pid = pg_backend_pid(); }
step done { commit; }

permutation fee_read pay_write pay_commit begin report done fee_write fee_commit
permutation fee_read pay_write pay_commit begin start fee_write fee_commit report done
permutation fee_read pay_write begin report pay_commit fee_write fee_commit done
permutation fee_read pay_write pay_commit defer report fee_write fee_commit locks done
permutation fee_read pay_write pay_commit defer report fee_rollback done
permutation fee_read begin report locks done fee_commit
permutation begin report locks done
