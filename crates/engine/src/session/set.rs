//! SET, RESET and SHOW.

use std::sync::Arc;

use stampede_base::Result;
use stampede_syntax::ast::{OptionValue, TransactionModes};

use super::Session;
use super::result::ResultSet;
use crate::ResultColumn;
use crate::context::Context;
use crate::settings::{self, Isolation};

impl Session {
    /// No values stand for the default.
    pub(super) fn set(&self, name: &str, values: &[OptionValue], is_local: bool) -> Result<()> {
        let text = settings::text_of(name, values)?;
        self.assign(name, (!values.is_empty()).then_some(&text), is_local)
    }

    pub(super) fn set_from_current(&self, name: &str, is_local: bool) -> Result<()> {
        let value = self.state.show_known(name)?;
        self.assign(name, Some(&value), is_local)
    }

    /// No name stands for all.
    pub(super) fn reset(&self, name: Option<&str>) -> Result<()> {
        name.map_or_else(
            || self.state.change_scope(|scope| scope.reset_all()),
            |name| self.assign(name, None, false),
        )
    }

    pub(super) fn set_transaction(&self, modes: TransactionModes) -> Result<()> {
        self.warn_outside_block("SET TRANSACTION");
        self.state.scope().set_modes(modes)
    }

    pub(super) fn set_default_modes(&self, modes: TransactionModes) -> Result<()> {
        let requests = [
            ("default_transaction_isolation", modes.isolation.map(|level| Isolation(level).name().into())),
            ("default_transaction_read_only", modes.read_only.map(|is_on| is_on.to_string())),
            ("default_transaction_deferrable", modes.deferrable.map(|is_on| is_on.to_string())),
        ];
        let mut given = requests.iter().filter(|(_, value)| value.is_some());
        given.try_for_each(|(name, value)| self.assign(name, value.as_deref(), false))
    }

    fn assign(&self, name: &str, value: Option<&str>, is_local: bool) -> Result<()> {
        if is_local {
            self.warn_outside_block("SET LOCAL");
        }
        self.state.set(name, value, is_local)
    }
}

/// Those of SHOW. No name stands for all.
pub(crate) fn columns(name: Option<&str>) -> Arc<[ResultColumn]> {
    match name {
        Some(name) => [ResultColumn::text(settings::find(name).map_or(name, |setting| setting.name))].into(),
        None => ["name", "setting", "description"].map(ResultColumn::text).into(),
    }
}

pub(super) fn show(context: &Arc<Context>, name: Option<&str>) -> Result<ResultSet> {
    let session = &context.session;
    let values = match name {
        Some(name) => vec![session.show_known(name)?],
        None => (session.visible_settings())
            .flat_map(|it| {
                [it.name.into(), session.scope().show(it.name).unwrap_or_default(), it.description.into()]
            })
            .collect(),
    };
    Ok(ResultSet::texts(context, "SHOW", columns(name), &values))
}
