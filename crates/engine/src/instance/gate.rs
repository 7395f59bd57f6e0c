//! What a server asks of the engine before a client has a session, and about its configuration.

use std::path::PathBuf;
use std::time::Duration;

use stampede_base::{Oid, Result};
use stampede_types::acl::FIRST_ROLE;
use stampede_types::datetime;

use super::Engine;

impl Engine {
    /// The stored form of a role's password, if there is such a role and it has one that has not expired.
    pub fn verifier(&self, role: &str) -> Option<String> {
        let role = self.catalogs.shared().role_named(role)?.clone();
        role.verifier.clone().filter(|_| role.valid_until.is_none_or(|limit| limit >= datetime::now()))
    }

    /// Gives a role the password that a SCRAM `verifier` stands for, durably.
    pub fn set_password(&self, role: &str, verifier: String) -> Result<()> {
        self.catalogs.set_password(role, verifier)
    }

    /// The name of the superuser that the server began with, and its stored password, expired or not.
    pub fn first_role(&self) -> (String, Option<String>) {
        let shared = self.catalogs.shared();
        shared.role(FIRST_ROLE).map(|role| (role.name.clone(), role.verifier.clone())).unwrap_or_default()
    }

    /// Being a superuser does not count.
    pub fn is_member(&self, member: &str, role: &str) -> bool {
        let shared = self.catalogs.shared();
        let both = shared.role_named(member).zip(shared.role_named(role));
        both.is_some_and(|(member, role)| shared.roles_of(member.oid, Oid(0), |_| true).contains(&role.oid))
    }

    /// A setting's value for the whole server, as SHOW prints it.
    pub fn setting(&self, name: &str) -> Option<String> {
        self.configuration.settings().show(name)
    }

    pub fn authentication_timeout(&self) -> Duration {
        self.configuration.settings().authentication_timeout
    }

    /// The file that a setting names. A relative name starts at the data directory.
    pub fn path_of(&self, setting: &str) -> PathBuf {
        ["data_directory", setting].iter().filter_map(|name| self.setting(name)).collect()
    }

    /// Writes a file into the data directory, unless it is there.
    pub fn provide_file(&self, name: &str, text: &str) -> Result<()> {
        self.configuration.provide_file(name, text)
    }

    /// Reads the settings files again. Each session takes the changes up before its next transaction.
    pub fn reload(&self) {
        tracing::info!("reloading configuration files");
        if let Err(error) = self.configuration.reload() {
            tracing::warn!("{}; no settings were changed", error.message);
        }
        self.replication.configure(crate::replication::settings_of(&self.configuration.settings()));
        if let Some(hook) = self.on_reload.get() {
            hook(self);
        }
    }

    /// Has `hook` called after each reload. The first one stays.
    pub fn on_reload(&self, hook: impl Fn(&Self) + Send + Sync + 'static) {
        self.on_reload.get_or_init(|| Box::new(hook));
    }
}
