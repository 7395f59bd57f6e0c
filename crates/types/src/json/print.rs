//! Prints `jsonb` as text.

use stampede_base::{Result, stack};

use super::{Document, Jsonb, Shape, plain_len};
use crate::nested::check_size;
use crate::scalar::print_hex;

const INDENT_CHARS: usize = 4;

#[derive(Clone, Copy)]
pub enum Spacing {
    OneLine,
    /// A member to a line, inside this many containers.
    Indented(usize),
}

impl Spacing {
    fn inner(self) -> Self {
        if let Self::Indented(level) = self { Self::Indented(level + 1) } else { self }
    }

    #[inline]
    fn before_member(self, position: usize, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::OneLine if position > 0 => out.extend_from_slice(b", "),
            Self::OneLine => {}
            Self::Indented(level) => {
                out.extend_from_slice(if position > 0 { b",\n" } else { b"\n" });
                out.resize(out.len() + level * INDENT_CHARS, b' ');
                return check_size(out.len());
            }
        }
        Ok(())
    }
}

impl Jsonb<'_> {
    pub fn print_spaced(self, spacing: Spacing, out: &mut Vec<u8>) -> Result<()> {
        match self.shape() {
            Shape::Array | Shape::Object => return self.print_container(spacing, out),
            Shape::String => print_string(self.scalar_text(), out),
            _ => out.extend_from_slice(self.scalar_text()),
        }
        Ok(())
    }

    fn print_container(self, spacing: Spacing, out: &mut Vec<u8>) -> Result<()> {
        stack::check_depth()?;
        let (is_object, members) = (self.shape() == Shape::Object, self.directory(self.shape()));
        out.push(if is_object { b'{' } else { b'[' });
        for position in 0..members.len {
            spacing.inner().before_member(position, out)?;
            if is_object {
                print_string(members.key(position), out);
                out.extend_from_slice(b": ");
            }
            let member = if is_object { members.value(position) } else { members.element(position) };
            member.print_spaced(spacing.inner(), out)?;
        }
        spacing.before_member(0, out)?;
        out.push(if is_object { b'}' } else { b']' });
        Ok(())
    }
}

/// Appends `text` in quotes, with escapes.
pub fn print_string(mut text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    loop {
        let (plain, rest) = text.split_at(plain_len(text));
        out.extend_from_slice(plain);
        let Some((&special, rest)) = rest.split_first() else { return out.push(b'"') };
        match special {
            b'"' | b'\\' => out.extend_from_slice(&[b'\\', special]),
            0x08..=0x0A | 0x0C | 0x0D => out.extend_from_slice(&[b'\\', b"btn fr"[usize::from(special) - 8]]),
            _ => {
                out.extend_from_slice(br"\u00");
                print_hex(&[special], out);
            }
        }
        text = rest;
    }
}
