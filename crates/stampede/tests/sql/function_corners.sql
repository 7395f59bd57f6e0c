SET TimeZone = 'UTC';

-- Money times a smallint is exact, and points do not overflow quietly
SELECT '90000000000000001'::money * 1::int2 AS after, 1::int2 * '90000000000000001'::money AS before;
SELECT point(1e308, 1) + point(1e308, 1);
SELECT point(1, 2) - point(1, 5) AS difference;

-- A float's half rounds to even
SELECT to_char(2.5::float8, 'FMRN') AS float, to_char(2.5, 'FMRN') AS exact;

-- A day or a week of the year, beside other fields
SELECT t, p, to_date(t, p) FROM (VALUES
    ('2020 04 100', 'YYYY MM DDD'), ('2020 09 100', 'YYYY DD DDD'), ('2020 03 10', 'YYYY MM WW'),
    ('2020 2 100', 'YYYY W DDD'), ('2020 366', 'YYYY DDD'), ('2020 1st 05', 'YYYY Qth DD')) v (t, p);
SELECT to_date('2021 366', 'YYYY DDD');

-- Zones as bare offsets
SELECT z, make_timestamptz(2020, 1, 1, 0, 0, 0, z) FROM unnest(ARRAY['+0530', '+530', '-05:30', '+2']) z;
SELECT make_timestamptz(2020, 1, 1, 0, 0, 0, '3');
SELECT make_timestamptz(2020, 1, 1, 0, 0, 0, '+16');

-- A version 7 id holds only some times
SELECT uuidv7('-1000 years');
SELECT uuidv7('9000 years');
SELECT uuidv7('infinity');

-- The catalogs' vectors are arrays in JSON
SELECT to_json('1 2'::int2vector) AS numbers, to_jsonb('1 2'::oidvector) AS oids;
SELECT json_build_object('1 2'::int2vector, 1);

-- A path's dates and times are no strings
SELECT jsonb_path_query('"2020-01-01"', '$.datetime().boolean()');
SELECT json_value('"2020-01-01 01:02:03+03"', '$.datetime()') AS text,
    json_value('"2020-01-01 01:02:03+03"', '$.datetime()' RETURNING timestamp) AS local,
    json_value('"2020-01-01 01:02:03+03"', '$.datetime()' RETURNING jsonb) AS document;

-- Folding is not always lower case
SELECT casefold('ẞςſ' COLLATE pg_c_utf8) AS simple, casefold('ßς' COLLATE "und-x-icu") AS whole, casefold('Aς' COLLATE "C") AS ascii;
