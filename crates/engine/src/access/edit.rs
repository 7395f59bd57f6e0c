//! Changes to an ACL. Every item can be traced through grant options back to the owner, and that stays true.

use stampede_base::sqlstate::{DEPENDENT_OBJECTS_STILL_EXIST, INVALID_GRANT_OPERATION};
use stampede_base::{Error, Oid, Result, stack};
use stampede_catalog::Acl;
use stampede_syntax::ast::DropBehavior;
use stampede_types::acl::{AclItem, Privileges};

/// What a role may pass on under an ACL.
pub(crate) type Grantable<'a> = &'a dyn Fn(Oid, &Acl) -> Privileges;

pub(crate) fn add(acl: &mut Acl, new: AclItem) {
    match acl.iter_mut().find(|item| is_same_pair(item, &new)) {
        Some(item) => {
            item.privileges |= new.privileges;
            item.grantable |= new.grantable;
        }
        None => acl.extend((!new.privileges.is_empty()).then_some(new)),
    }
}

/// Refuses a grant option for a role from which the grantor has its own.
pub(crate) fn grant(acl: &mut Acl, new: AclItem, grantable: Grantable) -> Result<()> {
    if !new.grantable.is_empty() {
        let mut without = acl.clone();
        for &item in acl.iter().filter(|item| item.grantee == new.grantee) {
            revoke(&mut without, item, DropBehavior::Cascade, grantable)?;
        }
        if !grantable(new.grantor, &without).contains(new.grantable) {
            let message = "grant options cannot be granted back to your own grantor";
            return Err(Error::new(INVALID_GRANT_OPERATION, message));
        }
    }
    add(acl, new);
    Ok(())
}

/// A privilege takes its grant option with it, and that takes what was granted by it.
pub(crate) fn revoke(
    acl: &mut Acl,
    gone: AclItem,
    behavior: DropBehavior,
    grantable: Grantable,
) -> Result<()> {
    stack::check_depth()?;
    let Some(item) = acl.iter_mut().find(|item| is_same_pair(item, &gone)) else { return Ok(()) };
    let options = item.grantable & (gone.privileges | gone.grantable);
    (item.privileges, item.grantable) = (item.privileges - gone.privileges, item.grantable - options);
    acl.retain(|item| !item.privileges.is_empty());
    if options.is_empty() {
        return Ok(());
    }
    let lost = options - grantable(gone.grantee, acl);
    while let Some(&item) = acl.iter().find(|it| it.grantor == gone.grantee && it.privileges.intersects(lost))
    {
        if behavior == DropBehavior::Restrict {
            return Err(dependent_privileges());
        }
        revoke(acl, AclItem { privileges: lost, grantable: lost, ..item }, behavior, grantable)?;
    }
    Ok(())
}

/// Puts a new owner wherever the old one stood.
pub(crate) fn hand_over(acl: &mut Acl, old: Oid, new: Oid) {
    let replaced = |role| if role == old { new } else { role };
    for item in std::mem::take(acl) {
        add(acl, AclItem { grantee: replaced(item.grantee), grantor: replaced(item.grantor), ..item });
    }
}

pub(crate) fn sorted(mut acl: Acl) -> Acl {
    acl.sort_by_key(|item| (item.grantee, item.grantor));
    acl
}

pub(crate) fn dependent_privileges() -> Error {
    Error::new(DEPENDENT_OBJECTS_STILL_EXIST, "dependent privileges exist")
        .hint("Use CASCADE to revoke them too.")
}

fn is_same_pair(a: &AclItem, b: &AclItem) -> bool {
    (a.grantee, a.grantor) == (b.grantee, b.grantor)
}
