//! BASE_BACKUP: a tar for each tablespace, then one for the data directory, then the manifest.

mod manifest;
mod stream;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use stampede_base::sqlstate::{INVALID_PARAMETER_VALUE, SYNTAX_ERROR};
use stampede_base::{Error, Lsn, Oid, Result};
use stampede_pager::{Backup, BackupFile, LABEL, LOCAL_TIMELINE, LogBuffer, Pager, TABLESPACE_MAP};
use stampede_wire::backend as frames;

use super::command::{Options, parse_flag};
use super::{INT8, OID, Peer, TEXT, write_rows};
use crate::Replication;
use crate::recovery::RECOVERY_FILES;
use manifest::Manifest;
use stream::Stream;

/// Where the tar of the data directory has its files.
const NO_TABLESPACE: Oid = Oid(0);
const TABLESPACES_DIR: &str = "pg_tblspc";
/// `pg_verifybackup` tells a plain backup from one of tars by this file.
const VERSION_FILE: &str = "PG_VERSION";
/// What is left of the restore that made this directory.
const LEFTOVERS: [&str; 2] = ["backup_manifest", VERSION_FILE];
/// In kilobytes a second.
const RATES: RangeInclusive<u32> = 32..=1 << 20;

struct Request {
    label: String,
    shows_progress: bool,
    includes_log: bool,
    waits_for_archive: bool,
    /// Whether tablespaces are listed in a file. Otherwise they are links in the tar.
    has_map: bool,
    max_bytes_per_second: Option<u64>,
    manifest: Option<Manifest>,
}

impl Request {
    fn new(mut options: Options) -> Result<Self> {
        if let Some(target) = options.take("target").filter(|target| target != "client") {
            return Err(Error::unsupported(format!("backup target \"{target}\"")));
        }
        if options.take("compression").is_some_and(|method| method != "none") {
            return Err(
                Error::unsupported("compressing a backup on the server").hint("Let the client do it.")
            );
        }
        // A checkpoint is always taken at once, and checksums are always verified.
        let _ = ["checkpoint", "verify_checksums"].map(|name| options.take(name));
        let invalid_rate = || Error::new(INVALID_PARAMETER_VALUE, "invalid value for option \"MAX_RATE\"");
        let rate = |kilobytes: String| {
            kilobytes.parse().ok().filter(|it| RATES.contains(it)).ok_or_else(invalid_rate)
        };
        let algorithm = options.take("manifest_checksums").unwrap_or("crc32c".into());
        let wish = options.take("manifest").unwrap_or("no".into());
        let manifest = match parse_flag(&wish) {
            Some(false) => None,
            Some(true) => Some(Manifest::new(&algorithm, false)?),
            None if wish.eq_ignore_ascii_case("force-encode") => Some(Manifest::new(&algorithm, true)?),
            None => {
                return Err(Error::new(SYNTAX_ERROR, format!("unrecognized manifest option: \"{wish}\"")));
            }
        };
        let request = Self {
            label: options.take("label").unwrap_or("base backup".into()),
            shows_progress: options.take_flag("progress")?.unwrap_or(false),
            includes_log: options.take_flag("wal")?.unwrap_or(false),
            waits_for_archive: options.take_flag("wait")?.unwrap_or(true),
            has_map: options.take_flag("tablespace_map")?.unwrap_or(false),
            max_bytes_per_second: options
                .take("max_rate")
                .map(rate)
                .transpose()?
                .map(|it| u64::from(it) << 10),
            manifest,
        };
        options.finish("BASE_BACKUP").map(|()| request)
    }
}

/// As labels and manifests show a time.
pub fn format_time(time: SystemTime) -> String {
    jiff::Timestamp::try_from(time).unwrap_or_default().strftime("%Y-%m-%d %H:%M:%S GMT").to_string()
}

impl Replication {
    pub(super) fn send_backup(&self, options: Options, peer: &mut Peer<'_>) -> Result<()> {
        let (mut request, pager) = (Request::new(options)?, self.storage.pager());
        let (began, mut backup) = (SystemTime::now(), self.storage.begin_backup()?);
        let tablespaces = backup.tablespaces().to_vec();
        let files = backup.files();
        let files_in = |archive: Oid| {
            let is_linked = |file: &BackupFile| tablespaces.iter().any(|(oid, _)| *oid == file.tablespace);
            files
                .iter()
                .filter(move |file| archive == if is_linked(file) { file.tablespace } else { NO_TABLESPACE })
        };
        let size =
            |oid| request.shows_progress.then(|| files_in(oid).map(|it| it.size_bytes >> 10).sum::<u64>());
        peer.link.send(&opening(&backup, size), None)?;

        let mut stream = Stream::new(peer.link, request.manifest.take(), request.max_bytes_per_second, began);
        for (oid, location) in &tablespaces {
            let link = Path::new(TABLESPACES_DIR).join(oid.to_string());
            stream.begin_archive(&format!("{oid}.tar"), location, link)?;
            files_in(*oid)
                .try_for_each(|file| stream.file(&file.path, file.size_bytes, |to| backup.copy(file, to)))?;
            stream.end_archive()?;
        }

        stream.begin_archive("base.tar", Path::new(""), PathBuf::new())?;
        stream.small_file(LABEL, backup.label(&request.label, &format_time(began)).as_bytes())?;
        stream.small_file(VERSION_FILE, b"18\n")?;
        send_layout(&mut stream, &backup, files_in(NO_TABLESPACE), request.has_map)?;
        send_other_files(&mut stream, pager.data_dir(), Path::new(""))?;
        for file in files_in(NO_TABLESPACE) {
            stream.file(&file.path, file.size_bytes, |to| backup.copy(file, to))?;
        }
        let end = self.end_backup(&backup, request.waits_for_archive)?;
        if request.includes_log {
            send_segments(&mut stream, pager, backup.start(), end)?;
        }
        backup.closing_files().iter().try_for_each(|(name, bytes)| stream.small_file(name, bytes))?;
        stream.end_archive()?;
        stream.finish(pager.system_id(), backup.start()..end)?;

        let mut out = Vec::new();
        write_position(&mut out, end);
        peer.link.send(&out, None)
    }

