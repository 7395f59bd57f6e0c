//! `aclitem`: the privileges that one role has given to another on one object.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use stampede_base::sqlstate::{
    INVALID_GRANTOR, INVALID_TEXT_REPRESENTATION, UNDEFINED_FUNCTION, UNDEFINED_OBJECT,
};
use stampede_base::{Error, Oid, Result, Severity, backend};

use crate::Formats;

/// The grantee that stands for every role.
pub const PUBLIC: Oid = Oid(0);

/// The role `postgres`, which owns what is built in.
pub const FIRST_ROLE: Oid = Oid(10);

/// A set of privileges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Pod, Zeroable)]
#[repr(transparent)]
pub struct Privileges(u32);

macro_rules! privileges {
    ($($constant:ident $bit:literal $letter:literal $name:literal,)*) => {
        impl Privileges {
            $(pub const $constant: Self = Self(1 << $bit);)*
            const EACH: &[(Self, u8, &str)] = &[$((Self::$constant, $letter, $name),)*];
        }
    };
}

privileges! {
    INSERT 0 b'a' "INSERT",
    SELECT 1 b'r' "SELECT",
    UPDATE 2 b'w' "UPDATE",
    DELETE 3 b'd' "DELETE",
    TRUNCATE 4 b'D' "TRUNCATE",
    REFERENCES 5 b'x' "REFERENCES",
    TRIGGER 6 b't' "TRIGGER",
    EXECUTE 7 b'X' "EXECUTE",
    USAGE 8 b'U' "USAGE",
    CREATE 9 b'C' "CREATE",
    TEMPORARY 10 b'T' "TEMPORARY",
    CONNECT 11 b'c' "CONNECT",
    SET 12 b's' "SET",
    ALTER_SYSTEM 13 b'A' "ALTER SYSTEM",
    MAINTAIN 14 b'm' "MAINTAIN",
}

impl Privileges {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << Self::EACH.len()) - 1);

    /// In any case.
    pub fn named(name: &str) -> Option<Self> {
        let name = if name.eq_ignore_ascii_case("temp") { "TEMPORARY" } else { name };
        Self::EACH.iter().find(|each| each.2.eq_ignore_ascii_case(name)).map(|each| each.0)
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }

    pub fn intersects(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    /// Each member, and its name.
    pub fn iter(self) -> impl Iterator<Item = (Self, &'static str)> {
        Self::EACH.iter().filter(move |each| self.contains(each.0)).map(|each| (each.0, each.2))
    }
}

impl BitOr for Privileges {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Privileges {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Privileges {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Privileges {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AclItem {
    pub grantee: Oid,
    pub grantor: Oid,
    pub privileges: Privileges,
    /// Those of `privileges` that the grantee may pass on.
    pub grantable: Privileges,
}

impl AclItem {
    /// The value in a vector.
    pub fn to_bytes(self) -> [u8; 16] {
        bytemuck::cast([self.grantee.0, self.grantor.0, self.privileges.0, self.grantable.0])
    }

    pub fn read(value: &[u8]) -> Self {
        let [grantee, grantor, privileges, grantable]: [u32; 4] = bytemuck::pod_read_unaligned(value);
        let (privileges, grantable) = (Privileges(privileges), Privileges(grantable));
        Self { grantee: Oid(grantee), grantor: Oid(grantor), privileges, grantable }
    }

    /// Reads `grantee=letters/grantor`.
    pub(crate) fn parse(text: &[u8], formats: &Formats) -> Result<Self> {
        let mut rest = text.trim_ascii();
        let mut name = take_name(&mut rest);
        if !rest.starts_with(b"=") {
            if name != "group" && name != "user" {
                return Err(invalid(format!("unrecognized key word: \"{name}\""))
                    .hint("ACL key word must be \"group\" or \"user\"."));
            }
            name = take_name(&mut rest);
            if name.is_empty() {
                return Err(
                    invalid("missing name").hint("A name must follow the \"group\" or \"user\" key word.")
                );
            }
        }
        rest = rest.strip_prefix(b"=").ok_or_else(|| invalid("missing \"=\" sign"))?;
        let (privileges, grantable) = take_letters(&mut rest)?;
        let grantee = if name.is_empty() { PUBLIC } else { role_named(&name, formats)? };
        let grantor = take_grantor(&mut rest, formats)?;
        if !rest.is_empty() {
            return Err(invalid("extra garbage at the end of the ACL specification"));
        }
        Ok(Self { grantee, grantor, privileges, grantable })
    }

