//! A transaction's isolation level and access mode, which SQL also knows as three settings.

use stampede_base::sqlstate::{ACTIVE_SQL_TRANSACTION, FEATURE_NOT_SUPPORTED};
use stampede_base::{Error, Result};
use stampede_syntax::ast::TransactionModes;

use crate::settings::{self, Isolation, Settings, Value};

const ISOLATION: &str = "transaction_isolation";
const READ_ONLY: &str = "transaction_read_only";
const DEFERRABLE: &str = "transaction_deferrable";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Modes {
    pub isolation: Isolation,
    pub is_read_only: bool,
    pub is_deferrable: bool,
}

/// How far a transaction has come, which limits the changes to its modes.
#[derive(Clone, Copy, Default)]
pub(super) struct Stage {
    pub has_queried: bool,
    pub has_savepoints: bool,
    /// The access mode when the outermost savepoint was set.
    pub was_read_only_outside: bool,
}

impl Modes {
    pub(super) fn defaults(settings: &Settings) -> Self {
        Self {
            isolation: settings.default_transaction_isolation,
            is_read_only: settings.default_transaction_read_only || settings.in_hot_standby,
            is_deferrable: settings.default_transaction_deferrable,
        }
    }

    /// The value of the setting `name`, if that is one of the modes.
    pub fn show(self, name: &str) -> Option<&'static str> {
        let switch = |is_on| if is_on { "on" } else { "off" };
        match settings::find(name)?.name {
            ISOLATION => Some(self.isolation.name()),
            READ_ONLY => Some(switch(self.is_read_only)),
            DEFERRABLE => Some(switch(self.is_deferrable)),
            _ => None,
        }
    }

    /// What setting `name` to `text` asks for, if that is one of the modes.
    pub(super) fn request(name: &str, text: &str) -> Result<Option<TransactionModes>> {
        let Some(setting) = settings::find(name) else { return Ok(None) };
        let value = || setting.domain.normalize(setting.name, text);
        let mut request = TransactionModes::default();
        match setting.name {
            ISOLATION => {
                request.isolation = Isolation::default().read(setting, &value()?).map(|level| level.0)
            }
            READ_ONLY => request.read_only = Some(value()? == "on"),
            DEFERRABLE => request.deferrable = Some(value()? == "on"),
            _ => return Ok(None),
        }
        Ok(Some(request))
    }

    pub(super) fn changed(
        self,
        request: TransactionModes,
        stage: Stage,
        settings: &Settings,
    ) -> Result<Self> {
        if settings.in_hot_standby {
            check_on_standby(request)?;
        }
        let new = Self {
            isolation: request.isolation.map_or(self.isolation, Isolation),
            is_read_only: request.read_only.unwrap_or(self.is_read_only),
            is_deferrable: request.deferrable.unwrap_or(self.is_deferrable),
        };

        let (changes_level, allows_writes) =
            (new.isolation != self.isolation, self.is_read_only && !new.is_read_only);
        let refusal = if changes_level && stage.has_queried {
            "SET TRANSACTION ISOLATION LEVEL must be called before any query"
        } else if changes_level && stage.has_savepoints {
            "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction"
        } else if allows_writes && stage.has_savepoints {
            "cannot set transaction read-write mode inside a read-only transaction"
        } else if allows_writes && stage.has_queried {
            "transaction read-write mode must be set before any query"
        } else if request.deferrable.is_some() && stage.has_savepoints {
            "SET TRANSACTION [NOT] DEFERRABLE cannot be called within a subtransaction"
        } else if request.deferrable.is_some() && stage.has_queried {
            "SET TRANSACTION [NOT] DEFERRABLE must be called before any query"
        } else {
            return Ok(new);
        };
        Err(Error::new(ACTIVE_SQL_TRANSACTION, refusal))
    }
}

fn check_on_standby(request: TransactionModes) -> Result<()> {
    let refusal = if request.read_only == Some(false) {
        "cannot set transaction read-write mode during recovery"
    } else if request.isolation.is_some_and(|level| Isolation(level).is_serializable()) {
        "cannot use serializable mode in a hot standby"
    } else {
        return Ok(());
    };
    Err(Error::new(FEATURE_NOT_SUPPORTED, refusal))
}
