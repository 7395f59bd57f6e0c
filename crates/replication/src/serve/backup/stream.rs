//! Writes a backup's tars into the COPY that carries them. `pg_basebackup` reads plain ustar, with no long names.

use std::fs;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::wait::WaitEvent;
use stampede_base::{Error, Lsn, Result, backend, os};
use stampede_wire::backend as frames;
use tar::{EntryType, Header};

use super::format_time;
use super::manifest::Manifest;
use crate::Link;

const BLOCK_BYTES: usize = 512;
/// Smaller writes are gathered, and other files are read in pieces of this size.
const SEND_BYTES: usize = 64 << 10;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// Takes a file's bytes, in order.
type Write<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

pub struct Stream<'a> {
    link: &'a mut dyn Link,
    pending: Vec<u8>,
    manifest: Option<Manifest>,
    /// The part of a path from the data directory that the current tar leaves out.
    prefix: PathBuf,
    /// Every entry is dated with the backup's start.
    time: SystemTime,
    max_bytes_per_second: Option<u64>,
    sent_bytes: u64,
    began: Instant,
    reported_at: Instant,
}

impl<'a> Stream<'a> {
    pub fn new(
        link: &'a mut dyn Link,
        manifest: Option<Manifest>,
        max_rate: Option<u64>,
        time: SystemTime,
    ) -> Self {
        Self {
            link,
            pending: Vec::new(),
            manifest,
            prefix: PathBuf::new(),
            time,
            max_bytes_per_second: max_rate.filter(|&rate| rate > 0),
            sent_bytes: 0,
            began: Instant::now(),
            reported_at: Instant::now(),
        }
    }

    pub fn begin_archive(&mut self, name: &str, location: &Path, prefix: PathBuf) -> Result<()> {
        self.prefix = prefix;
        self.push(b'n', &[name.as_bytes(), b"\0", location.as_os_str().as_encoded_bytes(), b"\0"].concat())
    }

    pub fn end_archive(&mut self) -> Result<()> {
        self.write(&[0; 2 * BLOCK_BYTES])?;
        self.report_progress()
    }

    pub fn directory(&mut self, path: &Path) -> Result<()> {
        self.header(&path.join(""), EntryType::Directory, 0, None)
    }

    /// The final slash is what tells `pg_basebackup` that this is not a file.
    pub fn link(&mut self, path: &Path, target: &Path) -> Result<()> {
        let hint = "Use the tar format, which has no such limit.";
        self.header(&path.join(""), EntryType::Symlink, 0, Some(target)).map_err(|error| error.hint(hint))
    }

    pub fn small_file(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.file(Path::new(name), bytes.len() as u64, |write| write(bytes))
    }

    /// A file that shrinks meanwhile is filled with zeros.
    pub fn open_file(&mut self, path: &Path, file: fs::File) -> Result<()> {
        let failed = |cause| Error::io(format_args!("could not read file \"{}\"", path.display()), &cause);
        let size_bytes = file.metadata().map_err(failed)?.len();
        let (mut source, mut buffer) = (file.chain(io::repeat(0)), vec![0; SEND_BYTES]);
        self.file(path, size_bytes, |write| {
            (0..size_bytes).step_by(SEND_BYTES).try_for_each(|offset| {
                let piece = &mut buffer[..(size_bytes - offset).min(SEND_BYTES as u64) as usize];
                source.read_exact(piece).map_err(failed).and_then(|()| write(piece))
            })
        })
    }

    /// `copy` writes exactly `size_bytes`.
    pub fn file(
        &mut self,
        path: &Path,
        size_bytes: u64,
        copy: impl FnOnce(Write<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut checksum = self.manifest.as_ref().map(Manifest::new_checksum);
        self.unlisted_file(path, size_bytes, |write| {
            copy(&mut |bytes| {
                checksum.iter_mut().for_each(|checksum| checksum.update(bytes));
                write(bytes)
            })
        })?;
        if let Some((manifest, checksum)) = self.manifest.as_mut().zip(checksum) {
            manifest.add(path, size_bytes, &format_time(self.time), checksum);
        }
        Ok(())
    }

    /// As [`Stream::file`], for one that the manifest leaves out.
    pub fn unlisted_file(
        &mut self,
        path: &Path,
        size_bytes: u64,
        copy: impl FnOnce(Write<'_>) -> Result<()>,
    ) -> Result<()> {
        self.header(path, EntryType::Regular, size_bytes, None)?;
        copy(&mut |bytes| self.write(bytes))?;
        self.write(
            &[0; BLOCK_BYTES][..(size_bytes.next_multiple_of(BLOCK_BYTES as u64) - size_bytes) as usize],
        )
    }

    /// Sends the manifest, and ends the COPY.
    pub fn finish(mut self, system_id: u64, log: Range<Lsn>) -> Result<()> {
        if let Some(manifest) = self.manifest.take() {
            self.push(b'm', &[])?;
            self.push(b'd', manifest.finish(system_id, log).as_bytes())?;
        }
        frames::copy_done(&mut self.pending);
        self.flush()
    }

    fn header(&mut self, path: &Path, kind: EntryType, size_bytes: u64, target: Option<&Path>) -> Result<()> {
        let mut header = Header::new_ustar();
        let fields = header.as_old_mut();
        let path = path.as_os_str().as_encoded_bytes();
        let name = path.strip_prefix(self.prefix.join("").as_os_str().as_encoded_bytes()).unwrap_or(path);
        let target = target.map_or(&[][..], |target| target.as_os_str().as_encoded_bytes());
        for (field, text) in [(&mut fields.name, name), (&mut fields.linkname, target)] {
            if text.len() >= field.len() {
                let message = format!("name too long for tar format: \"{}\"", String::from_utf8_lossy(text));
                return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, message));
            }
            field[..text.len()].copy_from_slice(text);
        }
        header.set_entry_type(kind);
        header.set_size(size_bytes);
        header.set_mode(if kind == EntryType::Regular { 0o600 } else { 0o700 });
        let (user, group) = os::own_user_and_group();
        header.set_uid(user.into());
        header.set_gid(group.into());
        header.set_mtime(self.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
        header.set_cksum();
        self.write(header.as_bytes())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.sent_bytes += bytes.len() as u64;
        if !bytes.is_empty() {
            self.push(b'd', bytes)?;
        }
        if self.reported_at.elapsed() >= PROGRESS_INTERVAL {
            self.report_progress()?;
        }
        let Some(rate) = self.max_bytes_per_second else { return backend::check_interrupts() };
        let due = self.began + Duration::from_secs_f64(self.sent_bytes as f64 / rate as f64);
        let wait = |it: &backend::Backend| it.wait_until(WaitEvent::BaseBackupThrottle, Some(due), || false);
        backend::with_current(wait).transpose().and_then(|_| backend::check_interrupts())
    }

    fn report_progress(&mut self) -> Result<()> {
        self.reported_at = Instant::now();
        self.push(b'p', &self.sent_bytes.to_be_bytes())?;
        self.flush()
    }

    fn push(&mut self, kind: u8, bytes: &[u8]) -> Result<()> {
        frames::copy_data_with(&mut self.pending, |out| {
            out.push(kind);
            out.extend_from_slice(bytes);
        });
        if self.pending.len() < SEND_BYTES { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        self.link.send(&self.pending, None).map(|()| self.pending.clear())
    }
}
