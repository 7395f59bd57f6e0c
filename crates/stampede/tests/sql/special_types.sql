-- Addresses.
select a, a::text, network(a), broadcast(a), host(a), a << '10/8' from unnest('{10.1.2.3/16,10.0.0.1,9.0.0.0/8,::1.2.3.4/120}'::inet[]) a order by a;
select '192.168.1'::cidr, abbrev('10.1/16'::cidr), inet '10.0.0.255' + 1, inet_merge('10.1.0.0', '10.2.0.0');
select '10.0.0.1/8'::cidr;
select '0800.2b01.0203'::macaddr, '08-00-2b-01-02-03'::macaddr::macaddr8, ~'08002b010203'::macaddr;
-- Bit strings.
select B'1010' & X'C', B'101' || B'1', B'1001' << 1, 5::bit(4), (-1)::bit(34), B'101'::int, B'1'::bit(3), substring(B'1100' from 2 for 2);
create table flags (a bit(2), b varbit(2));
insert into flags values (B'1', B'1');
insert into flags values (B'11', B'111');
-- Times with zones.
select t, t at time zone 'UTC', t + interval '13 hours', extract(timezone from t) from unnest('{12:00+02,11:00:00.5-03:30,10:00+00}'::timetz[]) t order by t;
select date '2020-01-01' + timetz '01:00+02', timetz '2020-07-01 12:00 Europe/Paris';
-- Money and points.
select '($1,234.565)'::money, 12.5::money * 2, '10'::money / 4, '1.25'::money::numeric;
select point(1, 2), '0,0'::point <-> '(3,4)';
