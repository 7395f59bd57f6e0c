-- A long list is hashed, which must agree with `=` on values that are equal but written differently.
create table t as
select i, (i / 2.0)::numeric(10, 2) as scaled, i / 4.0 as exact, (case i when 1 then 'NaN' when 2 then '-0' else i::text end)::float8 as float,
       i * interval '12 hours' as span, jsonb_build_object('a', i / 2.0) as doc, i::char(5) as padded, nullif(i, 7)::text as words
from generate_series(1, 400) i;
create view few as select generate_series(0, 20) as n;

select count(*) from t where scaled = any (array(select n::numeric from few));
select count(*) from t where exact = any (array(select n::numeric(30, 9) from few));
select count(*) from t where exact in (1, 2.0, 3.00, 4, 5, 6, 7, 8, 9, 10, 11, 12, 12.25, 'NaN', 1e30);
select count(*) from t where scaled not in (1, 2.0, 3.00, 4, 5, 6, 7, 8, 9, 10, 11, 12, 12.25, 12.501, 13.5);
select count(*) from t where float = any (array(select n::float8 from few) || 'NaN'::float8);
select count(*) from t where float::float4 = any (array(select n::float8 from few));
select count(*) from t where span = any (array(select n * interval '1 day' from few) || interval '1 month');
select count(*) from t where doc = any (array(select jsonb_build_object('a', n) from few));
select count(*) from t where padded = any (array(select n::char(9) from few));
select count(*) from t where words <> all (array(select n::text from few));
select count(*) from t where (i % 30, 1.0) = any (array(select (n, 1.00) from few));
select count(*) from t where exact = any (array(select 1.0 from t));
select found, count(*) from t, lateral (select exact = any (array(select nullif(n, 3)::numeric from few)) as found) l
group by found order by found;
select found, count(*) from t, lateral (select nullif(exact, 50) <> all (array(select n::numeric from few)) as found) l
group by found order by found;

-- Integers of two widths.
select count(*) from t where i = any (array(select n::int8 from few) || 4294967326);
select count(*) from t where i + 4294967296 = any (array(select n from few));
select count(*) from t where i::int8 <> all (array(select n::int2 from few));
select count(*) from t where i::int2 = any ('{1,2,3,4,5,6,7,8,9,10,11,12,65566}'::int4[]);
select count(*) from t where i::int8 = any ('{1,2,3,4,5,6,7,8,9,10,11,12,null}'::int4[]);
select 5 = any ('{1,2,3,4,5,6,7,8,9,10,11,12}'::int8[]) as wider, 5.00::numeric(4, 2) in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) as packed;
