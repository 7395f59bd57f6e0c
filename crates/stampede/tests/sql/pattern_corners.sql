-- A path's literal patterns
SELECT '"a.c"'::jsonb @? '$ ? (@ like_regex "a.c" flag "q")' AS same, '"abc"'::jsonb @? '$ ? (@ like_regex "a.c" flag "q")' AS other;
SELECT jsonb_path_query_array('["A.c", "abc", 1]', '$[*] ? (@ like_regex "a.c" flag "iqsm")');

-- Only a bracket at the start of a class fails to close it
SELECT '[a' SIMILAR TO '[\[]%' AS escaped, '^a' SIMILAR TO '[a\[^]%' AS caret, ']a' SIMILAR TO '[]]%' AS first;
SELECT p, similar_to_escape(p) FROM unnest(ARRAY['[\[]%', '[[]%', '[[]]%', '[[:alpha:]]%', '[^]a]%', '[^^]%', '[a][]b]%']) p;

SELECT regexp_split_to_table('a', 'b', 'g');
SELECT regexp_split_to_array('a', 'b', 'g');

-- Floats and integers round otherwise than numerics in scientific notation
SELECT x, to_char(x, '9.9EEEE') AS exact, to_char(x::float8, '9.9EEEE') AS float, to_char(x::int, '9.9EEEE') AS integer
FROM unnest(ARRAY[0, 9.99, -999, 1.25, 125, 0.000999]) x;
SELECT to_char(0.1::float8, '9.99999999999999999999EEEE') AS long, to_char(1e300::float8, '9EEEE') AS large, to_char('NaN'::float4, '9.9EEEE') AS nan;
SELECT length(to_char(1::float8, '9.' || repeat('9', 400) || 'EEEE'));
