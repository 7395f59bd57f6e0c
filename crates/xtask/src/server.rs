//! A server of either kind on loopback, with its data in a temporary directory. Both go on drop.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::leftovers::Process;
use crate::process::{last_lines, transcript};
use crate::tools::{self, Postgres};

const HOST: &str = "127.0.0.1";
const START_TIME_LIMIT: Duration = Duration::from_secs(60);

/// The form in which scripts' output is compared.
const TRANSCRIPT_FLAGS: [&str; 7] = ["-X", "-q", "-A", "-v", "VERBOSITY=sqlstate", "-f", "-"];

pub struct Server {
    process: Process,
    site: Site,
}

/// Where a server runs, and how to reach it.
pub struct Site {
    clients: Postgres,
    dir: TempDir,
    pub port: u16,
    password: String,
}

impl Site {
    pub fn new(clients: &Postgres) -> Result<Self> {
        let mut random = [0; 16];
        File::open("/dev/urandom")?.read_exact(&mut random)?;
        Ok(Self {
            clients: clients.clone(),
            dir: TempDir::with_prefix("stampede-")?,
            port: TcpListener::bind((HOST, 0))?.local_addr()?.port(),
            password: format!("{:x}", u128::from_le_bytes(random)),
        })
    }

    /// For a server that is made from this one's backup, and so has its password.
    pub fn sibling(&self) -> Result<Self> {
        Ok(Self { password: self.password.clone(), ..Self::new(&self.clients)? })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }
}

impl Server {
    /// Each of `settings` is `name=value`.
    pub fn stampede(binary: &Path, clients: &Postgres, settings: &[&str]) -> Result<Self> {
        Self::stampede_at(binary, Site::new(clients)?, settings)
    }

    pub fn stampede_at(binary: &Path, site: Site, settings: &[&str]) -> Result<Self> {
        let mut command = Command::new(binary);
        command.arg("serve").arg(site.path("data")).env("STAMPEDE_PASSWORD", &site.password);
        Self::start(command, site, settings)
    }

    pub fn postgres(postgres: &Postgres, settings: &[&str]) -> Result<Self> {
        let site = Site::new(postgres)?;
        let user = tools::unprivileged_user()?;
        std::os::unix::fs::chown(&site.dir, user.map(|(user, _)| user), None)?;
        let program = |name: &str| {
            let mut command = Command::new(postgres.program(name));
            command.current_dir(&site.dir).arg("-D").arg(site.path("data")).env("TZ", "UTC");
            if let Some((user, group)) = user {
                command.uid(user).gid(group);
            }
            command
        };
        fs::write(site.path("password"), &site.password)?;
        let mut initdb = program("initdb");
        initdb.args(["-U", "postgres", "-E", "UTF8", "--locale=C.UTF-8", "--locale-provider=builtin"]);
        initdb.args(["--auth=scram-sha-256", "--pwfile=password", "--no-sync"]);
        transcript(initdb, b"")?;
        Self::start(program("postgres"), site, settings)
    }

    /// A PostgreSQL that is only asked for its answers.
    pub fn peer(postgres: &Postgres) -> Result<Self> {
        Self::postgres(postgres, &["fsync=off", "jit=off"])
    }

    fn start(mut command: Command, site: Site, settings: &[&str]) -> Result<Self> {
        let (port, host) = (format!("port={}", site.port), format!("listen_addresses={HOST}"));
        for setting in [&port, &host, "unix_socket_directories="].iter().chain(settings) {
            command.args(["-c", setting]);
        }
        let process = Process::spawn(command.stderr(File::create(site.path("log"))?))?;
        let mut server = Self { process, site };
        let started = Instant::now();
        while !server.log().contains("ready to accept connections") {
            let is_starting = server.process.0.try_wait()?.is_none() && started.elapsed() < START_TIME_LIMIT;
            ensure!(is_starting, "the server did not start:\n{}", last_lines(&server.log()));
            thread::sleep(Duration::from_millis(20));
        }
        Ok(server)
    }

    pub fn pid(&self) -> u32 {
        self.process.0.id()
    }

    pub fn port(&self) -> u16 {
        self.site.port
    }

    pub fn password(&self) -> &str {
        &self.site.password
    }

    pub fn data_dir(&self) -> PathBuf {
        self.site.path("data")
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.site.path("log")).unwrap_or_default()).into_owned()
    }

    /// One of PostgreSQL's client programs, or else any program, aimed at this server whatever our own environment says.
    pub fn client(&self, program: impl AsRef<OsStr>, database: &str, time_limit: Duration) -> Command {
        let own = self.site.clients.program(&program.as_ref().to_string_lossy());
        let mut command = Command::new("timeout");
        command.args(["--foreground", &time_limit.as_secs().to_string()]).arg(if own.exists() {
            own.as_os_str()
        } else {
            program.as_ref()
        });
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("PG")) {
            command.env_remove(name);
        }
        command.envs([
            ("PGHOST", HOST),
            ("PGPORT", &self.site.port.to_string()),
            ("PGUSER", "postgres"),
            ("PGPASSWORD", &self.site.password),
            ("PGDATABASE", database),
            ("PGCLIENTENCODING", "UTF8"),
            ("PGTZ", "UTC"),
        ]);
        command
    }

    pub fn create_database(&self, name: &str) -> Result<()> {
        let mut create = self.client("psql", "postgres", START_TIME_LIMIT);
        create.args(["-X", "-c", &format!("CREATE DATABASE \"{name}\"")]);
        transcript(create, b"").map(drop)
    }

    /// A client connected to a database that nothing has used.
    pub fn client_in_new_database(&self, program: &str, name: &str, time_limit: Duration) -> Result<Command> {
        self.create_database(name)?;
        Ok(self.client(program, name, time_limit))
    }

    /// What psql prints for `script` in a new database, with errors as their SQLSTATEs.
    pub fn run_script(
        &self,
        name: &str,
        script: &[u8],
        flags: &[&str],
        time_limit: Duration,
    ) -> Result<String> {
        let mut psql = self.client_in_new_database("psql", name, time_limit)?;
        psql.args(TRANSCRIPT_FLAGS).args(flags);
        transcript(psql, script)
    }

    /// What `isolationtester` prints for a spec, in a new database.
    pub fn run_spec(&self, name: &str, spec: &[u8], limit: Duration) -> Result<String> {
        let mut tester = self.client_in_new_database("isolationtester", name, limit)?;
        tester.arg(format!("dbname={name}"));
        transcript(tester, spec)
    }

    /// Stops the server cleanly, and runs `inspect` on its data directory.
    pub fn stop<T>(mut self, inspect: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        if self.process.0.try_wait()?.is_none() {
            kill_process(Pid::from_child(&self.process.0), Signal::INT)?;
        }
        let status = self.process.0.wait()?;
        ensure!(status.success(), "{}\n({status})", last_lines(&self.log()));
        inspect(&self.data_dir())
    }

    pub fn site(&self) -> &Site {
        &self.site
    }

    /// Ends the server as a crash would, and leaves its directory.
    pub fn kill(mut self) -> Result<Site> {
        self.process.0.kill()?;
        Ok(self.process.0.wait().map(|_| self.site)?)
    }
}

/// Takes `psql:<stdin>:12: ` off the front of errors and notices.
pub fn without_places(transcript: &str) -> String {
    let lines = transcript.split_inclusive('\n');
    lines
        .map(|line| {
            line.strip_prefix("psql:<stdin>:")
                .and_then(|rest| rest.split_once(": "))
                .map_or(line, |(_, report)| report)
        })
        .collect()
}
