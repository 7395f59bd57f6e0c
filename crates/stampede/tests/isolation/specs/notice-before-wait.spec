# A notice reaches its client when it is raised, and not when its statement ends.

setup { CREATE TABLE gate (); }
teardown { DROP TABLE gate; }

session holder
step hold { BEGIN; LOCK gate; }
step release { COMMIT; }

session speaker
step speak { DO $$ BEGIN RAISE NOTICE 'before'; LOCK gate; RAISE NOTICE 'after'; END $$; }

permutation hold speak release
