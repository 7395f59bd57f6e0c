//! Runs other programs, and finds their input files.

use std::io::{self, PipeReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};

/// Starts `command` with a pipe for its input, and one pipe for both of its outputs.
pub fn spawn_piped(mut command: Command) -> Result<(Child, PipeReader)> {
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
    let child = command.spawn().with_context(|| format!("could not run {:?}", command.get_program()))?;
    Ok((child, reader))
}

/// Feeds `input` to `command`, and returns all that it prints. It must succeed.
pub fn transcript(command: Command, input: &[u8]) -> Result<String> {
    let (mut child, mut reader) = spawn_piped(command)?;
    let mut stdin = child.stdin.take().context("the child has no input")?;
    let mut output = Vec::new();
    thread::scope(|scope| {
        // A child that stops reading has failed, and its status says so.
        scope.spawn(move || stdin.write_all(input));
        reader.read_to_end(&mut output)
    })?;
    let (status, output) = (child.wait()?, String::from_utf8_lossy(&output).into_owned());
    ensure!(status.success(), "{}\n({status})", last_lines(&output));
    Ok(output)
}

/// Runs `command` with its output on our standard error, which keeps standard output for results.
pub fn run_visibly(command: &mut Command) -> Result<()> {
    let status = command.stdout(io::stderr()).status();
    let status = status.with_context(|| format!("could not run {:?}", command.get_program()))?;
    ensure!(status.success(), "{command:?} failed ({status})");
    Ok(())
}

pub fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(12)..].join("\n")
}

/// The files in `dir` with `extension`, in order, each with its name less the extension.
pub fn files_in(dir: &Path, extension: &str) -> Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in dir.read_dir().with_context(|| format!("could not list {}", dir.display()))? {
        let path = entry?.path();
        if let Some(stem) = path.file_stem().filter(|_| path.extension().is_some_and(|own| own == extension))
        {
            files.push((stem.to_string_lossy().into_owned(), path));
        }
    }
    files.sort();
    Ok(files)
}
