# Rows that are found through an index conflict one by one, whichever columns change.

setup {
  create table t (id int primary key, n int);
  insert into t values (1, 10), (2, 20), (3, 30);
}
teardown { drop table t; }

session a
setup { begin isolation level serializable; }
step a_read { select n from t where id = 2; }
step a_write { update t set n = 0 where id = 1; }
step a_commit { commit; }

session b
setup { begin isolation level serializable; }
step b_read { select id from t where id = 1; }
step b_write { update t set n = 0 where id = 2; }
step b_other { update t set n = 0 where id = 3; }
step b_commit { commit; }

permutation a_read b_read a_write b_write a_commit b_commit
permutation a_write b_write a_read b_read b_commit a_commit
permutation a_read a_write b_read a_commit b_write b_commit
permutation a_read a_write b_write a_commit b_read b_commit
permutation a_read b_read a_write b_other a_commit b_commit
permutation a_write b_other a_read b_read b_commit a_commit
permutation a_read b_read a_write b_write a_commit b_other b_commit
