# NOWAIT goes ahead of a waiter that it blocks already, and maintenance passes over a table that has gone.

setup { create table t (); create table u (); }
teardown { drop table if exists t, u; }

session holder
setup { begin; lock t; }
step again { lock t in share mode nowait; }
step drop { drop table u; }
step commit { commit; }

session waiter
step read { select from t; }
step vacuum { vacuum t, u; }
step analyze { analyze t, u; }

permutation read again commit
permutation vacuum drop commit
permutation analyze drop commit
