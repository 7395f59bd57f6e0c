//! One session's own record of its locks: which it holds, for how long, and which nobody else knows about.
//!
//! A lock is held once, however many scopes claim it, and is released when the last claim goes.

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use crate::mode::ModeSet;
use crate::{Mode, Tag};

/// How long a lock is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Until the transaction ends, or rolls back to a savepoint from before the lock was first taken.
    Transaction,
    /// Until it has been released as many times as it was acquired.
    Session,
}

/// A point in a transaction's sequence of locks. The default is its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Savepoint(u64);

/// Who knows about a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Private,
    SharedTable,
}

#[derive(Default)]
struct Claims {
    transaction: ModeSet,
    session: ModeSet,
    private: ModeSet,
}

impl Claims {
    fn holds(&self, mode: Mode) -> bool {
        self.transaction.contains(mode) || self.session.contains(mode)
    }

    fn of(&mut self, scope: Scope) -> &mut ModeSet {
        match scope {
            Scope::Transaction => &mut self.transaction,
            Scope::Session => &mut self.session,
        }
    }
}

#[derive(Default)]
pub(crate) struct Holdings {
    claims: HashMap<Tag, Claims>,
    session_counts: HashMap<(Tag, Mode), u64>,
    /// The transaction's claims, oldest first.
    sequence: Vec<(Savepoint, Tag, Mode)>,
    now: Savepoint,
}

impl Holdings {
    pub fn holds(&self, tag: Tag, mode: Mode) -> bool {
        self.claims.get(&tag).is_some_and(|claims| claims.holds(mode))
    }

    pub fn savepoint(&self) -> Savepoint {
        self.now
    }

    /// Records a claim. `place` matters only if the lock was not yet held.
    pub fn claim(&mut self, tag: Tag, mode: Mode, scope: Scope, place: Place) {
        let claims = self.claims.entry(tag).or_default();
        if place == Place::Private && !claims.holds(mode) {
            claims.private.insert(mode);
        }
        match scope {
            Scope::Session => *self.session_counts.entry((tag, mode)).or_default() += 1,
            Scope::Transaction if claims.transaction.contains(mode) => {}
            Scope::Transaction => {
                self.sequence.push((self.now, tag, mode));
                self.now.0 += 1;
            }
        }
        claims.of(scope).insert(mode);
    }

    /// Takes back one claim, if there is one. Here and below, `unlock` receives each lock that must now
    /// leave the shared table.
    pub fn release(&mut self, tag: Tag, mode: Mode, scope: Scope, unlock: impl FnMut(Tag, Mode)) -> bool {
        match scope {
            Scope::Transaction => {
                let found = self.sequence.iter().rposition(|&(_, t, m)| (t, m) == (tag, mode));
                let Some(position) = found else { return false };
                self.sequence.remove(position);
            }
            Scope::Session => {
                let Entry::Occupied(mut count) = self.session_counts.entry((tag, mode)) else { return false };
                *count.get_mut() -= 1;
                if *count.get() > 0 {
                    return true;
                }
                count.remove();
            }
        }
        self.drop_claim(tag, mode, scope, unlock);
        true
    }

    pub fn release_since(&mut self, savepoint: Savepoint, mut unlock: impl FnMut(Tag, Mode)) {
        while let Some((_, tag, mode)) = self.sequence.pop_if(|(taken, ..)| *taken >= savepoint) {
            self.drop_claim(tag, mode, Scope::Transaction, &mut unlock);
        }
    }

    pub fn release_session(&mut self, is_chosen: impl Fn(Tag) -> bool, mut unlock: impl FnMut(Tag, Mode)) {
        let chosen: Vec<_> = self.session_counts.extract_if(|&(tag, _), _| is_chosen(tag)).collect();
        for ((tag, mode), _) in chosen {
            self.drop_claim(tag, mode, Scope::Session, &mut unlock);
        }
    }

    /// Returns the private locks on `tag`, which the caller must enter in the shared table.
    pub fn take_private(&mut self, tag: Tag) -> ModeSet {
        self.claims.get_mut(&tag).map(|claims| std::mem::take(&mut claims.private)).unwrap_or_default()
    }

    pub fn private(&self) -> impl Iterator<Item = (Tag, Mode)> {
        self.claims.iter().flat_map(|(&tag, claims)| claims.private.iter().map(move |mode| (tag, mode)))
    }

    fn drop_claim(&mut self, tag: Tag, mode: Mode, scope: Scope, mut unlock: impl FnMut(Tag, Mode)) {
        let Entry::Occupied(mut entry) = self.claims.entry(tag) else { return };
        let claims = entry.get_mut();
        claims.of(scope).remove(mode);
        if !claims.holds(mode) && !claims.private.remove(mode) {
            unlock(tag, mode);
        }
        if claims.transaction.is_empty() && claims.session.is_empty() {
            entry.remove();
        }
    }
}