    /// Returns the backup's end. If there is an archive, the log up to there is sent to it.
    pub fn end_backup(&self, backup: &Backup, waits_for_archive: bool) -> Result<Lsn> {
        let end = backup.end()?;
        if self.settings().archive_mode {
            self.storage.pager().switch_segment()?;
            if waits_for_archive {
                self.wait_for_archive(end)?;
            }
        }
        Ok(end)
    }
}

/// The start, the list of tablespaces with the data directory last, and the beginning of the COPY.
fn opening(backup: &Backup, size_kilobytes: impl Fn(Oid) -> Option<u64>) -> Vec<u8> {
    let (mut out, size) = (Vec::new(), |oid| size_kilobytes(oid).map(|size| size.to_string()));
    write_position(&mut out, backup.start());
    let row =
        |(oid, path): &(Oid, PathBuf)| [Some(oid.to_string()), Some(path.display().to_string()), size(*oid)];
    let rows = backup.tablespaces().iter().map(row).chain([[None, None, size(NO_TABLESPACE)]]);
    write_rows(&mut out, [("spcoid", OID), ("spclocation", TEXT), ("size", INT8)], rows);
    frames::command_complete(&mut out, "SELECT", None);
    frames::copy_out_response(&mut out, stampede_wire::Format::Text, 0);
    out
}

fn write_position(out: &mut Vec<u8>, lsn: Lsn) {
    write_rows(
        out,
        [("recptr", TEXT), ("tli", INT8)],
        [[Some(lsn.to_text()), Some(LOCAL_TIMELINE.to_string())]],
    );
    frames::command_complete(out, "SELECT", None);
}

/// The directories, and the way to the tablespaces.
fn send_layout<'a>(
    stream: &mut Stream<'_>,
    backup: &Backup,
    files: impl Iterator<Item = &'a BackupFile>,
    has_map: bool,
) -> Result<()> {
    let mut directories: Vec<_> = files.filter_map(|file| file.path.parent()).collect();
    directories.extend(["pg_wal", TABLESPACES_DIR].map(Path::new));
    directories.sort_unstable();
    directories.dedup();
    directories.into_iter().try_for_each(|directory| stream.directory(directory))?;
    if has_map {
        return stream.small_file(TABLESPACE_MAP, &backup.tablespace_map());
    }
    let link = |oid: &Oid| Path::new(TABLESPACES_DIR).join(oid.to_string());
    backup.tablespaces().iter().try_for_each(|(oid, location)| stream.link(&link(oid), location))
}

/// Settings, certificates and whatever else is kept in the data directory. Links and sockets are left out.
fn send_other_files(stream: &mut Stream<'_>, root: &Path, directory: &Path) -> Result<()> {
    let failed =
        |path: &Path, cause| Error::io(format_args!("could not read \"{}\"", path.display()), &cause);
    let entries = fs::read_dir(root.join(directory)).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    for entry in entries.map_err(|cause| failed(directory, cause))? {
        let path = directory.join(entry.file_name());
        let name = &*path.to_string_lossy();
        if stampede_pager::is_own_name(name) || LEFTOVERS.contains(&name) || RECOVERY_FILES.contains(&name) {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            stream.directory(&path)?;
            send_other_files(stream, root, &path)?;
        } else if entry.file_type().is_ok_and(|kind| kind.is_file()) {
            match fs::File::open(entry.path()) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                opened => stream.open_file(&path, opened.map_err(|cause| failed(&path, cause))?)?,
            }
        }
    }
    Ok(())
}

/// The last segment is filled with zeros past `end`.
fn send_segments(stream: &mut Stream<'_>, pager: &Pager, start: Lsn, end: Lsn) -> Result<()> {
    let (size_bytes, mut buffer) = (pager.segment_bytes(), LogBuffer::default());
    for first in (start.0 - start.0 % size_bytes..end.0).step_by(size_bytes as usize) {
        let path = Path::new("pg_wal").join(pager.segment_name(LOCAL_TIMELINE, Lsn(first)));
        stream.unlisted_file(&path, size_bytes, |write| {
            let (mut next, last) = (Lsn(first), end.min(Lsn(first + size_bytes)));
            while next < last {
                let bytes = buffer.read(pager, next, last)?;
                next.0 += bytes.len() as u64;
                write(bytes)?;
            }
            write(&vec![0; (first + size_bytes - last.0) as usize])
        })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Command;

    fn request(options: &str) -> Result<Request> {
        let Some(Command::BaseBackup(options)) = Command::parse(&format!("BASE_BACKUP ({options})"))? else {
            panic!("not a backup");
        };
        Request::new(options)
    }

    #[test]
    fn a_manifest_is_sent_only_if_it_is_asked_for() {
        for (wish, is_sent) in [("yes", true), ("force-encode", true), ("no", false), ("OFF", false)] {
            assert_eq!(request(&format!("MANIFEST '{wish}'")).unwrap().manifest.is_some(), is_sent, "{wish}");
        }
    }

    #[test]
    fn values_that_mean_nothing_are_refused() {
        for options in ["MANIFEST 'maybe'", "WAL 'maybe'", "MAX_RATE 0"] {
            assert!(request(options).is_err(), "{options}");
        }
    }
}
