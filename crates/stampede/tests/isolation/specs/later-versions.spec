# Reading a row conflicts with the change of that version, and not with those that follow.

setup {
  create table t (id int primary key, n int);
  insert into t values (1, 10), (2, 20), (3, 30);
}
teardown { drop table t; }

session a
setup { begin isolation level serializable; }
step a_read { select n from t where id = 1; }
step a_write { update t set n = 0 where id = 3; }
step a_commit { commit; }

session b
setup { begin isolation level serializable; }
step b_write { update t set n = 11 where id = 1; }
step b_commit { commit; }

session c
setup { begin isolation level serializable; }
step c_write { update t set n = 12 where id = 1; }
step c_read { select n from t where id = 2; }
step c_commit { commit; }

session d
setup { begin isolation level serializable; }
step d_write { update t set n = 21 where id = 2; }
step d_read { select n from t where id = 3; }
step d_commit { commit; }

permutation a_read b_write b_commit c_write c_read d_write d_read d_commit c_commit a_write a_commit
