//! Builds Stampede, and installs its peers the first time that they are needed.

use std::env;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{run_visibly, transcript};

/// Where root installs PostgreSQL when other users cannot reach the workspace, as under `/root`.
const SYSTEM_CACHE: &str = "/var/cache/stampede";

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap_or(Path::new("."))
}

pub fn target() -> PathBuf {
    workspace().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Holds whatever is installed or generated.
pub fn cache() -> PathBuf {
    target().join("tools")
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Returns the binary's path.
pub fn build_stampede(is_release: bool) -> Result<PathBuf> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    // Build scripts watch these, and would run again for the values that `cargo run` gave this program.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo
        .current_dir(workspace())
        .args(["build", "--bin", "stampede"])
        .args(is_release.then_some("--release"));
    run_visibly(&mut cargo)?;
    Ok(target().join(if is_release { "release" } else { "debug" }).join("stampede"))
}

/// Runs `stampede check` on the data of a server that has stopped.
pub fn check_data(binary: &Path, dir: &Path) -> Result<()> {
    let mut check = Command::new(binary);
    check.arg("check").arg(dir);
    transcript(check, b"").map(drop)
}

/// An installation of PostgreSQL 18.
#[derive(Clone)]
pub struct Postgres {
    root: PathBuf,
}

impl Postgres {
    pub fn install() -> Result<Self> {
        let root = match env::var_os("STAMPEDE_PG_DIR") {
            Some(dir) => std::path::absolute(dir)?,
            None => install_from_conda_forge()?,
        };
        let postgres = Self { root };
        let version = postgres.version()?;
        ensure!(version.starts_with("18"), "{} holds PostgreSQL {version}, not 18", postgres.root.display());
        Ok(postgres)
    }

    pub fn program(&self, name: &str) -> PathBuf {
        match name {
            "isolationtester" => self.root.join("lib/pgxs/src/test/isolation").join(name),
            _ => self.root.join("bin").join(name),
        }
    }

    pub fn version(&self) -> Result<String> {
        let mut command = Command::new(self.program("postgres"));
        command.arg("--version");
        Ok(transcript(command, b"")?.split_whitespace().nth(2).unwrap_or_default().to_owned())
    }
}

/// Holds the programs that refuse to run as root.
pub fn open_cache() -> PathBuf {
    let is_closed = |dir: &Path| dir.metadata().is_ok_and(|dir| dir.mode() & 0o001 == 0);
    if is_root() && cache().ancestors().any(is_closed) { SYSTEM_CACHE.into() } else { cache() }
}

fn install_from_conda_forge() -> Result<PathBuf> {
    let root = open_cache().join("postgresql-18");
    if !root.join("bin/postgres").exists() {
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]).arg(&root);
        run_visibly(micromamba.arg("postgresql=18"))
            .context("install micromamba, or set STAMPEDE_PG_DIR to an installation of PostgreSQL 18")?;
    }
    Ok(root)
}

/// Returns a Python that can import DuckDB.
pub fn install_duckdb() -> Result<PathBuf> {
    let environment = cache().join("duckdb");
    let python = environment.join("bin/python");
    if !Command::new(&python).args(["-c", "import duckdb"]).output().is_ok_and(|run| run.status.success()) {
        run_visibly(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        run_visibly(Command::new(&python).args(["-m", "pip", "install", "--quiet", "duckdb>=2,<3"]))?;
    }
    Ok(python)
}

/// The user and group that PostgreSQL runs as when we are root, which it refuses to be.
pub fn unprivileged_user() -> Result<Option<(u32, u32)>> {
    let id = |flag: &str| -> Result<u32> {
        let mut command = Command::new("id");
        command.args([flag, "postgres"]);
        Ok(transcript(command, b"")?.trim().parse()?)
    };
    if !is_root() {
        return Ok(None);
    }
    if id("-u").is_err() {
        run_visibly(Command::new("useradd").args(["--system", "--user-group", "postgres"]))?;
    }
    Ok(Some((id("-u")?, id("-g")?)))
}

/// The project's own specs for `isolationtester`, and what PostgreSQL prints for them.
pub fn isolation_tests() -> PathBuf {
    workspace().join("crates/stampede/tests/isolation")
}
