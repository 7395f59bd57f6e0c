//! Comments.

use stampede_base::{Oid, Result};

use crate::context::Context;
use crate::describe::comments_on;
use crate::system::Reading;

system_relation! {
    PgDescription "pg_description" oid 2609 from descriptions, by objoid;
    objoid: Oid, classoid: Oid, objsubid: i32, description: String,
}

fn descriptions(reading: &Reading) -> Vec<PgDescription> {
    let comments = reading.objects().into_iter().flat_map(|object| comments_on(&reading.catalog, object));
    comments
        .map(|it| PgDescription {
            objoid: it.oid,
            classoid: it.class,
            objsubid: it.column,
            description: it.text.into(),
        })
        .collect()
}

system_relation! {
    PgShdescription "pg_shdescription" oid 2396 reader shared_descriptions;
    objoid: Oid, classoid: Oid, description: String,
}

fn shared_descriptions(context: &Context) -> Result<Vec<PgShdescription>> {
    let shared = context.session.catalog.shared();
    let comments = shared.objects().flat_map(|object| comments_on(&shared, object));
    Ok(comments
        .map(|it| PgShdescription { objoid: it.oid, classoid: it.class, description: it.text.into() })
        .collect())
}
