//! The role that a session acts as, and its search path: what, beside the catalog, decides a statement's meaning.
//!
//! Each pair has a number that is part of the catalog's version. So a plan serves only the role that it was checked
//! for, and going back to an earlier pair, as every call of a SECURITY DEFINER function does, spoils no plan.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::{Oid, Result};
use stampede_catalog::Role;

use super::session::{SessionCatalog, State};
use crate::access::{Authority, denied};

pub(super) const MAX_VIEWPOINTS: u64 = 1024;

#[derive(Default)]
pub(super) struct Viewpoint {
    pub search_path: Vec<String>,
    pub authority: Arc<Authority>,
    path_setting: Arc<str>,
    /// The one that SET ROLE or logging in chose.
    chosen_role: Oid,
    /// The owner whose function or table is being run or maintained.
    borrowed_role: Option<Oid>,
    /// What is running must leave nothing behind in the session, whose own role may be a mightier one.
    is_restricted: bool,
    numbers: HashMap<(Oid, Arc<str>), u64>,
    authorities: HashMap<Oid, Arc<Authority>>,
}

/// The session acts as another role until this is dropped.
#[must_use]
pub(crate) struct Acting<'a> {
    catalog: &'a SessionCatalog,
    before: Option<Oid>,
    was_restricted: bool,
}

impl Drop for Acting<'_> {
    fn drop(&mut self) {
        self.catalog.borrow_role(self.before, |_| self.was_restricted);
    }
}

impl SessionCatalog {
    /// `current_user`.
    pub fn role(&self) -> Arc<Role> {
        self.state().viewpoint.authority.role.clone()
    }

    /// That of `current_user`.
    pub fn authority(&self) -> Arc<Authority> {
        self.state().viewpoint.authority.clone()
    }

    pub fn authority_of(&self, role: Oid) -> Arc<Authority> {
        self.authority_in(&mut self.state(), role)
    }

    pub fn set_viewpoint(&self, role: Oid, search_path: &str) {
        let mut state = self.state();
        let viewpoint = &mut state.viewpoint;
        if *viewpoint.path_setting != *search_path {
            viewpoint.search_path = stampede_syntax::split_names(search_path, ',').unwrap_or_default();
            viewpoint.path_setting = search_path.into();
        }
        viewpoint.chosen_role = role;
        self.take_up_viewpoint(&mut state);
    }

    /// For running what `owner` wrote with that owner's privileges, and no more.
    pub fn act_as(&self, owner: Oid) -> Acting<'_> {
        let (before, was_restricted) = self.borrow_role(Some(owner), |was_restricted| was_restricted);
        Acting { catalog: self, before, was_restricted }
    }

    /// The same, for functions that the current role never chose to call, such as those of an index.
    pub fn maintain_as(&self, owner: Oid) -> Acting<'_> {
        let is_another = self.role().oid != owner;
        let (before, was_restricted) =
            self.borrow_role(Some(owner), |was_restricted| was_restricted || is_another);
        Acting { catalog: self, before, was_restricted }
    }

    /// For an action whose effect would outlast [`Self::maintain_as`].
    pub fn check_unrestricted(&self, action: &str) -> Result<()> {
        if self.state().viewpoint.is_restricted {
            return Err(denied(format!("cannot {action} within security-restricted operation")));
        }
        Ok(())
    }

    pub fn is_acting_as_another(&self) -> bool {
        self.state().viewpoint.borrowed_role.is_some()
    }

    /// For after any change to roles or databases.
    pub(super) fn renew_authority(&self, state: &mut State) {
        state.viewpoint.authorities.clear();
        self.take_up_viewpoint(state);
    }

    /// Returns what it replaces.
    fn borrow_role(&self, role: Option<Oid>, restricts: impl FnOnce(bool) -> bool) -> (Option<Oid>, bool) {
        let mut state = self.state();
        let Viewpoint { borrowed_role, is_restricted, .. } = &mut state.viewpoint;
        let before = (*borrowed_role, *is_restricted);
        (*borrowed_role, *is_restricted) = (role, restricts(before.1));
        self.take_up_viewpoint(&mut state);
        before
    }

    fn take_up_viewpoint(&self, state: &mut State) {
        let role = state.viewpoint.borrowed_role.unwrap_or(state.viewpoint.chosen_role);
        state.viewpoint.authority = self.authority_in(state, role);
        let Viewpoint { numbers, path_setting, .. } = &mut state.viewpoint;
        if numbers.len() as u64 == MAX_VIEWPOINTS {
            numbers.clear();
            self.own_version.fetch_add(1, Relaxed);
        }
        let next = numbers.len() as u64;
        self.viewpoint_number.store(*numbers.entry((role, path_setting.clone())).or_insert(next), Relaxed);
    }

    fn authority_in(&self, state: &mut State, role: Oid) -> Arc<Authority> {
        if let Some(known) = state.viewpoint.authorities.get(&role) {
            return known.clone();
        }
        let authority = Arc::new(Authority::of(role, &self.shared_in(state), self.database().oid));
        state.viewpoint.authorities.insert(role, authority.clone());
        authority
    }
}
