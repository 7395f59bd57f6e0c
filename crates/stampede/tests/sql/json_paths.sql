-- A path prints in a form that parses to itself.
SELECT p::jsonpath, p::jsonpath::text::jsonpath FROM unnest(ARRAY[
    '$', 'strict $.a."b c"[*].*', 'lax $[0, last - 1 to last]', '$.**{1 to 2}.**{last}.**', '$x + 1 * -2 - (3 - $.a)',
    '$ ? (@.a > 1 && (@.b == "x" || !(@.c <> null)))', '($.a + 1).abs()', '(1).type()', '-$.a[*]', '1.5e2 + .5 + 0x10',
    '$ ? (exists(@.a) && (@ starts with "a") is unknown)', '$ ? (@ like_regex "^a" flag "qi")', '$.a == true',
    '"\x41\u0042\u{43}\"\n"', '$ /* note */ .size()'
]) p;
SELECT ''::jsonpath;
SELECT '$.'::jsonpath;
SELECT '@'::jsonpath;
SELECT 'last'::jsonpath;
SELECT '$ ? (@)'::jsonpath;
SELECT '1 < 2 < 3'::jsonpath;
SELECT '01'::jsonpath;
SELECT '$ ? (@ like_regex "a" flag "z")'::jsonpath;

CREATE TABLE shop (doc jsonb);
INSERT INTO shop VALUES ('{"name": "Ann", "none": null, "n": "12", "tags": ["a", "Bc", 3], "deep": [[1, 2], [3]],
    "items": [{"sku": "x", "price": 2.5, "qty": 2}, {"sku": "y", "price": -10}]}');
SELECT p, jsonb_path_query_array(doc, p::jsonpath, '{"least": 1}') FROM shop, unnest(ARRAY[
    '$.name', '$.missing', '$.items.sku', '$.items[*].*', '$.items[last].price', '$.tags[0, 1 to 9]', '$.name[0]', '$.deep.**{2}',
    'strict $.**.sku', '$.**.sku', '$.deep.**{last}', '$.items ? (@.price > $least).sku', '$.items ? (exists(@.qty)).price',
    '$.tags ? (@ like_regex "^b" flag "i")', '$.tags ? ((@ > 1) is unknown)', '$.tags ? (@ starts with "a")',
    '$.items[0].price * $.items[0].qty', '-$.items.price', '$.items.price.abs().ceiling()', '$.tags.size()', '$.*.type()',
    '$.n.integer() % 5', '$.n.double()', '$.tags[2].string()', '$.tags[2].boolean()', '$.none == null', '$.name != null',
    '$.name > 1', '$.tags[*] == 3', 'strict $.tags[*] == 3', '$.deep[*] == 3', '$.items ? (1 / 0 > 1)'
]) p;
SELECT doc @? '$.none', doc @? 'strict $.missing', doc @@ '$.items.price < 0', doc @@ '$.name' FROM shop;
SELECT jsonb_path_query(doc, '$.items.sku'), jsonb_path_query_first(doc, '$.tags[*]'), jsonb_path_exists(doc, '$.x') FROM shop;
SELECT jsonb_path_query(doc, 'strict $.items[*].qty', '{}', true) FROM shop;
SELECT jsonb_path_query(doc, 'strict $.missing') FROM shop;
SELECT jsonb_path_query(doc, 'strict $.tags[5]') FROM shop;
SELECT jsonb_path_query(doc, 'strict $.name[*]') FROM shop;
SELECT jsonb_path_query(doc, 'strict $.name.*') FROM shop;
SELECT jsonb_path_query(doc, '$.items.price + 1') FROM shop;
SELECT jsonb_path_query(doc, '-$.name') FROM shop;
SELECT jsonb_path_query(doc, '$.name.double()') FROM shop;
SELECT jsonb_path_query(doc, '$unbound', '{}', true) FROM shop;
SELECT jsonb_path_query(doc, '$', '1') FROM shop;
SELECT jsonb_path_match(doc, '$.name') FROM shop;
