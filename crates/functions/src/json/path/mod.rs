//! The functions and operators that apply a `jsonpath`.

mod method;
mod moment;
mod predicate;
mod standard;
mod walk;

use std::cell::RefCell;
use std::rc::Rc;

use stampede_base::sqlstate::SINGLETON_SQL_JSON_ITEM_REQUIRED;
use stampede_base::{Error, Result};
use stampede_types::json::path::Path;
use stampede_types::json::{ArrayWriter, Document, Jsonb, Shape};
use stampede_vector::Vector;

use self::walk::{Items, Walk, unless_suppressed};
use super::invalid;
use crate::declare::*;
use crate::kernel::{Argument, Row, rows, writes};
use crate::set::Listed;
use crate::{Body, Call, Kernel, RowStream};

thread_local! {
    /// A path is nearly always the same for every row.
    static LATEST: RefCell<Option<(String, Rc<Path>)>> = const { RefCell::new(None) };
}

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "@?" (JSONB, JSONPATH) -> BOOL = rows(|query: Query| exists(Query { is_silent: true, ..query }));
        "@@" (JSONB, JSONPATH) -> BOOL = rows(|query: Query| matches(Query { is_silent: true, ..query }));
    }
    standard::declare(registry);
    declare_functions::<false>(
        registry,
        [
            "jsonb_path_exists",
            "jsonb_path_match",
            "jsonb_path_query_first",
            "jsonb_path_query_array",
            "jsonb_path_query",
        ],
    );
    declare_functions::<true>(
        registry,
        [
            "jsonb_path_exists_tz",
            "jsonb_path_match_tz",
            "jsonb_path_query_first_tz",
            "jsonb_path_query_array_tz",
            "jsonb_path_query_tz",
        ],
    );
}

/// Those that are `ZONED` may use the session's time zone.
fn declare_functions<const ZONED: bool>(registry: &mut Registry, names: [&'static str; 5]) {
    let [scalar_names @ .., set_name] = names;
    let traits = if ZONED { STABLE } else { IMMUTABLE };
    let kernels: [(_, Kernel); 4] = [
        (BOOL, |call| rows(call, |it| exists(zoned(it, ZONED)))),
        (BOOL, |call| rows(call, |it| matches(zoned(it, ZONED)))),
        (JSONB, |call| rows(call, |it| first(zoned(it, ZONED)))),
        (JSONB, |call| writes(call, |it, out: &mut Vec<u8>| as_array(zoned(it, ZONED), out))),
    ];
    for count in 2..=4 {
        let parameters = &[JSONB, JSONPATH, JSONB, BOOL][..count];
        for (name, (result, kernel)) in scalar_names.into_iter().zip(kernels) {
            registry.add(&[name], parameters, result, traits, Body::Scalar(kernel));
        }
        registry.set(set_name, parameters, JSONB, traits, |mut row| stream(zoned(row.read(), ZONED)));
    }
}

/// The arguments that all of these take.
#[derive(Clone, Copy)]
struct Query<'a> {
    call: &'a Call<'a>,
    document: Jsonb<'a>,
    path: &'a str,
    variables: Option<Jsonb<'a>>,
    is_silent: bool,
    uses_zone: bool,
}

impl<'a> Argument<'a> for Query<'a> {
    fn read(row: &mut Row<'a>) -> Self {
        let (document, path, variables) = (row.read(), row.read(), row.read());
        Self {
            call: row.call,
            document,
            path,
            variables,
            is_silent: row.read::<Option<bool>>() == Some(true),
            uses_zone: false,
        }
    }
}

impl Query<'_> {
    fn apply<T>(self, run: impl FnOnce(Walk, &Path) -> Result<T>) -> Result<Option<T>> {
        if self.variables.is_some_and(|variables| variables.shape() != Shape::Object) {
            return Err(invalid("\"vars\" argument is not an object")
                .detail("Jsonpath parameters should be encoded as key-value pairs of \"vars\" object."));
        }
        let path = parsed(self.path)?;
        let outcome = run(Walk::new(self, &path), &path);
        if self.is_silent { unless_suppressed(outcome) } else { outcome.map(Some) }
    }

    fn items(self) -> Result<Items> {
        self.typed_items()?.into_json()
    }

    /// With dates and times as they are. A silent query keeps the items that it found before an error.
    fn typed_items(self) -> Result<Items> {
        let mut items = Items::default();
        self.apply(|walk, path| walk.evaluate(&path.body, &mut items)).map(|_| items)
    }
}

fn parsed(text: &str) -> Result<Rc<Path>> {
    LATEST.with_borrow_mut(|latest| match latest {
        Some((known, path)) if known == text => Ok(path.clone()),
        _ => Ok(latest.insert((text.into(), Path::parse(text)?.into())).1.clone()),
    })
}

fn zoned(query: Query, uses_zone: bool) -> Query {
    Query { uses_zone, ..query }
}

fn stream(query: Query) -> Result<Box<dyn RowStream>> {
    Ok(Listed::stream(Vector::from(query.items()?)))
}

fn exists(query: Query) -> Result<Option<bool>> {
    query.apply(|walk, path| walk.exists(&path.body))
}

fn matches(query: Query) -> Result<Option<bool>> {
    match query.items()?.single().map(|item| (item.shape(), item.as_bool())) {
        Some((Shape::Boolean | Shape::Null, value)) => Ok(value),
        _ if query.is_silent => Ok(None),
        _ => Err(Error::new(SINGLETON_SQL_JSON_ITEM_REQUIRED, "single boolean result is expected")),
    }
}

fn first(query: Query) -> Result<Option<Vec<u8>>> {
    Ok(query.items()?.iter().next().map(|item| item.bytes().to_vec()))
}

fn as_array(query: Query, out: &mut Vec<u8>) -> Result<()> {
    let mut array = ArrayWriter::new(out);
    query.items()?.iter().try_for_each(|item| array.push(item.bytes(), out))?;
    array.finish(out);
    Ok(())
}
