# Loads, TRUNCATE, parallel scans and the reads of a dropped index all count.

setup {
  create table t (id int, n int);
  create index t_id on t (id);
  create table u (id int);
  insert into u values (1);
}
teardown { drop table t, u; }

session a
setup { begin isolation level serializable; set local parallel_setup_cost = 0; set local min_parallel_table_scan_size = 0; }
step a_scan { select count(n) from t; }
step a_seek { set local enable_seqscan = off; select n from t where id = 5; }
step a_write { insert into u values (2); }
step a_commit { commit; }

session b
setup { begin isolation level serializable; }
step b_read { select count(*) from u; }
step b_load { insert into t select i, i from generate_series(1, 60000) i; }
step b_truncate { truncate t; }
step b_commit { commit; }

session ddl
step drop_index { drop index t_id; }
step rewrite { alter table t alter n type bigint; }

permutation a_scan b_read b_load a_write b_commit a_commit
permutation b_read b_load a_write a_scan b_commit a_commit
permutation b_read a_scan a_write a_commit b_truncate b_commit
permutation b_read a_seek a_write a_commit drop_index b_load b_commit
permutation b_read a_seek a_write a_commit rewrite b_load b_commit
