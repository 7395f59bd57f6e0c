//! Functions of `inet`, `cidr` and the MAC addresses.

use stampede_base::sqlstate::{INVALID_PARAMETER_VALUE, NUMERIC_VALUE_OUT_OF_RANGE};
use stampede_base::{Error, Result};
use stampede_types::{Inet, Kind};

use crate::Call;
use crate::declare::*;

pub(crate) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "<<" (INET, INET) -> BOOL = rows(|a: Inet, b: Inet| covers(b, a) && a.prefix_bits > b.prefix_bits);
        ">>" (INET, INET) -> BOOL = rows(|a: Inet, b: Inet| covers(a, b) && a.prefix_bits < b.prefix_bits);
        "<<=" (INET, INET) -> BOOL = rows(|a, b| covers(b, a));
        ">>=" (INET, INET) -> BOOL = rows(covers);
        "&&" (INET, INET) -> BOOL = rows(|a, b| covers(a, b) || covers(b, a));
        "~" (INET) -> INET = rows(|a: Inet| Inet { address: a.address ^ a.all_ones(), ..a });
        "&" (INET, INET) -> INET = rows(|a: Inet, b: Inet| combine(a, b, "AND", a.address & b.address));
        "|" (INET, INET) -> INET = rows(|a: Inet, b: Inet| combine(a, b, "OR", a.address | b.address));
        "+" (INET, INT8) -> INET = rows(|a, step: i64| advance(a, step.into()));
        "+" (INT8, INET) -> INET = rows(|step: i64, a| advance(a, step.into()));
        "-" (INET, INT8) -> INET = rows(|a, step: i64| advance(a, -i128::from(step)));
        "-" (INET, INET) -> INT8 = rows(distance);
        "family" (INET) -> INT4 = rows(|a: Inet| if a.is_v6 { 6_i32 } else { 4 });
        "masklen" (INET) -> INT4 = rows(|a: Inet| i32::from(a.prefix_bits));
        "network" (INET) -> CIDR = rows(Inet::network);
        "broadcast" (INET) -> INET = rows(|a: Inet| Inet { address: a.address | a.host_mask(), ..a });
        "netmask" (INET) -> INET = rows(|a: Inet| host(a, a.all_ones() ^ a.host_mask()));
        "hostmask" (INET) -> INET = rows(|a: Inet| host(a, a.host_mask()));
        "host" (INET) -> TEXT = rows(|a: Inet| text_of(host(a, a.address), Kind::Inet));
        "abbrev" (INET) -> TEXT = rows(|a| text_of(a, Kind::Inet));
        "abbrev" (CIDR) -> TEXT = rows(abbreviate);
        "set_masklen" (INET, INT4) -> INET = rows(with_prefix);
        "set_masklen" (CIDR, INT4) -> CIDR = rows(|a, bits| with_prefix(a, bits).map(Inet::network));
        "inet_same_family" (INET, INET) -> BOOL = rows(|a: Inet, b: Inet| a.is_v6 == b.is_v6);
        "inet_merge" (INET, INET) -> CIDR = rows(merge);
        "trunc" (MACADDR) -> MACADDR = rows(|a: u64| a >> 24 << 24);
        "trunc" (MACADDR8) -> MACADDR8 = rows(|a: u64| a >> 40 << 40);
        "macaddr8_set7bit" (MACADDR8) -> MACADDR8 = rows(|a: u64| a | 2 << 56);
    }
    for mac in [MACADDR, MACADDR8] {
        scalars! { registry, IMMUTABLE;
            "~" (mac) -> mac = rows(|call: &Call, a: u64| a ^ u64::MAX >> (64 - 8 * call.result.typlen()));
            "&" (mac, mac) -> mac = rows(|a: u64, b: u64| a & b);
            "|" (mac, mac) -> mac = rows(|a: u64, b: u64| a | b);
        }
    }
}

pub(crate) fn text_of(inet: Inet, kind: Kind) -> Vec<u8> {
    let mut text = Vec::new();
    inet.print(kind, &mut text);
    text
}

/// Leaves out the octets of an IPv4 network that lie past its prefix.
fn abbreviate(network: Inet) -> Vec<u8> {
    if network.is_v6 {
        return text_of(network, Kind::Cidr);
    }
    let octets = (network.address as u32).to_be_bytes().map(|octet| octet.to_string());
    let shown = usize::from(network.prefix_bits.div_ceil(8)).clamp(1, 4);
    format!("{}/{}", octets[..shown].join("."), network.prefix_bits).into_bytes()
}

fn host(family: Inet, address: u128) -> Inet {
    Inet { address, prefix_bits: family.width_bits(), ..family }
}

fn covers(outer: Inet, inner: Inet) -> bool {
    outer.prefix_bits <= inner.prefix_bits
        && Inet { prefix_bits: outer.prefix_bits, ..inner }.network() == outer.network()
}

fn same_family(a: Inet, b: Inet, action: &str) -> Result<()> {
    if a.is_v6 == b.is_v6 {
        Ok(())
    } else {
        Err(Error::new(INVALID_PARAMETER_VALUE, format!("cannot {action}")))
    }
}

fn combine(a: Inet, b: Inet, operation: &str, address: u128) -> Result<Inet> {
    same_family(a, b, &format!("{operation} inet values of different sizes"))?;
    Ok(Inet { address, prefix_bits: a.prefix_bits.max(b.prefix_bits), ..a })
}

fn out_of_range() -> Error {
    Error::new(NUMERIC_VALUE_OUT_OF_RANGE, "result is out of range")
}

fn advance(a: Inet, step: i128) -> Result<Inet> {
    let address = a.address.checked_add_signed(step).filter(|&address| address <= a.all_ones());
    Ok(Inet { address: address.ok_or_else(out_of_range)?, ..a })
}

fn distance(a: Inet, b: Inet) -> Result<i64> {
    same_family(a, b, "subtract inet values of different sizes")?;
    i64::try_from(a.address.wrapping_sub(b.address).cast_signed()).map_err(|_| out_of_range())
}

fn with_prefix(a: Inet, bits: i32) -> Result<Inet> {
    let wanted = if bits == -1 { Some(a.width_bits()) } else { u8::try_from(bits).ok() };
    let invalid = || Error::new(INVALID_PARAMETER_VALUE, format!("invalid mask length: {bits}"));
    Ok(Inet { prefix_bits: wanted.filter(|&bits| bits <= a.width_bits()).ok_or_else(invalid)?, ..a })
}

fn merge(a: Inet, b: Inet) -> Result<Inet> {
    same_family(a, b, "merge addresses from different families")?;
    let common_bits = ((a.address ^ b.address).leading_zeros() as u8).saturating_sub(128 - a.width_bits());
    Ok(Inet { prefix_bits: common_bits.min(a.prefix_bits).min(b.prefix_bits), ..a }.network())
}
