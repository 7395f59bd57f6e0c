//! From an accepted socket to a session: the startup packet, cancel requests and the password.
//!
//! A client that has not logged in gets a bounded time, small messages and one of a bounded number of
//! threads, and cannot tell which roles exist.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use stampede_base::sqlstate::TOO_MANY_CONNECTIONS;
use stampede_base::{Error, Result};
use stampede_engine::{Engine, Login, Session};
use stampede_wire::scram::{self, Verifier};
use stampede_wire::{CancelKey, Opening, Reader, Startup, backend, read_startup};

use super::connection::Connection;
use super::reply::Output;
use super::socket::Socket;

/// Room for cancel requests, and for telling clients that the server is full.
const SPARE_GUESTS: usize = 64;

/// Where connections are until they have logged in.
pub struct Lobby {
    engine: Arc<Engine>,
    /// Makes the salt of a role that doesn't exist stable, and impossible to predict.
    secret: String,
    guests: AtomicUsize,
    max_guests: usize,
    time_limit: Duration,
}

impl Lobby {
    pub fn new(engine: Arc<Engine>, secret: String, max_connections: usize, time_limit: Duration) -> Self {
        Self {
            engine,
            secret,
            guests: AtomicUsize::new(0),
            max_guests: max_connections + SPARE_GUESTS,
            time_limit,
        }
    }

    /// Turns the client away if the lobby is full.
    pub fn admit(self: &Arc<Self>, mut socket: Socket) -> Option<Guest> {
        socket.set_time_limit(Some(self.time_limit));
        let is_full = self.guests.fetch_add(1, Relaxed) >= self.max_guests;
        let mut guest =
            Guest { place: Place(self.clone()), reader: Reader::default(), output: Output::new(socket) };
        if is_full {
            guest.output.say_farewell(Error::new(TOO_MANY_CONNECTIONS, "sorry, too many clients already"));
            return None;
        }
        Some(guest)
    }
}

/// A guest's share of the lobby, given back on drop.
struct Place(Arc<Lobby>);

impl Drop for Place {
    fn drop(&mut self) {
        self.0.guests.fetch_sub(1, Relaxed);
    }
}

pub struct Guest {
    place: Place,
    reader: Reader,
    output: Output,
}

impl Guest {
    /// `None` if the client was refused, or only came to cancel a statement.
    pub fn log_in(mut self) -> Option<Connection> {
        let started =
            read_startup(&mut self.reader, &mut self.output.socket).and_then(|opening| match opening {
                Opening::Session(startup) => self.start_session(startup).map(Some),
                Opening::Cancel { pid, secret } => {
                    self.place.0.engine.cancel(pid, &secret);
                    Ok(None)
                }
            });
        let session = started.map_err(|error| self.output.say_farewell(error)).ok()??;
        self.reader.allow_large_messages();
        self.output.socket.set_time_limit(None);
        Some(Connection::new(session, self.reader, self.output))
    }

    fn start_session(&mut self, startup: Startup) -> Result<Session> {
        let Lobby { engine, secret, .. } = &*self.place.0;
        let Output { socket, pending, .. } = &mut self.output;
        let verifier = engine.verifier(&startup.user).as_deref().and_then(Verifier::parse);
        let verifier = verifier.unwrap_or_else(|| Verifier::mock(&startup.user, secret.as_bytes()));
        scram::authenticate(&mut self.reader, socket, pending, &startup.user, &verifier)?;
        if startup.replication.as_deref().is_some_and(|mode| !matches!(mode, "false" | "off" | "no" | "0")) {
            return Err(Error::unsupported("a replication connection"));
        }
        let key = CancelKey::generate(&startup)?;
        let session = engine.connect(Login {
            user: startup.user,
            database: startup.database,
            settings: startup.settings,
            cancel_key: Some(key.clone()),
            address: socket.address,
            hang_up: Some(socket.hang_up_hook()),
        })?;
        backend::backend_key_data(pending, session.backend().pid, &key);
        Ok(session)
    }
}
