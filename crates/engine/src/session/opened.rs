//! The cursors that functions open. They end with their transaction or savepoint, and SQL can read them too.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use stampede_base::sqlstate::DUPLICATE_CURSOR;
use stampede_base::{Error, Result};
use stampede_executor::Execution;
use stampede_plpgsql::{Columns, NewCursor};
use stampede_syntax::ast::FetchDirection;
use stampede_vector::Batch;

use super::CurrentRow;
use super::cursor::{Cursor, Scroll};
use super::declare::{cannot_run, choose_scroll};
use super::portal::missing;
use super::result::SharedCursor;
use crate::ResultColumn;
use crate::context::{Context, ListedPortal};
use crate::plans::{Compiled, Runnable};

#[derive(Default)]
pub(crate) struct OpenedCursors {
    /// Each with the number that it was given, ascending.
    open: Vec<(u64, Arc<ListedPortal>, SharedCursor)>,
    last_number: u64,
    /// These, and the declared ones, by name.
    links: BTreeMap<String, Link>,
}

/// It holds for as long as the cursor is listed.
struct Link {
    listing: Weak<ListedPortal>,
    cursor: Weak<parking_lot::Mutex<Cursor>>,
    columns: Arc<[ResultColumn]>,
    /// The same, as a function's variables take them.
    fields: Columns,
}

impl OpenedCursors {
    pub(super) fn link(
        &mut self,
        listing: &Arc<ListedPortal>,
        cursor: &SharedCursor,
        columns: Arc<[ResultColumn]>,
    ) {
        let fields = columns.iter().map(|column| (column.name.clone(), column.ty)).collect();
        let link = Link { listing: Arc::downgrade(listing), cursor: Arc::downgrade(cursor), columns, fields };
        self.links.insert(listing.name.clone(), link);
    }

    pub(super) fn columns(&self, name: &str) -> Option<Arc<[ResultColumn]>> {
        self.find(name).ok().map(|(_, link)| link.columns.clone())
    }

    fn find(&self, name: &str) -> Result<(SharedCursor, &Link)> {
        let link = self.links.get(name).filter(|link| link.listing.strong_count() > 0);
        link.and_then(|link| Some((link.cursor.upgrade()?, link))).ok_or_else(|| missing(name, "cursor"))
    }

    pub fn mark(&self) -> u64 {
        self.last_number
    }

    pub fn close_since(&mut self, mark: u64) {
        self.open.truncate(self.open.partition_point(|&(number, ..)| number <= mark));
        self.links.retain(|_, link| link.listing.strong_count() > 0);
    }

    /// Returns whether there was one.
    pub fn close(&mut self, name: &str) -> bool {
        self.links.remove(name);
        let found = self.open.iter().rposition(|(_, listing, _)| listing.name == name);
        found.map(|position| self.open.remove(position)).is_some()
    }
}

/// Returns the cursor's name. `start` takes its snapshot.
pub(crate) fn open_cursor(
    context: &Arc<Context>,
    mut new: NewCursor,
    start: impl FnOnce(&Runnable) -> Result<Execution>,
) -> Result<String> {
    let (session, number) = (&context.session, context.session.scope().cursors.mark() + 1);
    let name = new.name.unwrap_or_else(|| format!("<unnamed portal {number}>"));
    if find_cursor(context, &name).is_ok() {
        return Err(Error::new(DUPLICATE_CURSOR, format!("cursor \"{name}\" already in use")));
    }
    let current = Arc::new(CurrentRow::follow(&mut new.plan));
    let runnable = Runnable {
        compiled: Compiled::new(context, context.analyzed(new.plan), &new.values)?,
        values: new.values,
    };
    let (compiled, execution) = (runnable.compiled.clone(), start(&runnable)?);
    let scroll = choose_scroll(new.scroll, false, &compiled)?;
    let columns = compiled.columns.as_deref().unwrap_or_default();
    let columns = columns[..columns.len() - current.hidden_columns()].into();
    let relations: Vec<_> =
        compiled.executable.tables().iter().map(|&table| session.catalog.lock_tag(table)).collect();
    let mut cursor = Cursor::new(compiled, execution, scroll);
    cursor.current = Some(current.clone());
    let cursor = Arc::new(parking_lot::Mutex::new(cursor));
    let listing = session.list_portal(ListedPortal {
        name: name.clone(),
        sql: new.sql,
        is_scrollable: scroll != Scroll::Never,
        created_at: stampede_functions::Host::statement_time(&**context)?,
        relations: relations.into(),
        current,
        ..Default::default()
    });
    let cursors = &mut session.scope().cursors;
    cursors.link(&listing, &cursor, columns);
    cursors.open.push((number, listing, cursor));
    cursors.last_number = number;
    Ok(name)
}

/// Passes the rows to `take`, and returns their columns and their number.
pub(crate) fn fetch_cursor(
    context: &Context,
    name: &str,
    direction: FetchDirection,
    take: &mut dyn FnMut(Batch),
) -> Result<(Columns, u64)> {
    let (cursor, columns) =
        context.session.scope().cursors.find(name).map(|(cursor, link)| (cursor, link.fields.clone()))?;
    // Its own query may be what called the function.
    let mut cursor = cursor.try_lock().ok_or_else(|| cannot_run(name))?;
    let mut stride = cursor.aim(direction)?;
    let count = cursor.walk(&mut stride, u64::MAX, &mut |batch| {
        take(batch);
        Ok(())
    })?;
    Ok((columns, count))
}

pub(crate) fn close_cursor(context: &Context, name: &str) -> Result<()> {
    find_cursor(context, name)?;
    let cursors = &mut context.session.scope().cursors;
    if cursors.open.iter().all(|(_, listing, _)| listing.name != name) {
        return Err(Error::unsupported("closing a declared cursor in a function"));
    }
    cursors.close(name);
    Ok(())
}

/// One that a function opened, or that was declared.
pub(super) fn find_cursor(context: &Context, name: &str) -> Result<(SharedCursor, Arc<[ResultColumn]>)> {
    context.session.scope().cursors.find(name).map(|(cursor, link)| (cursor, link.columns.clone()))
}
