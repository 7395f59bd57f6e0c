# Reads outlast a rollback to a savepoint, and so does being doomed.

setup {
  create table t (id int primary key, n int);
  insert into t values (1, 10), (2, 20), (3, 30);
}
teardown { drop table t; }

session a
setup { begin isolation level serializable; }
step a_read { savepoint s; select n from t where id = 2; rollback to s; }
step a_write { update t set n = 0 where id = 1; }
step a_commit { commit; }
step a_rollback { rollback; }

session b
setup { begin isolation level serializable; }
step b_read { select n from t where id = 1; }
step b_write { update t set n = 0 where id = 2; savepoint s; }
step b_again { select n from t where id = 3; }
step b_back { rollback to s; }
step b_commit { commit; }

permutation a_read b_read a_write b_write a_commit b_again b_back b_commit
permutation a_read b_read a_write b_write a_rollback b_again b_commit
