CREATE TABLE accounts AS SELECT id, 0 AS balance, md5(id::text) AS note FROM generate_series(1, 20000) id;
ALTER TABLE accounts ADD PRIMARY KEY (id);
CREATE INDEX ON accounts (balance);
CREATE TABLE queue (id bigserial PRIMARY KEY, account int REFERENCES accounts, body text);
CREATE FUNCTION halved(n int) RETURNS int LANGUAGE plpgsql
    AS 'BEGIN RETURN n / (n % 2 * 2); EXCEPTION WHEN division_by_zero THEN RETURN 0; END';
