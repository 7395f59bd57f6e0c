//! The rows of a query that several readers share, computed as the foremost of them asks for more.

use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use stampede_base::workers::catch_panic;
use stampede_base::{Error, Result, stack};

use crate::context::Context;
use crate::gather::in_order;
use crate::spill::Spool;
use crate::stream::{Operator, Stream};

/// `source` is locked before `spool`.
pub(crate) struct CommonRows {
    /// `None` if all the rows were there from the start.
    source: Option<Mutex<Source>>,
    spool: RwLock<Spool>,
    may_be_endless: bool,
}

enum Source {
    Unopened(Arc<dyn Operator>, Context),
    Open(Box<dyn Stream>),
    Ended,
    /// Each reader that gets past the spooled rows meets the error.
    Failed(Error),
}

impl CommonRows {
    pub(super) fn lazy(query: Arc<dyn Operator>, context: &Context, may_be_endless: bool) -> Arc<Self> {
        let source = Some(Mutex::new(Source::Unopened(query, context.clone())));
        Arc::new(Self { source, spool: RwLock::new(context.spool()), may_be_endless })
    }

    pub(super) fn finished(spool: Spool) -> Arc<Self> {
        Arc::new(Self { source: None, spool: RwLock::new(spool), may_be_endless: false })
    }

    pub(super) fn spool(&self) -> RwLockReadGuard<'_, Spool> {
        self.spool.read()
    }

    /// Whether the query has a row of this number. The reader may stop after `wanted` rows.
    pub(super) fn reach(&self, row: u64, wanted: usize) -> Result<bool> {
        let is_reached = || row < self.spool().rows();
        if is_reached() {
            return Ok(true);
        } else if self.source.is_none() {
            return Ok(false);
        }
        let outcome = self.advance(|stream| {
            // Another reader may have got there while this one waited.
            if is_reached() {
                return Ok(true);
            }
            stream.next(wanted)?.map_or(Ok(false), |batch| self.spool.write().push(batch).map(|()| true))
        });
        if is_reached() { Ok(true) } else { outcome.map(|()| false) }
    }

    pub(super) fn finish(&self) -> Result<()> {
        let mut push = |batch| self.spool.write().push(batch).map(ControlFlow::Continue);
        self.advance(|stream| stream.drain(&mut push).map(|()| false))
    }

    /// Runs a query that must end to its end, so that threads can share out its rows. Returns how many are known.
    pub(super) fn read_ahead(&self) -> u64 {
        if !self.may_be_endless {
            // An error is kept for the reader that gets that far.
            let _ = self.finish();
        }
        self.spool().rows()
    }

    /// `read` returns whether the stream may have more rows.
    fn advance(&self, read: impl FnOnce(&mut dyn Stream) -> Result<bool>) -> Result<()> {
        stack::check_depth()?;
        let Some(mut source) = self.source.as_ref().map(Mutex::lock) else { return Ok(()) };
        let outcome = catch_panic(|| {
            if let Source::Unopened(query, context) = &*source {
                *source = Source::Open(in_order(query.clone().open(context)?, context)?);
            }
            match &mut *source {
                Source::Open(stream) => read(&mut **stream),
                Source::Failed(error) => Err(error.clone()),
                _ => Ok(false),
            }
        });
        match &outcome {
            Ok(true) => {}
            Ok(false) => *source = Source::Ended,
            Err(error) => *source = Source::Failed(error.clone()),
        }
        outcome.map(drop)
    }
}
