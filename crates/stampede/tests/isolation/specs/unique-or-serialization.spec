# A duplicate key is a serialization failure for one who had found the key free.

setup {
  create table t (id int primary key, n int);
  insert into t values (1, 10), (2, 20), (3, 30);
}
teardown { drop table t; }

session a
setup { begin isolation level serializable; }
step a_look { select n from t where id = 7; }
step a_add { insert into t values (7, 1); }
step a_commit { commit; }

session b
setup { begin isolation level serializable; }
step b_look { select n from t where id = 7; }
step b_add { insert into t values (7, 2); }
step b_ignore { insert into t values (7, 2) on conflict do nothing; }
step b_commit { commit; }

permutation a_look b_look a_add b_add a_commit b_commit
permutation a_look b_look a_add a_commit b_add b_commit
permutation a_look a_add b_add a_commit b_commit
permutation b_look a_add b_add a_commit b_commit
permutation a_look a_add a_commit b_look b_add b_commit
permutation a_look b_look a_add b_ignore a_commit b_commit
