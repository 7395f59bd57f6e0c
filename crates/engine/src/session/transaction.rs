//! Transaction blocks and savepoints, with PostgreSQL's states, warnings and errors.

use stampede_base::sqlstate::{
    ACTIVE_SQL_TRANSACTION, IN_FAILED_SQL_TRANSACTION, INVALID_SAVEPOINT_SPECIFICATION,
    NO_ACTIVE_SQL_TRANSACTION,
};
use stampede_base::{Error, Result, Severity, backend};
use stampede_syntax::ast::{Statement, TransactionControl, TransactionModes};

use super::Session;
use super::portal::PortalMark;
use crate::client::Completion;
use crate::context::StateSavepoint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Block {
    Idle,
    /// The transaction of one statement, which is not a block.
    Single,
    /// That of several statements, in one query or before one Sync.
    Implicit,
    Explicit,
    /// An explicit block after an error. It has been rolled back to its last savepoint, or else wholly.
    Failed,
}

pub(super) struct Savepoint {
    name: String,
    pub state: StateSavepoint,
    portals: PortalMark,
}

/// Whether a failed block accepts `statement`.
fn leaves_failed_block(statement: &Statement) -> bool {
    use TransactionControl::{Commit, Rollback, RollbackTo};
    matches!(statement, Statement::Transaction(Commit { .. } | Rollback { .. } | RollbackTo(_)))
}

impl Session {
    /// A failed block takes only the statements that leave it.
    pub(super) fn check_accepts(&self, statement: Option<&Statement>) -> Result<()> {
        if self.block == Block::Failed && !statement.is_some_and(leaves_failed_block) {
            let message = "current transaction is aborted, commands ignored until end of transaction block";
            return Err(Error::new(IN_FAILED_SQL_TRANSACTION, message));
        }
        Ok(())
    }

    pub(super) fn require_block(&self, command: &str) -> Result<()> {
        if self.block == Block::Single { Err(needs_block(command)) } else { Ok(()) }
    }

    pub(super) fn warn_outside_block(&self, command: &str) {
        self.require_block(command).unwrap_or_else(warn);
    }

    pub(super) fn control_transaction(&mut self, control: &TransactionControl) -> Result<Completion> {
        let tag = match control {
            TransactionControl::Begin(modes) => self.begin(*modes).map(|()| "BEGIN"),
            TransactionControl::Start(modes) => self.begin(*modes).map(|()| "START TRANSACTION"),
            TransactionControl::Commit { chain } => self.end_block(self.block != Block::Failed, *chain),
            TransactionControl::Rollback { chain } => self.end_block(false, *chain),
            TransactionControl::Savepoint(name) => self.add_savepoint(&name.name).map(|()| "SAVEPOINT"),
            TransactionControl::Release(name) => self.release_savepoint(&name.name).map(|()| "RELEASE"),
            TransactionControl::RollbackTo(name) => {
                let position = self.find_savepoint("ROLLBACK TO SAVEPOINT", &name.name)?;
                self.savepoints.truncate(position + 1);
                self.block = Block::Explicit;
                self.undo_last_level().map(|()| "ROLLBACK")
            }
        };
        tag.map(Completion::new)
    }

    /// Commits a transaction that no BEGIN has made a block.
    pub(super) fn commit_implicit(&mut self) -> Result<()> {
        if matches!(self.block, Block::Single | Block::Implicit) { self.commit() } else { Ok(()) }
    }

    /// Locks are released at once, not when the client ends the block.
    pub(super) fn abort_transaction(&mut self) -> Result<()> {
        self.is_in_statement = false;
        match self.block {
            Block::Idle | Block::Failed => Ok(()),
            Block::Single | Block::Implicit => self.rollback(),
            Block::Explicit => {
                let modes = self.state.scope().modes();
                let undone = self.undo_last_level();
                if self.savepoints.is_empty() {
                    // They are kept for ROLLBACK AND CHAIN.
                    self.state.scope().chain(modes);
                }
                self.block = Block::Failed;
                undone
            }
        }
    }

