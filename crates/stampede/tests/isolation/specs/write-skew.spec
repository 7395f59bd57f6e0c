# Each of two doctors leaves if the other is on duty.

setup {
  create table duty (doctor text, is_on bool);
  insert into duty values ('ann', true), ('bob', true);
}
teardown { drop table duty; }

session a
setup { begin isolation level serializable; }
step a_count { select count(*) from duty where is_on; }
step a_leave { update duty set is_on = false where doctor = 'ann'; }
step a_commit { commit; }

session b
setup { begin isolation level serializable; }
step b_count { select count(*) from duty where is_on; }
step b_leave { delete from duty where doctor = 'bob'; }
step b_commit { commit; }
