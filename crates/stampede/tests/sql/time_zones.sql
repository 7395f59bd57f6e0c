-- An abbreviation means the offset that it had at the time.
SELECT moment, (moment || ' MSK')::timestamptz, moment::timestamp AT TIME ZONE 'MSK', moment::timestamptz AT TIME ZONE 'msk'
FROM unnest(ARRAY['1900-01-01', '2010-07-01', '2011-03-27 01:59:59', '2011-03-27 02:00', '2011-03-27 03:00', '2012-01-01',
    '2014-10-26 00:59:59', '2014-10-26 01:00', '2020-01-01']) moment;
SELECT timestamptz '2010-01-01 VET', timestamptz '2020-01-01 VET', timetz '2012-01-01 10:00 MSK', timetz '10:00 MSK';

SELECT generate_series(timestamptz '2021-03-27 12:00+00', '2021-03-29 12:00+00', '1 day', 'Europe/Warsaw');
SELECT * FROM pg_timezone_names WHERE name IN ('Asia/Kolkata', 'Asia/Tokyo', 'UTC') ORDER BY name;
SELECT uuid_extract_timestamp(uuidv7('1 day')) - now() BETWEEN '23 hours' AND '25 hours';
