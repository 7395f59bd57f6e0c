-- A step that runs again takes a shortcut, which must give what the first run would.
CREATE FUNCTION arithmetic(rounds int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    small smallint := 1; whole int := -7; big bigint := 0; real8 float8 := 0.5; day date := '2020-02-27';
    flag boolean := false; unset int; seen text := '';
BEGIN
    FOR i IN 1..rounds LOOP
        small := small * 2 - i;
        whole := CASE WHEN i % 2 = 0 AND NOT flag THEN -whole WHEN i > 4 OR flag THEN whole / 2 ELSE whole - small END;
        big := (big + whole) * 1000 + (i << 3) + abs(small);
        real8 := real8 * i - whole / 3.0::float8;
        day := day + i;
        flag := real8 < big AND day <> '2020-03-01' OR small::bigint = -1;
        unset := CASE WHEN i % 3 = 0 THEN NULL ELSE coalesce(unset, 0) + 1 END;
        IF unset > 1 THEN seen := seen || i; END IF;
    END LOOP;
    RETURN concat_ws(' ', small, whole, big, real8, day, flag, unset, seen);
END $$;
SELECT n, arithmetic(n) FROM generate_series(1, 6) n;
SELECT arithmetic(9);

DO $$ DECLARE n smallint := 1; BEGIN LOOP n := n * 10; END LOOP; END $$;
DO $$ DECLARE n int := 1; BEGIN FOR i IN REVERSE 3..0 LOOP n := n / i; END LOOP; END $$;
DO $$ DECLARE x float8 := 1e100; BEGIN LOOP x := x * x; END LOOP; END $$;
CREATE DOMAIN digit AS int CHECK (VALUE < 10);
DO $$ DECLARE n digit := 0; m int := 0; BEGIN LOOP m := m + 1; n := m + 1; END LOOP; END $$;
DO $$ DECLARE n int NOT NULL := 0; m int := 1; BEGIN LOOP n := m + 1; m := nullif(m + 1, 3); END LOOP; END $$;

CREATE FUNCTION not_a_number() RETURNS text LANGUAGE plpgsql AS $$
DECLARE x float8; seen text := ''; r record;
BEGIN
    FOREACH x IN ARRAY '{1,-0,NaN,Infinity}'::float8[] LOOP
        seen := seen || (x = x)::int || (x > 0)::int || (x = 0)::int || ' ';
        IF x > 'Infinity' THEN seen := seen || 'above '; END IF;
    END LOOP;
    FOR r IN SELECT n, nullif(n, 2) AS m FROM generate_series(1, 3) n LOOP
        IF r.n = r.m THEN seen := seen || r.n; END IF;
    END LOOP;
    RETURN seen;
END $$;
SELECT not_a_number();

-- An array changes where it lies, and its copies stay as they were.
CREATE FUNCTION arrays() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    squares int[]; copied int[]; words text[] := '{}'; shifted bigint[] := '[-1:0]={5,6}'; total int := 0;
    prices numeric(4, 1)[]; digits digit[];
BEGIN
    FOR i IN 1..6 LOOP
        squares[i] := i * i;
        IF i = 3 THEN copied := squares; END IF;
        words := words || repeat('w', i);
        shifted := array_append(shifted, nullif(i, 5)::bigint);
        prices[i] := i / 3.0;
        digits[i] := i;
    END LOOP;
    FOR i IN 0..7 LOOP total := total + coalesce(squares[i], 100); END LOOP;
    FOR i IN 2..6 LOOP squares[i] := squares[i] + squares[i - 1]; words[i] := 'abc'; END LOOP;
    RETURN NEXT concat_ws(' ', squares, copied, words, shifted, total, prices, digits);
    FOR i IN 1..3 LOOP squares[i * 4] := nullif(i, 2); shifted[-i] := i; copied := squares || i; END LOOP;
    RETURN NEXT concat_ws(' ', squares, shifted, copied);
    digits[2] := 12;
EXCEPTION WHEN check_violation THEN
    RETURN NEXT digits::text;
END $$;
SELECT arrays();
DO $$ DECLARE grid int[] := '{{1,2},{3,4}}'; BEGIN grid := grid || 5; END $$;

-- Any part of a variable can be assigned.
CREATE TYPE spot AS (x int, names text[]);
CREATE FUNCTION parts() RETURNS text LANGUAGE plpgsql AS $$
DECLARE spots spot[]; one spot; numbers int[] := '{1,2,3}'; document jsonb := '{"a": [0]}';
BEGIN
    FOR i IN 1..2 LOOP
        spots[i].x := i * 10;
        spots[i].names[i] := 'n' || i;
        one.names[i] := i;
        numbers[i:i + 1] := ARRAY[7 * i, 8 * i];
        document['a'][i] := to_jsonb(i);
        document['b'] := '"text"';
    END LOOP;
    RETURN concat_ws(' ', spots, one, numbers, document);
END $$;
SELECT parts();
DO $$ DECLARE n int; BEGIN n[1] := 1; END $$;

-- Each step has the settings that those before it left.
CREATE FUNCTION local_days(at timestamptz) RETURNS text LANGUAGE plpgsql AS $$
DECLARE seen text := ''; zone text;
BEGIN
    FOREACH zone IN ARRAY ARRAY['Asia/Tokyo', 'America/Lima', 'Asia/Tokyo'] LOOP
        zone := set_config('TimeZone', zone, true);
        seen := seen || at::date || ' ';
    END LOOP;
    BEGIN
        SET LOCAL TimeZone = 'UTC';
        seen := seen || at::date || ' ';
        RAISE 'undone';
    EXCEPTION WHEN raise_exception THEN
        seen := seen || at::date || ' ';
    END;
    EXECUTE 'SET LOCAL DateStyle = German';
    RETURN seen || at::date;
END $$;
SELECT local_days('2020-01-01 20:00+00');
