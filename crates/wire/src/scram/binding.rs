//! Channel binding of the type `tls-server-end-point` (RFC 5929): a hash of the server's certificate, which a
//! client mixes into its proof so that nobody in the middle can pass the proof on.

use sha2::{Digest, Sha256, Sha384, Sha512};

const RSA_SIGNATURES: &[u8] = &[0x2A, 0x86, 0x48, 0x86, 0xF7, 0x0D, 0x01, 0x01];
const ECDSA_SIGNATURES: &[u8] = &[0x2A, 0x86, 0x48, 0xCE, 0x3D, 0x04];

/// The binding for a certificate in DER. There is none if its signature's algorithm names no one hash.
pub fn channel_binding(certificate: &[u8]) -> Option<Vec<u8>> {
    let (fields, _) = split_element(certificate)?;
    let (_signed, rest) = split_element(fields)?;
    let (algorithm, _) = split_element(split_element(rest)?.0)?;
    // SHA-256 stands in for MD5 and SHA-1.
    match (algorithm.strip_prefix(RSA_SIGNATURES), algorithm.strip_prefix(ECDSA_SIGNATURES)) {
        (Some([4 | 5 | 11]), _) | (_, Some([1] | [3, 2])) => Some(Sha256::digest(certificate).to_vec()),
        (Some([12]), _) | (_, Some([3, 3])) => Some(Sha384::digest(certificate).to_vec()),
        (Some([13]), _) | (_, Some([3, 4])) => Some(Sha512::digest(certificate).to_vec()),
        _ => None,
    }
}

/// The content of the first DER element, and what follows that element.
fn split_element(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match *bytes {
        [_tag, length @ ..=0x7F, ref rest @ ..] => rest.split_at_checked(length.into()),
        [_tag, marker @ 0x80..=0x83, ref rest @ ..] => {
            let (digits, rest) = rest.split_at_checked(usize::from(marker - 0x80))?;
            rest.split_at_checked(digits.iter().fold(0, |length, &digit| length << 8 | usize::from(digit)))
        }
        _ => None,
    }
}
