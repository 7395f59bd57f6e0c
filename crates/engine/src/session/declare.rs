//! DECLARE, FETCH, MOVE and CLOSE.

use std::sync::Arc;

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, OBJECT_NOT_IN_PREREQUISITE_STATE};
use stampede_base::{Error, Result};
use stampede_syntax::ast::{DeclareCursor, FetchDirection, Ident, Statement};
use stampede_wire::Format;

use super::Session;
use super::cursor::Scroll;
use super::dispatch::Reply;
use super::opened::find_cursor;
use super::portal::{Portal, Stage, duplicate};
use super::result::{Formats, ResultSet, SharedCursor};
use crate::ResultColumn;
use crate::client::Completion;
use crate::context::{Context, ListedPortal};
use crate::plans::{Compiled, Runnable};

impl Session {
    pub(super) fn declare(
        &mut self,
        context: &Arc<Context>,
        declare: &DeclareCursor,
        sql: &str,
    ) -> Result<()> {
        let (mut analyzed, values) =
            context.analyze_inner(&Statement::Query(Box::new(declare.query.clone())))?;
        let current = Arc::new(super::CurrentRow::follow(&mut analyzed.bound.plan));
        let runnable = Runnable { compiled: Compiled::new(context, analyzed, &values)?, values };
        if !declare.hold {
            self.require_block("DECLARE CURSOR")?;
        }
        let scroll = choose_scroll(declare.scroll, declare.hold, &runnable.compiled)?;
        let name = &declare.name.name;
        if find_cursor(context, name).is_ok() {
            return Err(duplicate(name));
        }
        self.portals.make_room(name)?;

        let mut rows = ResultSet::planned(context, runnable)?;
        let listed = ListedPortal {
            name: name.clone(),
            sql: sql.into(),
            is_holdable: declare.hold,
            is_binary: declare.binary,
            is_scrollable: scroll != Scroll::Never,
            current: current.clone(),
            ..Default::default()
        };
        let listing = self.list_portal(listed, Some(&rows));
        rows.columns = rows.columns.map(|all| all[..all.len() - current.hidden_columns()].into());
        if let Some((cursor, columns)) = rows.cursor(scroll).zip(rows.columns.clone()) {
            cursor.lock().current = Some(current);
            self.state.scope().cursors.link(&listing, &cursor, columns);
        }
        let columns = rows.columns.clone();
        let format = if declare.binary { Format::Binary } else { Format::Text };
        let formats = Formats::from_elem(format, columns.as_ref().map_or(0, |columns| columns.len()));
        self.portals.add(Portal::new(None, columns, formats, Stage::Open(rows), Some(listing)));
        Ok(())
    }

    pub(super) fn list_portal(
        &self,
        mut listed: ListedPortal,
        rows: Option<&ResultSet>,
    ) -> Arc<ListedPortal> {
        let locks = rows.and_then(ResultSet::compiled).into_iter().flat_map(|compiled| &compiled.locks);
        listed.relations.get_mut().extend(locks.map(|&(tag, _)| tag));
        listed.created_at = self.statement_time;
        self.state.list_portal(listed)
    }

    pub(super) fn fetch(
        &mut self,
        context: &Arc<Context>,
        name: &str,
        direction: FetchDirection,
        is_move: bool,
    ) -> Result<Reply> {
        use FetchDirection::{Backward, Forward, Relative};

        let (cursor, columns) = self.cursor_named(context, name)?;
        if is_move && matches!(direction, Forward(0) | Backward(0) | Relative(0)) {
            return Ok(Reply::Done(Completion::counted("MOVE", cursor.lock().is_on_row().into())));
        }
        let mut stride = cursor.lock().aim(direction)?;
        if is_move {
            let count = cursor.lock().walk(&mut stride, u64::MAX, &mut |_| Ok(()))?;
            return Ok(Reply::Done(Completion::counted("MOVE", count)));
        }
        let mut rows = ResultSet::fetched(context, columns, cursor, stride);
        if self
            .portals
            .get(name, "cursor")
            .is_ok_and(|it| it.listing.as_ref().is_some_and(|listing| listing.is_binary))
        {
            rows.format = Format::Binary;
        }
        Ok(Reply::Rows(rows))
    }

    /// A portal that has only been bound starts here.
    fn cursor_named(
        &mut self,
        context: &Arc<Context>,
        name: &str,
    ) -> Result<(SharedCursor, Option<Arc<[ResultColumn]>>)> {
        if self.portals.get(name, "cursor").is_err() {
            return find_cursor(context, name).map(|(cursor, columns)| (cursor, Some(columns)));
        }
        if let Some((prepared, values)) = self.portals.get_mut(name, "cursor")?.take_bound() {
            let rows = self.start_planned(context, &prepared, values)?;
            self.portals.get_mut(name, "cursor")?.stage = Stage::Open(rows);
        }
        let portal = self.portals.get_mut(name, "cursor")?;
        let cursor =
            if let Stage::Open(rows) = &mut portal.stage { rows.cursor(Scroll::Never) } else { None };
        Ok((cursor.ok_or_else(|| cannot_run(name))?, portal.columns.clone()))
    }

    /// Returns the command's tag.
    pub(super) fn close_cursor(&mut self, name: Option<&Ident>) -> Result<&'static str> {
        let Some(Ident { name, .. }) = name else {
            self.portals.close_named();
            self.state.scope().cursors.close_since(0);
            return Ok("CLOSE CURSOR ALL");
        };
        if !self.state.scope().cursors.close(name) {
            self.portals.get(name, "cursor")?;
            self.portals.close(name);
        }
        Ok("CLOSE CURSOR")
    }
}

pub(super) fn cannot_run(portal: &str) -> Error {
    Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, format!("portal \"{portal}\" cannot be run"))
}

pub(super) fn choose_scroll(scroll: Option<bool>, is_held: bool, compiled: &Compiled) -> Result<Scroll> {
    let refuse = |statement, kind| {
        let message = format!("{statement} ... FOR UPDATE is not supported");
        Err(Error::new(FEATURE_NOT_SUPPORTED, message).detail(format!("{kind} cursors must be READ ONLY.")))
    };
    match scroll {
        _ if compiled.writes => Err(Error::new(
            FEATURE_NOT_SUPPORTED,
            "DECLARE CURSOR must not contain data-modifying statements in WITH",
        )),
        _ if compiled.locks_rows && is_held => refuse("DECLARE CURSOR WITH HOLD", "Holdable"),
        Some(true) if compiled.locks_rows => refuse("DECLARE SCROLL CURSOR", "Scrollable"),
        Some(true) => Ok(Scroll::Always),
        None if compiled.is_repeatable => Ok(Scroll::ByRestarting),
        None if !compiled.locks_rows => Ok(Scroll::Always),
        _ => Ok(Scroll::Never),
    }
}
