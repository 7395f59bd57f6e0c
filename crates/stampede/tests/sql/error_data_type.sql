-- An error can name a data type.
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
CREATE FUNCTION blamed_type(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    blamed text;
BEGIN
    EXECUTE statement;
    RETURN NULL;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS blamed = PG_DATATYPE_NAME;
    RETURN blamed;
END $$;
SELECT blamed_type('SELECT 0::positive'), blamed_type('SELECT NULL::positive'), blamed_type('SELECT 1 / 0');
SELECT blamed_type($$DO 'BEGIN RAISE USING DATATYPE = ''mine''; END'$$);
