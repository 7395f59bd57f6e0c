//! `stampede serve`: a thread for each listening socket, and one for each connection.
//!
//! A connection goes through [`login`], then [`connection`] passes its messages to a session, whose answers
//! [`reply`] frames. A round trip costs one read and one write.

mod bell;
mod connection;
mod hba;
mod listen;
mod login;
mod policy;
mod replication;
mod reply;
mod socket;
mod stream;
mod tls;
mod transcode;
mod waking;

use std::path::Path;
use std::str::FromStr;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{env, io, thread};

use stampede_base::os::{Listener, Signal, Signals, exit_at, survive_file_size_limit};
use stampede_base::sqlstate::{INSUFFICIENT_RESOURCES, INVALID_PARAMETER_VALUE};
use stampede_base::stack::THREAD_STACK_BYTES;
use stampede_base::{Error, Result};
use stampede_engine::Engine;
use stampede_wire::scram::{self, Verifier};

use self::login::{Guest, Lobby};
use self::policy::Policy;
use self::socket::Socket;
use crate::{Setting, allocator, directory, log};

const PASSWORD_VARIABLE: &str = "STAMPEDE_PASSWORD";

/// How long a listener rests when the system is out of descriptors or threads.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(100);

/// Serves `dir` until SIGINT or SIGTERM.
pub fn serve(dir: &Path, settings: Vec<Setting>) -> Result<()> {
    let mut signals = watch_signals().map_err(|cause| Error::io("could not handle signals", &cause))?;
    directory::with_engine(dir, settings, |engine| {
        let policy = Arc::new(Policy::load(engine)?);
        let reloaded = policy.clone();
        engine.on_reload(move |engine| {
            log::follow_settings(engine);
            reloaded.reload(engine);
        });
        log::follow_settings(engine);
        let (listeners, _socket_files) = listen::bind_all(
            &setting::<String>(engine, "listen_addresses")?,
            &setting::<String>(engine, "unix_socket_directories")?,
            setting(engine, "port")?,
        )?;
        let secret = ensure_password(engine)?;
        let lobby = Arc::new(Lobby::new(engine.clone(), policy, secret, setting(engine, "max_connections")?));
        for listener in listeners {
            let lobby = lobby.clone();
            let thread = thread::Builder::new().name("listener".into());
            thread
                .spawn(move || accept_forever(&listener, &lobby))
                .map_err(|cause| Error::io("could not start a listener", &cause))?;
        }
        tracing::info!("database system is ready to accept connections");
        signals.by_ref().take_while(|&signal| signal == Signal::HangUp).for_each(|_| engine.reload());
        tracing::info!("shutting down");
        Ok(())
    })?;
    tracing::info!("database system is shut down");
    Ok(())
}

/// SIGQUIT exits from its handler, so it works during recovery and shutdown too. SIGHUP reloads.
fn watch_signals() -> io::Result<Signals> {
    exit_at(Signal::Quit)?;
    survive_file_size_limit()?;
    Signals::watch(&[Signal::Interrupt, Signal::Terminate, Signal::HangUp])
}

fn setting<T: FromStr>(engine: &Engine, name: &str) -> Result<T> {
    let value = engine.setting(name).and_then(|text| text.parse().ok());
    value
        .ok_or_else(|| Error::new(INVALID_PARAMETER_VALUE, format!("invalid value for parameter \"{name}\"")))
}

/// Gives the superuser a password if it has none, and returns its stored verifier.
fn ensure_password(engine: &Arc<Engine>) -> Result<String> {
    let (superuser, stored) = engine.first_role();
    if let Some(verifier) = stored {
        return Ok(verifier);
    }
    if engine.storage().is_in_recovery() {
        // The primary has none, and only it can store one.
        return scram::generate_password();
    }
    let password = match env::var(PASSWORD_VARIABLE) {
        Ok(password) if !password.is_empty() => password,
        Err(env::VarError::NotUnicode(_)) => {
            return Err(Error::new(
                INVALID_PARAMETER_VALUE,
                format!("{PASSWORD_VARIABLE} is not valid UTF-8"),
            ));
        }
        // It is shown before it is stored, so that no crash leaves a password that nobody has seen.
        _ => {
            let password = scram::generate_password()?;
            log::write_line(format!(
                "\nThe password of user \"{superuser}\", shown only this once: {password}\n"
            ));
            password
        }
    };
    let verifier = Verifier::from_password(&password)?.to_string();
    engine.set_password(&superuser, verifier.clone())?;
    Ok(verifier)
}

fn accept_forever(listener: &Listener, lobby: &Arc<Lobby>) {
    loop {
        let socket = listener.accept().map(|(channel, address)| Socket::new(channel, address));
        let started = socket.and_then(|socket| lobby.admit(socket).map_or(Ok(()), start_thread));
        // A client that has gone already is no reason to keep the next one waiting.
        if let Some(cause) = started.err().filter(|cause| cause.kind() != io::ErrorKind::ConnectionAborted) {
            tracing::warn!("could not accept a new connection: {cause}");
            thread::sleep(ACCEPT_BACKOFF);
        }
    }
}

/// The guest is handed over once there is a thread, so that it can be told if there is none.
fn start_thread(guest: Guest) -> io::Result<()> {
    let (hand_over, handed) = mpsc::sync_channel(1);
    let thread = thread::Builder::new().name("session".into()).stack_size(THREAD_STACK_BYTES);
    let host = move || allocator::host_session(|| handed.recv().map_or((), Guest::log_in_and_stay));
    match thread.spawn(host) {
        Ok(_) => hand_over.send(guest).map_err(|_| io::ErrorKind::BrokenPipe.into()),
        Err(cause) => {
            let message = format!("could not start a thread for the connection: {cause}");
            guest.turn_away(Error::new(INSUFFICIENT_RESOURCES, message));
            Err(cause)
        }
    }
}
