//! Answers what functions and operators ask about who may do what.

use stampede_base::{Error, Oid, Pid, Result};
use stampede_catalog::{AclClass, Role};
use stampede_functions::{Access, Inquiry};
use stampede_plan::Needs;
use stampede_types::acl::{AclItem, Privileges};

use super::Context;
use crate::access::inquiry;

impl Access for Context {
    fn session_user(&self) -> String {
        self.session.catalog.authority_of(self.settings.session_user).role.name.clone()
    }

    fn answer(&self, question: &Inquiry) -> Result<Option<bool>> {
        inquiry::answer(self, question)
    }

    fn default_acl(&self, letter: u8, owner: Oid) -> Result<Vec<AclItem>> {
        let only = |privileges| {
            Ok(vec![AclItem { grantee: owner, grantor: owner, privileges, grantable: Privileges::NONE }])
        };
        let class = match letter {
            b'c' => AclClass::Column,
            b'r' => AclClass::Table,
            b's' => AclClass::Sequence,
            b'd' => AclClass::Database,
            b'f' => AclClass::Function,
            b'l' => AclClass::Language,
            b'n' => AclClass::Schema,
            b'T' => AclClass::Type,
            b'L' => return only(Privileges::SELECT | Privileges::UPDATE),
            b'p' => return only(Privileges::SET | Privileges::ALTER_SYSTEM),
            b't' => AclClass::Tablespace,
            b'F' | b'S' => return only(Privileges::USAGE),
            _ => {
                return Err(Error::internal(format!(
                    "unrecognized object type abbreviation: {}",
                    char::from(letter)
                )));
            }
        };
        Ok(class.default_acl(owner))
    }

    fn may_read(&self, table: Oid, position: Option<usize>) -> bool {
        let column = position.unwrap_or(Needs::WHOLE_RELATION);
        self.session.catalog.require_on_columns(table, Privileges::SELECT, &[column]).is_ok()
    }

    fn check_may_signal(&self, target: Pid, terminates: bool) -> Result<()> {
        let target = self.session.engine.sessions.find(target);
        target.map_or(Ok(()), |target| self.session.catalog.require_able_to_signal(&target.role, terminates))
    }

    fn reload_configuration(&self) -> Result<()> {
        self.session.catalog.require_built_in_named("pg_reload_conf")?;
        self.session.engine.reload();
        Ok(())
    }

    fn notify(&self, channel: &str, payload: &str) -> Result<()> {
        self.nesting.check_serial("NOTIFY")?;
        self.session.notify(channel, payload)
    }

    fn channels(&self) -> Vec<String> {
        self.session.subscriptions.channels()
    }

    fn queue_usage(&self) -> f64 {
        self.session.engine.channels.usage()
    }
}

impl Context {
    /// Whether the current role may see what a session of `role` is doing.
    pub fn may_watch(&self, role: Oid) -> bool {
        let authority = self.session.catalog.authority();
        authority.acts_for(role) || authority.acts_for(Role::READ_ALL_STATS)
    }
}