    pub(crate) fn print(self, formats: &Formats, out: &mut Vec<u8>) {
        if self.grantee != PUBLIC {
            print_role(self.grantee, formats, out);
        }
        out.push(b'=');
        for &(privilege, letter, _) in Privileges::EACH {
            out.extend(self.privileges.contains(privilege).then_some(letter));
            out.extend(self.grantable.contains(privilege).then_some(b'*'));
        }
        out.push(b'/');
        print_role(self.grantor, formats, out);
    }
}

pub(crate) fn no_binary_form(direction: &str) -> Error {
    Error::new(UNDEFINED_FUNCTION, format!("no binary {direction} function available for type aclitem"))
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(INVALID_TEXT_REPRESENTATION, message)
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn take_name(rest: &mut &[u8]) -> String {
    let (mut name, mut is_quoted) = (Vec::new(), false);
    loop {
        *rest = match **rest {
            [b'"', b'"', ref after @ ..] if is_quoted => {
                name.push(b'"');
                after
            }
            [b'"', ref after @ ..] => {
                is_quoted = !is_quoted;
                after
            }
            [byte, ref after @ ..] if is_quoted || is_plain(byte) || !byte.is_ascii() => {
                name.push(byte);
                after
            }
            _ => break,
        };
    }
    *rest = rest.trim_ascii_start();
    String::from_utf8_lossy(&name).into()
}

/// The privileges, and those that are starred.
fn take_letters(rest: &mut &[u8]) -> Result<(Privileges, Privileges)> {
    let (mut privileges, mut grantable, mut last) = Default::default();
    while let [byte @ (b'*' | b'a'..=b'z' | b'A'..=b'Z'), ref after @ ..] = **rest {
        match Privileges::EACH.iter().find(|each| each.1 == byte) {
            Some(each) => last = each.0,
            None if byte == b'*' => grantable |= last,
            None => return Err(invalid("invalid mode character: must be one of \"arwdDxtXUCTcsAm\"")),
        }
        privileges |= last;
        *rest = after;
    }
    Ok((privileges, grantable))
}

fn take_grantor(rest: &mut &[u8], formats: &Formats) -> Result<Oid> {
    let Some(after) = rest.strip_prefix(b"/") else {
        let message = format!("defaulting grantor to user ID {FIRST_ROLE}");
        backend::raise(Error::new(INVALID_GRANTOR, message).severity(Severity::Warning));
        return Ok(FIRST_ROLE);
    };
    *rest = after.trim_ascii_start();
    match take_name(rest) {
        name if name.is_empty() => Err(invalid("a name must follow the \"/\" sign")),
        name => role_named(&name, formats),
    }
}

fn role_named(name: &str, formats: &Formats) -> Result<Oid> {
    let found = formats.relations.as_ref().and_then(|names| names.role_oid(name));
    found.ok_or_else(|| Error::new(UNDEFINED_OBJECT, format!("role \"{name}\" does not exist")))
}

fn print_role(role: Oid, formats: &Formats, out: &mut Vec<u8>) {
    match formats.relations.as_ref().and_then(|names| names.role_name(role)) {
        Some(name) if name.bytes().all(is_plain) => out.extend(name.bytes()),
        Some(name) => out.extend(format!("\"{}\"", name.replace('"', "\"\"")).bytes()),
        None => out.extend(role.to_string().bytes()),
    }
}