    fn begin(&mut self, modes: TransactionModes) -> Result<()> {
        if self.block == Block::Explicit {
            warn(Error::new(ACTIVE_SQL_TRANSACTION, "there is already a transaction in progress"));
        }
        self.state.scope().set_modes(modes)?;
        self.block = Block::Explicit;
        Ok(())
    }

    /// Returns the command's tag.
    fn end_block(&mut self, commits: bool, chains: bool) -> Result<&'static str> {
        let tag = if commits { "COMMIT" } else { "ROLLBACK" };
        if chains {
            self.require_explicit(&format!("{tag} AND CHAIN"))?;
        } else if !self.is_in_explicit_block() {
            warn(Error::new(NO_ACTIVE_SQL_TRANSACTION, "there is no transaction in progress"));
        }
        let chained = chains.then(|| self.state.scope().modes());
        if commits { self.commit() } else { self.rollback() }?;
        if let Some(modes) = chained {
            self.state.scope().chain(modes);
            self.block = Block::Explicit;
            self.state.set_transaction_time(self.statement_time);
        }
        Ok(tag)
    }

    fn commit(&mut self) -> Result<()> {
        // If this fails, the whole transaction is rolled back and no block remains.
        self.block = Block::Single;
        self.savepoints.clear();
        self.fire_deferred()?;
        // The functions that a holdable cursor calls can write.
        if self.portals.before_commit()? {
            self.fire_deferred()?;
        }
        self.state.commit()?;
        self.portals.after_commit();
        self.block = Block::Idle;
        Ok(())
    }

    fn fire_deferred(&self) -> Result<()> {
        if self.state.scope().deferred.is_empty() {
            return Ok(());
        }
        crate::reactions::fire_deferred(&std::sync::Arc::new(self.context()), true)
    }

    fn rollback(&mut self) -> Result<()> {
        self.block = Block::Idle;
        self.savepoints.clear();
        self.portals.rollback();
        self.state.rollback()
    }

    /// Rolls back to the last savepoint or, if there is none, the whole transaction.
    fn undo_last_level(&mut self) -> Result<()> {
        let Some(savepoint) = self.savepoints.last() else { return self.rollback() };
        self.portals.rollback_to(savepoint.portals);
        self.state.rollback_to(&savepoint.state)
    }

    fn add_savepoint(&mut self, name: &str) -> Result<()> {
        self.require_explicit("SAVEPOINT")?;
        self.savepoints.push(Savepoint {
            name: name.into(),
            state: self.state.savepoint(),
            portals: self.portals.mark(),
        });
        Ok(())
    }

    fn release_savepoint(&mut self, name: &str) -> Result<()> {
        let position = self.find_savepoint("RELEASE SAVEPOINT", name)?;
        self.state.release(&self.savepoints[position].state);
        self.savepoints.truncate(position);
        Ok(())
    }

    fn find_savepoint(&self, command: &str, name: &str) -> Result<usize> {
        self.require_explicit(command)?;
        let missing =
            || Error::new(INVALID_SAVEPOINT_SPECIFICATION, format!("savepoint \"{name}\" does not exist"));
        self.savepoints.iter().rposition(|savepoint| savepoint.name == name).ok_or_else(missing)
    }

    fn is_in_explicit_block(&self) -> bool {
        matches!(self.block, Block::Explicit | Block::Failed)
    }

    fn require_explicit(&self, command: &str) -> Result<()> {
        if self.is_in_explicit_block() { Ok(()) } else { Err(needs_block(command)) }
    }
}

fn needs_block(command: &str) -> Error {
    Error::new(NO_ACTIVE_SQL_TRANSACTION, format!("{command} can only be used in transaction blocks"))
}

fn warn(warning: Error) {
    backend::raise(warning.severity(Severity::Warning));
}
