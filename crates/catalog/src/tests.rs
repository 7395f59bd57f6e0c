use std::sync::Arc;

use stampede_base::Oid;
use stampede_types::Type;

use super::*;

fn table(oid: u32, name: &str) -> Object {
    Object::Table(Arc::new(Table {
        columns: vec![Column::new("id", Type::INT4)],
        ..Table::new(Oid(oid), PUBLIC_SCHEMA, name, Oid(10))
    }))
}

fn oid_of(catalog: &Catalog, name: &str) -> Option<u32> {
    catalog.find_relation(&[PG_CATALOG_SCHEMA, PUBLIC_SCHEMA], name).map(|object| object.oid().0)
}

#[test]
fn a_change_leaves_earlier_copies_alone() {
    let mut catalog = Catalog::default();
    catalog.put(table(1, "old"));
    let earlier = catalog.clone();
    catalog.put(table(1, "new"));
    assert_eq!([oid_of(&earlier, "old"), oid_of(&earlier, "new")], [Some(1), None]);
    assert_eq!([oid_of(&catalog, "old"), oid_of(&catalog, "new")], [None, Some(1)]);
}

#[test]
fn two_tables_can_swap_names() {
    let mut catalog = Catalog::default();
    for object in [table(1, "a"), table(2, "b"), table(1, "b"), table(2, "a")] {
        catalog.put(object);
    }
    assert_eq!([oid_of(&catalog, "a"), oid_of(&catalog, "b")], [Some(2), Some(1)]);
}

#[test]
fn an_object_survives_its_stored_form() {
    let object = table(1, "na\"me");
    assert_eq!(Object::decode(&object.encode()).unwrap(), object);
    assert!(Object::decode(b"{\"Table\":").is_err());
}

#[test]
fn chosen_names_are_numbered_and_shortened_as_in_postgresql() {
    assert_eq!(choose_name("t", &[], "pkey", |_| false), "t_pkey");
    assert_eq!(choose_name("t", &["a", "b"], "idx", |name| name == "t_a_b_idx"), "t_a_b_idx1");
    let long = choose_name(&"a".repeat(50), &[&"b".repeat(40)], "key", |_| false);
    assert_eq!(long, format!("{}_{}_key", "a".repeat(29), "b".repeat(29)));
}

#[test]
fn only_a_regclass_constant_mentions_a_relation() {
    let sql = format!("(nextval({}) + length('''7''::regclass'::text))", mention_of(Oid(16400)));
    assert_eq!(relations_in(&sql).collect::<Vec<_>>(), [Oid(16400)]);
}
