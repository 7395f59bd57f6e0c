# NOWAIT goes ahead of a waiter that it blocks already, and maintenance passes over a table that has gone.

setup { create table t (); create table u (); }
teardown { drop table if exists t, u; }

session holder
setup { begin; lock t in exclusive mode; }
step again { lock t in share mode nowait; }
step drop { drop table u; }
step commit { commit; }

session waiter
step write { insert into t default values; }
step vacuum { vacuum t, u; }
step analyze { analyze t, u; }

permutation write again commit
permutation vacuum drop commit
permutation analyze drop commit
