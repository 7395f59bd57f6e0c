# A range that was searched conflicts with the entries that come into it, in a partial index too.

setup {
  create table booking (room int, hour int, is_firm bool);
  create index on booking (room, hour) where is_firm;
  insert into booking select 1, h, h <> 12 from generate_series(6, 12) h;
}
teardown { drop table booking; }

session a
setup { begin isolation level serializable; set local enable_seqscan = off; }
step a_look { select count(*) from booking where is_firm and room = 1 and hour between 12 and 14; }
step a_book { insert into booking values (1, 13, true); }
step a_commit { commit; }

session b
setup { begin isolation level serializable; set local enable_seqscan = off; }
step b_look { select max(hour) from booking where is_firm and room = 1; }
step b_book { insert into booking values (1, 14, true); }
step b_commit { commit; }
