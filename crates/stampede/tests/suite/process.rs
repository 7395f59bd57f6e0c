//! Runs the real binary in a temporary directory.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::client::{Client, open_socket};

pub const PASSWORD: &str = "correct horse";

/// How long anything may take on a busy machine before it counts as a hang.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Holds the data directory `data`, the server's log and socket, and any files of the test's.
pub struct Site {
    dir: TempDir,
    /// The arguments of `ulimit`.
    limit: Option<String>,
}

pub struct Finished {
    pub code: Option<i32>,
    pub out: String,
    pub errors: String,
}

/// Killed on drop.
pub struct Server {
    process: Child,
    log: PathBuf,
    pub port: u16,
}

impl Site {
    pub fn new() -> Self {
        Self { dir: TempDir::new().unwrap(), limit: None }
    }

    pub fn with_open_files(limit: u32) -> Self {
        Self { limit: Some(format!("-n {limit}")), ..Self::new() }
    }

    pub fn with_memory(size_bytes: u64) -> Self {
        Self { limit: Some(format!("-d {}", size_bytes >> 10)), ..Self::new() }
    }

    pub fn with_file_size(size_bytes: u64) -> Self {
        Self { limit: Some(format!("-f {}", size_bytes / 512)), ..Self::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let binary = env!("CARGO_BIN_EXE_stampede");
        let mut command = Command::new(binary);
        if let Some(limit) = &self.limit {
            command = Command::new("sh");
            command.args(["-c", &format!("ulimit {limit} && exec \"$0\" \"$@\""), binary]);
        }
        command
            .current_dir(&self.dir)
            .args(arguments)
            .env_remove("STAMPEDE_PASSWORD")
            .env_remove("RUST_BACKTRACE")
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        let output = self.command(arguments).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Finished { code: output.status.code(), out, errors }
    }

    pub fn assert_sound(&self) {
        let check = self.run(&["check", "data"]);
        assert_eq!(check.code, Some(0), "{}{}", check.out, check.errors);
    }

    pub fn serve(&self, settings: &[&str]) -> Server {
        self.serve_with(Some(PASSWORD), settings)
    }

    pub fn serve_with(&self, password: Option<&str>, settings: &[&str]) -> Server {
        loop {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let mut command = self.command(&["serve", "data", "--port", &port.to_string()]);
            command.args(
                ["unix_socket_directories=."].iter().chain(settings).flat_map(|setting| ["-c", setting]),
            );
            command.envs(password.map(|password| ("STAMPEDE_PASSWORD", password)));
            let log = self.path("log");
            let process = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
            let mut server = Server { process, log, port };
            let is_ready = |server: &Server| server.log().contains("ready to accept connections");
            wait_until(|| is_ready(&server) || server.process.try_wait().unwrap().is_some());
            if is_ready(&server) {
                return server;
            }
            // Another test may have taken the port since it was found free.
            assert!(server.log().contains("Another server is using this port"), "{}", server.log());
        }
    }
}

impl Server {
    pub fn connect(&self) -> Client {
        Client::log_in(open_socket(self.port).unwrap(), "postgres", PASSWORD).unwrap()
    }

    pub fn accepts_connections(&self) -> bool {
        open_socket(self.port).and_then(|socket| Client::log_in(socket, "postgres", PASSWORD)).is_ok()
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.process)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    pub fn stop(&mut self, signal: Signal) -> ExitStatus {
        signal_and_wait(&mut self.process, signal)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub fn signal_and_wait(process: &mut Child, signal: Signal) -> ExitStatus {
    kill_process(Pid::from_child(process), signal).unwrap();
    wait_until(|| process.try_wait().unwrap().is_some());
    process.wait().unwrap()
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "waited too long");
        thread::sleep(Duration::from_millis(10));
    }
}

pub fn is_full_size() -> bool {
    std::env::var_os("STAMPEDE_FULL_SIZE").is_some()
}

pub fn size(quick: usize, full: usize) -> usize {
    if is_full_size() { full } else { quick }
}
