//! A replication connection's session. It belongs to no database, and runs no SQL.

use std::sync::Arc;

use stampede_base::backend::Backend;
use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Oid, Result, Severity};
use stampede_catalog::Database;
use stampede_replication::{Command, Link, Peer};
use stampede_storage::Transaction;
use stampede_types::datetime;

use crate::access::denied;
use crate::instance::{Activity, Registration, State};
use crate::settings::{self, Settings, Source};
use crate::{Engine, Login};

pub struct Sender {
    engine: Arc<Engine>,
    settings: Settings,
    transaction: Transaction,
    registration: Registration,
}

impl Engine {
    pub fn connect_sender(self: &Arc<Self>, login: Login) -> Result<Sender> {
        Sender::connect(self, login).map_err(|error| error.severity(Severity::Fatal))
    }
}

impl Sender {
    fn connect(engine: &Arc<Engine>, login: Login) -> Result<Self> {
        let role = engine.catalogs.shared().role_named(&login.user).cloned();
        let role = role
            .filter(|role| role.can_log_in && (role.is_superuser || role.can_replicate))
            .ok_or_else(|| {
                denied("permission denied to start WAL sender")
                    .detail("Only roles with the REPLICATION attribute may start a WAL sender process.")
            })?;
        let mut settings = Settings::clone(&engine.configuration.settings());
        // A sender goes on for as long as it is wanted.
        (settings.idle_session_timeout, settings.transaction_timeout) = (None, None);
        for (name, value) in login.settings.iter().filter(|(name, _)| name == "application_name") {
            settings.assign(name, value, Source::Client)?;
        }
        let (backend, nowhere) =
            (Backend::new(engine.sessions.new_pid()), Database::new(Oid(0), "", role.oid));
        let activity = Activity::new(backend.clone(), Arc::new(nowhere), role, login);
        activity.status().application_name.clone_from(&settings.application_name.0);
        let registration = engine.sessions.register_sender(activity, settings.max_wal_senders)?;
        Ok(Self {
            engine: engine.clone(),
            settings,
            transaction: engine.storage.connect(&backend),
            registration,
        })
    }

    pub fn backend(&self) -> &Arc<Backend> {
        &self.registration.activity.backend
    }

    /// The fatal error to send, once the session has been told to end.
    pub fn ending(&self) -> Option<Error> {
        self.registration.activity.ending()
    }

    /// The settings that a client is told of when it connects.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, String)> {
        let reported = settings::all().filter(|setting| setting.is_reported);
        reported.filter_map(|setting| Some((setting.name, self.settings.show(setting.name)?)))
    }

    /// Runs one command, and sends all of its answer.
    pub fn run(&self, text: &str, link: &mut dyn Link) -> Result<()> {
        let (activity, now) = (&self.registration.activity, datetime::now());
        activity.backend.reset_interrupts(None);
        activity.show_statement(text, now, now, &self.settings);
        let show = |name: &str| {
            let setting = settings::find(name).filter(|setting| !setting.is_private);
            setting.and_then(|_| self.settings.show(name)).ok_or_else(|| settings::unrecognized(name))
        };
        let peer = Peer { pid: activity.backend.pid, transaction: &self.transaction, link, show: &show };
        let outcome = Command::parse(text).and_then(|command| {
            let message = "cannot execute SQL commands in WAL sender for physical replication";
            self.engine
                .replication
                .serve(command.ok_or_else(|| Error::new(FEATURE_NOT_SUPPORTED, message))?, peer)
        });
        activity.show_idle(State::Idle, &self.settings);
        outcome
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        self.engine.storage.pager().release_slots(self.backend().pid, true);
    }
}
