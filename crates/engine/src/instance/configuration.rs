//! The server's settings: the files in its data directory, and then its command line.
//!
//! A reload takes all of the files' changes or, if any line is faulty, none.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;
use stampede_base::sqlstate::CONFIG_FILE_ERROR;
use stampede_base::{Error, Result};
use stampede_catalog::SettingList;
use stampede_disk::{Disk, Mode};

use crate::settings::{self, Access, Settings, Source, file};

const MAIN_FILE: &str = "postgresql.conf";
const AUTO_FILE: &str = "postgresql.auto.conf";
const AUTO_HEADING: &str = "# ALTER SYSTEM overwrites this file.\n";
const MAX_INCLUDE_DEPTH: usize = 10;

pub(crate) struct Configuration {
    files: Files,
    command_line: SettingList,
    current: Mutex<Arc<Settings>>,
    reloads: AtomicU64,
    /// Held while the files are read or written.
    editing: Mutex<()>,
}

struct Files {
    disk: Arc<dyn Disk>,
    directory: PathBuf,
}

/// A name, its value, and where they were written.
type Entry = (String, String, String);

impl Configuration {
    pub fn load(disk: Arc<dyn Disk>, directory: &Path, command_line: SettingList) -> Result<Self> {
        let files = Files { disk, directory: directory.into() };
        let current = Mutex::new(Arc::new(files.settings(&command_line)?));
        Ok(Self { files, command_line, current, reloads: 0.into(), editing: Mutex::default() })
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.current.lock().clone()
    }

    #[inline]
    pub fn reloads(&self) -> u64 {
        self.reloads.load(Acquire)
    }

    pub fn reload(&self) -> Result<()> {
        let _editing = self.editing.lock();
        let (old, mut new) = (self.settings(), self.files.settings(&self.command_line)?);
        new.set_in_recovery(old.in_hot_standby)?;
        for setting in settings::all() {
            let (name, value) = (setting.name, new.show(setting.name));
            if value == old.show(name) {
                continue;
            } else if setting.access == Access::Start {
                tracing::warn!("parameter \"{name}\" cannot be changed without restarting the server");
                new.adopt(name, &old)?;
                new.awaiting_restart.push(name);
            } else {
                tracing::info!("parameter \"{name}\" changed to \"{}\"", value.unwrap_or_default());
            }
        }
        *self.current.lock() = Arc::new(new);
        self.reloads.fetch_add(1, Release);
        Ok(())
    }

    /// Sessions take this up as they do a reload.
    pub fn set_in_recovery(&self, is_in_recovery: bool) -> Result<()> {
        let _editing = self.editing.lock();
        Arc::make_mut(&mut self.current.lock()).set_in_recovery(is_in_recovery)?;
        self.reloads.fetch_add(1, Release);
        Ok(())
    }

    /// Changes what ALTER SYSTEM has set, durably.
    pub fn alter(&self, edit: impl FnOnce(&mut SettingList)) -> Result<()> {
        let _editing = self.editing.lock();
        let entries = self.files.entries(&self.files.directory.join(AUTO_FILE), 0)?.unwrap_or_default();
        let mut list = entries.into_iter().map(|(name, value, _)| (name, value)).collect();
        edit(&mut list);
        self.files.write(AUTO_FILE, &format!("{AUTO_HEADING}{}", file::print(&list)))
    }

    /// Writes a file into the data directory, unless it is there.
    pub fn provide_file(&self, name: &str, text: &str) -> Result<()> {
        match self.files.read(&self.files.directory.join(name))? {
            Some(_) => Ok(()),
            None => self.files.write(name, text),
        }
    }

    pub fn provide_main_file(&self) -> Result<()> {
        self.provide_file(MAIN_FILE, include_str!("postgresql.conf"))
    }
}

impl Files {
    fn settings(&self, command_line: &SettingList) -> Result<Settings> {
        let mut settings = Settings::new()?;
        let directory = std::path::absolute(&self.directory).unwrap_or_else(|_| self.directory.clone());
        settings.assign("hba_file", &directory.join("pg_hba.conf").to_string_lossy(), Source::Override)?;
        for name in [MAIN_FILE, AUTO_FILE] {
            for (name, value, place) in self.entries(&self.directory.join(name), 0)?.unwrap_or_default() {
                let assigned = settings.assign(&name, &value, Source::File);
                assigned.map_err(|error| faulty(format!("{} in {place}", error.message)))?;
            }
        }
        for (name, value) in command_line {
            settings.assign(&name.replace('-', "_"), value, Source::CommandLine)?;
        }
        settings.assign("data_directory", &directory.to_string_lossy(), Source::Override)?;
        settings.assign("config_file", &directory.join(MAIN_FILE).to_string_lossy(), Source::Override)?;
        Ok(settings)
    }

    /// `None` if there is no such file.
    fn entries(&self, path: &Path, depth: usize) -> Result<Option<Vec<Entry>>> {
        let Some(text) = self.read(path)? else { return Ok(None) };
        let mut entries = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            let place = format!("file \"{}\" line {number}", path.display());
            let parsed =
                file::parse_line(line).map_err(|near| faulty(format!("syntax error in {place}, {near}")))?;
            let Some((name, value)) = parsed else { continue };
            let Some(paths) = self.included(&name, &path.with_file_name("").join(&value))? else {
                entries.push((name, value, place));
                continue;
            };
            if depth == MAX_INCLUDE_DEPTH {
                return Err(faulty(format!("maximum nesting depth exceeded in {place}")));
            }
            for path in paths {
                match self.entries(&path, depth + 1)? {
                    None if name == "include" => {
                        return Err(faulty(format!("could not open \"{value}\" in {place}")));
                    }
                    included => entries.extend(included.unwrap_or_default()),
                }
            }
        }
        Ok(Some(entries))
    }

    /// The files that a line includes, if it is of that kind.
    fn included(&self, directive: &str, path: &Path) -> Result<Option<Vec<PathBuf>>> {
        Ok(Some(match directive {
            "include" | "include_if_exists" => vec![path.into()],
            "include_dir" => {
                let names = self.disk.list(path).map_err(|cause| failed("open", path, &cause))?.into_iter();
                let names = names.filter(|name| name.ends_with(".conf") && !name.starts_with('.'));
                names.map(|name| path.join(name)).collect()
            }
            _ => return Ok(None),
        }))
    }

    fn read(&self, path: &Path) -> Result<Option<String>> {
        let read = || {
            let file = self.disk.open(path, Mode::ReadOnly)?;
            let mut bytes = vec![0; file.size_bytes()? as usize];
            file.read_exact_at(&mut bytes, 0)?;
            String::from_utf8(bytes).map_err(io::Error::other)
        };
        match read() {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            text => text.map(Some).map_err(|cause| failed("read", path, &cause)),
        }
    }

    /// A crash leaves the old text or the new.
    fn write(&self, name: &str, text: &str) -> Result<()> {
        let (path, draft) = (self.directory.join(name), self.directory.join(format!("{name}.new")));
        let write = || {
            let file = self.disk.open(&draft, Mode::Create)?;
            file.set_size(0)?;
            file.write_at(text.as_bytes(), 0)?;
            file.sync()?;
            self.disk.rename(&draft, &path)?;
            self.disk.sync_dir(&self.directory)
        };
        write().map_err(|cause| failed("write", &path, &cause))
    }
}

fn faulty(message: String) -> Error {
    Error::new(CONFIG_FILE_ERROR, message)
}

fn failed(action: &str, path: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("could not {action} \"{}\"", path.display()), cause)
}
