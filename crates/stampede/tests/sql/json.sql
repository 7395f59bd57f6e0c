-- Input, output and order.
select '{"b": [1, 2.50, 1e3, -0], "aa": {"x": null}, "b": "\u00e9\n"}'::jsonb, ' {"a" :1 } '::json;
select '{"a":}'::jsonb;
select '"\u0000"'::jsonb;
select '[01]'::json;
select repeat('[', 100000)::jsonb;
create table docs (id int primary key, doc jsonb, raw json);
insert into docs select i, d::jsonb, d::json from unnest(array['{"a": {"b": [10, "x", null]}, "k": 1}', '[1, [2], {"a": 1}]', '"k"', 'null', '[]', '{"k": 1.0}', null]) with ordinality as t(d, i);
create index on docs (doc);
create index on docs ((doc ->> 'k'));
select id from docs order by doc;
select id from docs where doc = '{"k": 1}';
select id from docs order by raw;
select distinct raw from docs;
select raw, count(*) from docs where id = 1 group by id union all select raw, 0 from docs where id = 2 order by 2;
-- Parts.
select doc -> 'a', doc ->> 'k', doc -> -1, doc #> '{a,b,1}', doc #>> '{a,b,1}', doc['a']['b'][0], jsonb_typeof(doc) from docs order by id;
select raw -> 'a', raw ->> 'k', raw -> -1, raw #> '{a,b,1}', json_extract_path_text(raw, variadic '{a,b,1}') from docs order by id;
select doc ? 'k', doc ?| '{a,z}', doc @> '{"k": 1}', doc @> '[[2]]', doc @> '1' from docs order by id;
select ('{"n": 1.5}'::jsonb -> 'n')::int, 'true'::jsonb::bool, 'null'::jsonb::numeric;
select '"1"'::jsonb::int;
-- Changes.
select '{"a": 1}'::jsonb || '{"a": 2, "b": 3}', '[1]'::jsonb || '2', '[1, "a", 3]'::jsonb - 'a' - -1, '{"a": [1, 2]}'::jsonb #- '{a,0}';
select jsonb_set('{"a": [1]}', '{a,5}', '2'), jsonb_set('{}', '{a}', '2', create_if_missing => false), jsonb_insert('[1, 2]', '{0}', '9', true);
select jsonb_strip_nulls('{"a": null, "b": [null]}'), json_strip_nulls('{"a": null, "b": [null, 1]}', true), jsonb_pretty('{"a": [1, {}]}');
update docs set doc['z'][2]['y'] = '5' where id in (6, 7) returning doc;
-- From and to SQL values.
set timezone = 'Asia/Tokyo';
select to_json(t), to_jsonb(t) from (select 1 as a, array[[1.5], [null::numeric]] as b, timestamptz '2020-01-01 00:00+00' as c, row(true, 'x"') as d, 'NaN'::float8 as e) t;
select json_build_object('a', 1, 2, null), jsonb_build_array(1, 'x', null), json_build_array(), json_object('{a,1}');
select json_agg(id order by id), jsonb_object_agg(id, doc order by id), json_object_agg(id, timestamptz '2020-01-01' order by id) from docs where id < 3;
select json_agg(t order by id) from (select id from docs where id < 3) t;
select * from jsonb_each('{"b": 1, "a": "x"}'), json_array_elements_text('[1, null, "y"]') e order by 1, 3;
create type entry as (a int, b text[], c jsonb);
select * from jsonb_populate_record(row(7, null, null)::entry, '{"b": ["x", null], "c": "s", "z": 1}');
select * from json_to_recordset('[{"a": 1}, {"a": "2", "e": {"a": 3}}]') as t(a numeric(5, 1), e entry);
select * from jsonb_to_record('{"a": 1}') as t(a int, b text);
select '{"a": 1, "a": 2}' is json object, '{"a": 1, "a": 2}' is json with unique keys, 'x' is not json;
select json_object('a': 1, 'b' value null absent on null), json_array(1, null returning jsonb);
