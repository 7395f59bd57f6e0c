//! The list of a backup's files and their checksums, in the form that `pg_verifybackup` reads.

use std::ops::Range;
use std::path::Path;

use crc_fast::CrcAlgorithm;
use sha2::digest::DynDigest;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};
use stampede_base::sqlstate::SYNTAX_ERROR;
use stampede_base::{Error, Lsn, Result};
use stampede_pager::LOCAL_TIMELINE;

pub struct Manifest {
    algorithm: String,
    start_checksum: fn() -> Checksum,
    encodes_paths: bool,
    files: Vec<String>,
}

pub enum Checksum {
    None,
    Crc(Box<crc_fast::Digest>),
    Sha(Box<dyn DynDigest>),
}

impl Checksum {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::None => {}
            Self::Crc(crc) => crc_fast::Digest::update(crc, bytes),
            Self::Sha(sha) => sha.update(bytes),
        }
    }

    fn finish(self) -> Option<String> {
        match self {
            Self::None => None,
            Self::Crc(crc) => Some(hex(&(crc_fast::Digest::finalize(&crc) as u32).to_le_bytes())),
            Self::Sha(mut sha) => {
                let mut digest = vec![0; sha.output_size()];
                sha.finalize_into_reset(&mut digest).ok().map(|()| hex(&digest))
            }
        }
    }
}

impl Manifest {
    pub fn new(algorithm: &str, encodes_paths: bool) -> Result<Self> {
        let start_checksum = match algorithm.to_uppercase().as_str() {
            "NONE" => || Checksum::None,
            "CRC32C" => || Checksum::Crc(Box::new(crc_fast::Digest::new(CrcAlgorithm::Crc32Iscsi))),
            "SHA224" => || Checksum::Sha(Box::new(Sha224::new())),
            "SHA256" => || Checksum::Sha(Box::new(Sha256::new())),
            "SHA384" => || Checksum::Sha(Box::new(Sha384::new())),
            "SHA512" => || Checksum::Sha(Box::new(Sha512::new())),
            _ => {
                return Err(Error::new(
                    SYNTAX_ERROR,
                    format!("unrecognized checksum algorithm: \"{algorithm}\""),
                ));
            }
        };
        Ok(Self { algorithm: algorithm.to_uppercase(), start_checksum, encodes_paths, files: Vec::new() })
    }

    pub fn new_checksum(&self) -> Checksum {
        (self.start_checksum)()
    }

    pub fn add(&mut self, path: &Path, size_bytes: u64, time: &str, checksum: Checksum) {
        let name = match path.to_str().filter(|_| !self.encodes_paths) {
            Some(text) => format!("\"Path\": {}", serde_json::Value::from(text)),
            None => format!("\"Encoded-Path\": \"{}\"", hex(path.as_os_str().as_encoded_bytes())),
        };
        let describe =
            |sum| format!(", \"Checksum-Algorithm\": \"{}\", \"Checksum\": \"{sum}\"", self.algorithm);
        let checksum = checksum.finish().map(describe).unwrap_or_default();
        self.files
            .push(format!("{{ {name}, \"Size\": {size_bytes}, \"Last-Modified\": \"{time}\"{checksum} }}"));
    }

    /// The last line is a checksum of those before it.
    pub fn finish(self, system_id: u64, log: Range<Lsn>) -> String {
        let (files, start, end) = (self.files.join(",\n"), log.start.to_text(), log.end.to_text());
        let text = format!(
            "{{ \"PostgreSQL-Backup-Manifest-Version\": 2,\n\"System-Identifier\": {system_id},\n\
             \"Files\": [\n{files}\n],\n\"WAL-Ranges\": [\n\
             {{ \"Timeline\": {LOCAL_TIMELINE}, \"Start-LSN\": \"{start}\", \"End-LSN\": \"{end}\" }}\n],\n"
        );
        format!("{text}\"Manifest-Checksum\": \"{}\"}}\n", hex(&Sha256::digest(&text)))
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
