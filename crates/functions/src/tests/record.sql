-- Reads cases from psql's standard input, and prints each with its answer, in the form that `evaluate.rs` gives.
SET TimeZone = 'America/New_York';
CREATE TEMP TABLE cases (number serial, line text);
\copy cases (line) FROM pstdin (FORMAT csv, DELIMITER e'\x01', QUOTE e'\x02')

CREATE FUNCTION pg_temp.answer(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answer text;
BEGIN
    EXECUTE format($query$
        SELECT min(pg_typeof(v)::text) || ': ' || string_agg(CASE num_nulls(v) WHEN 1 THEN 'NULL' ELSE concat(v) END, ' | ')
        FROM (SELECT %s) AS answers (v)$query$, query) INTO answer;
    RETURN replace(coalesce(answer, 'no rows'), e'\n', '\n');
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;

SELECT CASE WHEN query ~ '^[^-]|^-[^-]' THEN query || '  =>  [' || pg_temp.answer(query) || ']' ELSE line END
FROM cases, split_part(line, '  =>  ', 1) AS query
ORDER BY number;
