//! The two text files that mark a directory as a backup, in PostgreSQL's layout. People edit the second.

use std::path::PathBuf;

use stampede_base::sqlstate::OBJECT_NOT_IN_PREREQUISITE_STATE;
use stampede_base::{Error, Lsn, Oid, Result, os};

pub const LABEL: &str = "backup_label";
pub const TABLESPACE_MAP: &str = "tablespace_map";
pub const SECOND_CONTROL: &str = "backup_control";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// The server sent the files.
    Streamed,
    /// Someone else copied them, with a second control file that holds the backup's checkpoint.
    Snapshot,
}

pub struct Label {
    pub id: u64,
    pub start: Lsn,
    pub method: Method,
}

impl Label {
    pub fn control_name(&self) -> String {
        format!("{SECOND_CONTROL}.{:X}", self.id)
    }

    pub fn to_text(&self, name: &str, start_time: &str, timeline: u32, segment: &str) -> String {
        let (start, id, name) = (self.start.to_text(), self.id, name.replace(char::is_control, " "));
        let method = if self.method == Method::Streamed { "streamed" } else { "snapshot" };
        format!(
            "START WAL LOCATION: {start} (file {segment})\nCHECKPOINT LOCATION: {start}\nBACKUP METHOD: {method}\n\
             BACKUP FROM: primary\nSTART TIME: {start_time}\nLABEL: {name}\nSTART TIMELINE: {timeline}\n\
             BACKUP ID: {id:X}\n"
        )
    }

    pub fn parse(text: &str) -> Result<Self> {
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        let parse = || {
            let method = match field("BACKUP METHOD:")? {
                "streamed" => Method::Streamed,
                "snapshot" => Method::Snapshot,
                _ => return None,
            };
            let id = u64::from_str_radix(field("BACKUP ID:")?, 16).ok()?;
            Some(Self { id, start: Lsn::from_text(field("CHECKPOINT LOCATION:")?)?, method })
        };
        parse().ok_or_else(|| invalid(LABEL))
    }
}

/// A line of id and path for each tablespace. A backslash goes before a line break or a backslash in a path.
pub fn map_of(tablespaces: &[(Oid, PathBuf)]) -> Vec<u8> {
    let mut map = Vec::new();
    for (oid, location) in tablespaces {
        map.extend(format!("{oid} ").bytes());
        for &byte in location.as_os_str().as_encoded_bytes() {
            map.extend(b"\n\r\\".contains(&byte).then_some(b'\\'));
            map.push(byte);
        }
        map.push(b'\n');
    }
    map
}

pub fn parse_map(map: &[u8]) -> Result<Vec<(Oid, PathBuf)>> {
    let mut bytes = map.strip_prefix("\u{feff}".as_bytes()).unwrap_or(map).iter().copied();
    let mut lines = vec![Vec::new()];
    while let (Some(byte), Some(line)) = (bytes.next(), lines.last_mut()) {
        match byte {
            b'\\' => line.extend(bytes.next()),
            b'\n' | b'\r' => lines.push(Vec::new()),
            _ => line.push(byte),
        }
    }
    let parse = |line: &Vec<u8>| {
        let (oid, location) = line.split_at(line.iter().position(|&byte| byte == b' ')?);
        let location = os::path_from_bytes(location.trim_ascii_start());
        location.is_absolute().then_some((Oid(str::from_utf8(oid).ok()?.parse().ok()?), location))
    };
    let hint = "Each line is a tablespace's id, a blank, and an absolute path.";
    let lines = lines.iter().filter(|line| !line.trim_ascii().is_empty());
    lines.map(|line| parse(line).ok_or_else(|| invalid(TABLESPACE_MAP).hint(hint))).collect()
}

fn invalid(file: &str) -> Error {
    Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, format!("invalid data in file \"{file}\""))
}
