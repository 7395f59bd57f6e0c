//! `inet` and `cidr`, which share a stored form whose bytes are in SQL's order.

use std::io::Write;
use std::net::{Ipv4Addr, Ipv6Addr};

use stampede_base::sqlstate::{INVALID_BINARY_REPRESENTATION, INVALID_TEXT_REPRESENTATION};
use stampede_base::{Error, Result};
use stampede_vector::Datum;

use crate::Kind;
use crate::reader::Reader;
use crate::scalar::{fold_digits, invalid_syntax, print_int};

/// The protocol's numbers for IPv4 and IPv6.
const FAMILIES: [u8; 2] = [2, 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inet {
    pub is_v6: bool,
    /// An IPv4 address is in the low 32 bits.
    pub address: u128,
    /// How many leading bits name the network. At most [`Inet::width_bits`].
    pub prefix_bits: u8,
}

fn big_endian(bytes: &[u8]) -> u128 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

impl From<std::net::IpAddr> for Inet {
    fn from(address: std::net::IpAddr) -> Self {
        match address {
            std::net::IpAddr::V4(it) => Self { is_v6: false, address: it.to_bits().into(), prefix_bits: 32 },
            std::net::IpAddr::V6(it) => Self { is_v6: true, address: it.to_bits(), prefix_bits: 128 },
        }
    }
}

impl Inet {
    pub fn read(value: &[u8]) -> Self {
        let (head, address) = value.split_at((value.len() / 2 + 1).min(value.len()));
        let prefix_bits = head.last().copied().unwrap_or(0);
        Self { is_v6: address.len() > 4, address: big_endian(address), prefix_bits }
    }

    /// The family, the network, the prefix's length, and the whole address.
    pub fn to_datum(self) -> Datum {
        let (mut bytes, width) = ([0; 34], usize::from(self.width_bits() / 8));
        bytes[0] = self.is_v6.into();
        bytes[1..=width].copy_from_slice(&self.network().address.to_be_bytes()[16 - width..]);
        bytes[width + 1] = self.prefix_bits;
        bytes[width + 2..][..width].copy_from_slice(&self.address.to_be_bytes()[16 - width..]);
        Datum::from_bytes(&bytes[..2 * width + 2])
    }

    pub fn width_bits(self) -> u8 {
        if self.is_v6 { 128 } else { 32 }
    }

    /// The highest address of the family.
    pub fn all_ones(self) -> u128 {
        u128::MAX >> (128 - self.width_bits())
    }

    pub fn host_mask(self) -> u128 {
        self.all_ones().checked_shr(self.prefix_bits.into()).unwrap_or(0)
    }

    pub fn network(self) -> Self {
        Self { address: self.address & !self.host_mask(), ..self }
    }

    pub(crate) fn parse(text: &[u8], kind: Kind) -> Result<Self> {
        let parsed = str::from_utf8(text).ok().and_then(|text| Self::from_text(text, kind));
        let parsed = parsed.ok_or_else(|| invalid_syntax(kind.name(), text))?;
        if kind == Kind::Cidr && parsed.network() != parsed {
            let message = format!("invalid cidr value: \"{}\"", String::from_utf8_lossy(text));
            return Err(bits_past_mask(Error::new(INVALID_TEXT_REPRESENTATION, message)));
        }
        Ok(parsed)
    }

    fn from_text(text: &str, kind: Kind) -> Option<Self> {
        let byte = |digits: &str| {
            u8::try_from(fold_digits(digits.as_bytes(), 10)?).ok().filter(|_| !digits.is_empty())
        };
        let (address, prefix_bits) = match text.split_once('/') {
            Some((address, bits)) => (address, Some(byte(bits)?)),
            None => (text, None),
        };
        let parsed = if address.contains(':') {
            let address = address.parse::<Ipv6Addr>().ok()?.into();
            Self { is_v6: true, address, prefix_bits: prefix_bits.unwrap_or(128) }
        } else {
            let (mut octets, mut given_bits) = ([0; 4], 0);
            for (position, digits) in address.split('.').enumerate() {
                *octets.get_mut(position)? = byte(digits)?;
                given_bits += 8;
            }
            let prefix_bits = match (kind, prefix_bits) {
                (Kind::Cidr, bits) => bits.unwrap_or_else(|| classful_bits(octets[0], given_bits)),
                (_, bits) => Some(bits.unwrap_or(32)).filter(|bits| bits / 8 <= given_bits / 8)?,
            };
            Self { is_v6: false, address: big_endian(&octets), prefix_bits }
        };
        (parsed.prefix_bits <= parsed.width_bits()).then_some(parsed)
    }

    /// An `inet` that is one host has no prefix shown.
    pub fn print(self, kind: Kind, out: &mut Vec<u8>) {
        self.print_address(out);
        if kind == Kind::Cidr || self.prefix_bits != self.width_bits() {
            out.push(b'/');
            print_int(self.prefix_bits, out);
        }
    }

    fn print_address(self, out: &mut Vec<u8>) {
        // Writing to a `Vec` cannot fail.
        let _ = match self.address {
            address if !self.is_v6 => write!(out, "{}", Ipv4Addr::from(address as u32)),
            address @ 0x1_0000..=0xFFFF_FFFF => write!(out, "::{}", Ipv4Addr::from(address as u32)),
            address => write!(out, "{}", Ipv6Addr::from(address)),
        };
    }

    pub(crate) fn send(self, kind: Kind, out: &mut Vec<u8>) {
        let (family, width) = (FAMILIES[usize::from(self.is_v6)], self.width_bits() / 8);
        out.extend_from_slice(&[family, self.prefix_bits, u8::from(kind == Kind::Cidr), width]);
        out.extend_from_slice(&self.address.to_be_bytes()[16 - usize::from(width)..]);
    }

    pub(crate) fn receive(input: &mut Reader, kind: Kind) -> Result<Self> {
        let invalid = |what: &str| {
            let message = format!("invalid {what}external \"{}\" value", kind.name());
            Error::new(INVALID_BINARY_REPRESENTATION, message)
        };
        let [family, prefix_bits, _, width] = input.array()?;
        let mut inet = Self { is_v6: family == FAMILIES[1], address: 0, prefix_bits };
        if !FAMILIES.contains(&family) {
            return Err(invalid("address family in "));
        } else if prefix_bits > inet.width_bits() {
            return Err(invalid("bits in "));
        } else if width != inet.width_bits() / 8 {
            return Err(invalid("length in "));
        }
        inet.address =
            if inet.is_v6 { big_endian(&input.array::<16>()?) } else { big_endian(&input.array::<4>()?) };
        if kind == Kind::Cidr && inet.network() != inet { Err(bits_past_mask(invalid(""))) } else { Ok(inet) }
    }
}

fn bits_past_mask(error: Error) -> Error {
    error.detail("Value has bits set to right of mask.")
}

/// The prefix that a network's class implies, widened to the octets that were written.
fn classful_bits(first_octet: u8, given_bits: u8) -> u8 {
    match first_octet {
        224 if given_bits == 8 => 4,
        240.. => 32,
        192..224 => given_bits.max(24),
        128..192 => given_bits.max(16),
        _ => given_bits,
    }
}
