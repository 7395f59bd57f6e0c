-- Transaction ids, snapshots as values, and the column xmin.
select '010'::xid8, '0xff'::xid8, '-1'::xid8, '42'::xid8::xid, '1'::xid8 < '-1'::xid8, xid8cmp('2', '1');
select '18446744073709551616'::xid8;
select 'x'::xid8;
select '-1'::xid, '0xffffffffffffffff'::xid;
select '4294967296'::xid;
create table ids (id xid8 primary key);
insert into ids values ('7'), ('-1'), ('300');
select min(id), max(id) from ids;
select id from ids where id > '7' order by id desc;

select '12:20:13,15,15,18'::pg_snapshot, '5:5:'::txid_snapshot;
select '31:12:'::pg_snapshot;
select '0:1:'::pg_snapshot;
select '12:16:14,13'::pg_snapshot;
select '12:13:13'::txid_snapshot;
select pg_snapshot_xmin(s), pg_snapshot_xmax(s), pg_snapshot_xip(s) from cast('12:20:13,15' as pg_snapshot) s;
select n from generate_series(11, 17) n where txid_visible_in_snapshot(n, '12:16:13,15') order by n;

select pg_current_xact_id_if_assigned() is null;
begin;
select pg_current_xact_id()::text::bigint = txid_current(), age(pg_current_xact_id()::xid);
select pg_xact_status(pg_current_xact_id()), pg_visible_in_snapshot(pg_current_xact_id(), pg_current_snapshot());
rollback;
create table fates as select txid_current() as id;
select txid_status(id), txid_status(id - 1) from fates;
select txid_status(txid_current() + 1000000);

create table versioned (id int primary key, n int);
insert into versioned values (1, 0), (2, 0) returning xmin = pg_current_xact_id()::xid;
select count(distinct xmin::text) from versioned;
create table seen as select id, xmin as version from versioned;
update versioned v set n = 1 from seen s where s.id = v.id and v.id = 1 and v.xmin = version
  returning n, old.xmin = version, new.xmin = version, v.xmin = pg_current_xact_id()::xid;
update versioned v set n = 2 from seen s where s.id = v.id and v.xmin = version returning v.id;
select id from versioned order by age(xmin);
select id from versioned where id = 1 and xmin::text::bigint > 0;
select count(*) from versioned where id = xmin::text::int * 0 + 1;
select count(v.xmin) from seen s left join versioned v on v.id = s.id + 1;
insert into versioned values (1, 5) on conflict (id) do update set n = 5 where age(versioned.xmin) > 0 returning n;
delete from versioned where xmin = pg_current_xact_id()::xid;
delete from versioned where id = 2 returning age(xmin) > 0;
create table checked (n int check (xmin is not null));

begin isolation level repeatable read;
set transaction snapshot 'no such thing';
rollback;
begin;
savepoint s;
select pg_export_snapshot();
rollback;
