//! Builds one archive for this platform, laid out to be unpacked over `/usr/local`.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use anyhow::Result;

use crate::process::{run_visibly, transcript};
use crate::tools::{build_stampede, target, workspace};

/// Each shell, and where it looks for completions.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/stampede"),
    ("fish", "share/fish/vendor_completions.d/stampede.fish"),
    ("zsh", "share/zsh/site-functions/_stampede"),
];

/// Each file of the workspace that is shipped, and its place in the archive.
const COPIES: [(&str, &str); 2] = [
    ("crates/xtask/package/stampede.service", "lib/systemd/system/stampede.service"),
    ("LICENSE", "share/doc/stampede/LICENSE"),
];

/// Prints the archive's path.
pub fn run(is_release: bool) -> Result<()> {
    let binary = build_stampede(is_release)?;
    let suffix = if is_release { "" } else { "-debug" };
    let name = format!("stampede-{}-{ARCH}-{OS}{suffix}", env!("CARGO_PKG_VERSION"));
    let path = target().join(format!("{name}.tar"));

    let mut archive = tar::Builder::new(File::create(&path)?);
    let mut add =
        |place, mode, content: &[u8]| append(&mut archive, &Path::new(&name).join(place), mode, content);
    add("bin/stampede", 0o755, &fs::read(&binary)?)?;
    for (shell, place) in COMPLETIONS {
        let mut command = Command::new(&binary);
        command.args(["completions", shell]);
        add(place, 0o644, transcript(command, b"")?.as_bytes())?;
    }
    for (source, place) in COPIES {
        add(place, 0o644, &fs::read(workspace().join(source))?)?;
    }
    archive.finish()?;

    run_visibly(Command::new("gzip").arg("-f").arg(&path))?;
    println!("{}.gz", path.display());
    Ok(())
}

/// Files belong to root, whoever builds. Directories have no entries, so unpacking leaves the system's as they are.
fn append(archive: &mut tar::Builder<File>, path: &Path, mode: u32, content: &[u8]) -> Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(content.len() as u64);
    header.set_mode(mode);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(SystemTime::UNIX_EPOCH.elapsed()?.as_secs());
    Ok(archive.append_data(&mut header, path, content)?)
}
