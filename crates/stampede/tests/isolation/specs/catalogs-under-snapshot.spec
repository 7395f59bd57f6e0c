# A transaction that keeps one snapshot lists the schema that goes with its rows, as a dump must.

setup { create table account (id int primary key, dollars int check (dollars > 0)); create table old (); }
teardown { drop table if exists account, old, kind; }

session dumper
step keep { begin isolation level repeatable read; select 1; }
step follow { begin isolation level read committed; select 1; }
step list {
  select relname, attname from pg_class join pg_attribute on attrelid = oid
  where relname in ('account', 'kind') and attnum > 0 and not attisdropped order by 1, 2;
  select relname from pg_class where relname = 'old';
  select conname, contype from pg_constraint where conrelid = 'account'::regclass order by 1;
}
step commit { commit; }

session migrator
step migrate {
  create table kind (id int primary key);
  alter table account add cents int references kind, drop dollars;
  drop table old;
}
step again { alter table account rename cents to pence; }

permutation keep list migrate list again list commit list
permutation migrate keep again list commit
permutation follow migrate list commit
