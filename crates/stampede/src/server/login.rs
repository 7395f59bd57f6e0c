//! From an accepted socket to a session: TLS, the startup packet, cancel requests and authentication.
//!
//! A client that has not logged in gets a bounded time, small messages and one of a bounded number of
//! threads, and cannot tell which roles exist.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::sqlstate::{
    CONNECTION_FAILURE, INVALID_AUTHORIZATION_SPECIFICATION, INVALID_PARAMETER_VALUE, TOO_MANY_CONNECTIONS,
};
use stampede_base::{Error, Result, os};
use stampede_disk::descriptors;
use stampede_engine::{Engine, Login, Sender, Session};
use stampede_types::scalar::parse_bool;
use stampede_wire::password::{self, Secret};
use stampede_wire::scram::{self, Verifier};
use stampede_wire::{CancelKey, Opening, Reader, Startup, backend, read_startup};

use super::connection::Connection;
use super::hba::{Applicant, Method};
use super::policy::Policy;
use super::replication;
use super::reply::Output;
use super::socket::Socket;
use super::tls::{self, Tls};

/// Room for cancel requests, and for telling clients that the server is full.
const SPARE_GUESTS: usize = 64;

/// The first byte of a TLS handshake. No startup packet is long enough to begin with it.
const HANDSHAKE_RECORD: u8 = 0x16;

/// Where connections are until they have logged in.
pub struct Lobby {
    engine: Arc<Engine>,
    policy: Arc<Policy>,
    /// Makes the salt of a role that doesn't exist stable, and impossible to predict.
    secret: String,
    guests: AtomicUsize,
    max_guests: usize,
}

impl Lobby {
    pub fn new(engine: Arc<Engine>, policy: Arc<Policy>, secret: String, max_connections: usize) -> Self {
        Self {
            engine,
            policy,
            secret,
            guests: AtomicUsize::new(0),
            max_guests: max_connections + SPARE_GUESTS,
        }
    }

    /// Turns the client away if the lobby is full.
    pub fn admit(self: &Arc<Self>, mut socket: Socket) -> Option<Guest> {
        socket.set_time_limit(Some(self.engine.authentication_timeout()));
        let is_full = self.guests.fetch_add(1, Relaxed) >= self.max_guests
            || descriptors::check_spare(&socket.channel).is_err();
        let (place, output) = (Place(self.clone()), Output::new(socket));
        let guest = Guest { place, reader: Reader::default(), output, tls: None };
        if is_full {
            guest.turn_away(Error::new(TOO_MANY_CONNECTIONS, "sorry, too many clients already"));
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

enum Admitted {
    Session(Box<Session>),
    Sender(Box<Sender>),
}

pub struct Guest {
    place: Place,
    reader: Reader,
    output: Output,
    /// What its connection was encrypted with.
    tls: Option<Arc<Tls>>,
}

impl Guest {
    pub fn turn_away(mut self, reason: Error) {
        self.output.say_farewell(reason);
    }

    /// Returns when the client has been refused, has cancelled a statement, or has ended its session.
    pub fn log_in_and_stay(mut self) {
        let admitted = self.converse().map_err(|error| self.output.say_farewell(error));
        let Self { place, mut reader, mut output, .. } = self;
        drop(place);
        output.stream.socket.set_time_limit(None);
        match admitted {
            Ok(Some(Admitted::Session(session))) => {
                reader.allow_large_messages();
                Connection::new(*session, reader, output).run()
            }
            Ok(Some(Admitted::Sender(sender))) => replication::Connection::new(*sender, reader, output).run(),
            Ok(None) | Err(()) => {}
        }
    }

    fn converse(&mut self) -> Result<Option<Admitted>> {
        let mut offer = self.place.0.policy.tls().filter(|_| self.output.stream.socket.address.is_some());
        if offer.is_some() && self.output.stream.socket.peek().map_err(no_tls)? == Some(HANDSHAKE_RECORD) {
            self.encrypt(offer.take())?;
            if self.output.stream.tls().and_then(|tls| tls.alpn_protocol()) != Some(tls::PROTOCOL_NAME) {
                return Err(no_tls(io::Error::other("a direct connection must use ALPN")));
            }
        }
        loop {
            match read_startup(&mut self.reader, &mut self.output.stream, offer.is_some())? {
                Opening::Encryption => self.encrypt(offer.take())?,
                Opening::Session(startup) => return self.start_session(startup).map(Some),
                Opening::Cancel { pid, secret } => {
                    self.place.0.engine.cancel(pid, &secret);
                    return Ok(None);
                }
            }
        }
    }

    fn encrypt(&mut self, offer: Option<Arc<Tls>>) -> Result<()> {
        self.tls = offer;
        self.tls.iter().try_for_each(|tls| self.output.stream.encrypt(&tls.config)).map_err(no_tls)
    }

    fn start_session(&mut self, startup: Startup) -> Result<Admitted> {
        let (lobby, replication) = (self.place.0.clone(), Replication::asked_by(&startup)?);
        let address = self.output.stream.socket.address;
        let method = lobby.policy.rules().method_for(Applicant {
            user: &startup.user,
            database: &startup.database,
            address: address.map(|address| address.ip()),
            is_encrypted: self.tls.is_some(),
            replicates: replication == Replication::Physical,
            is_member_of: &|role| lobby.engine.is_member(&startup.user, role),
        })?;
        self.authenticate(method, &startup.user)?;
        let (key, Output { stream, pending, .. }) = (CancelKey::generate(&startup)?, &mut self.output);
        let login = Login {
            user: startup.user,
            database: startup.database,
            settings: startup.settings,
            cancel_key: Some(key.clone()),
            address,
            encryption: stream.tls().and_then(tls::describe),
            hang_up: Some(stream.socket.hang_up_hook()),
        };
        let (pid, admitted) = match replication {
            Replication::None => {
                lobby.engine.connect(login).map(|it| (it.backend().pid, Admitted::Session(it.into())))
            }
            Replication::Physical => {
                lobby.engine.connect_sender(login).map(|it| (it.backend().pid, Admitted::Sender(it.into())))
            }
            Replication::Logical => Err(Error::unsupported("logical replication")),
        }?;
        backend::backend_key_data(pending, pid, &key);
        Ok(admitted)
    }

    fn authenticate(&mut self, method: Method, user: &str) -> Result<()> {
        let (lobby, reader, Output { stream, pending, .. }) =
            (&self.place.0, &mut self.reader, &mut self.output);
        let mock = || Verifier::mock(user, lobby.secret.as_bytes());
        let secret = lobby.engine.verifier(user).as_deref().and_then(Secret::parse);
        let binding = self.tls.as_ref().and_then(|tls| tls.channel_binding.as_deref());
        match (method, secret.unwrap_or_else(|| Secret::Scram(mock()))) {
            (Method::Trust, _) => backend::authentication_ok(pending),
            (Method::Peer, _) if os::peer_user_name(&stream.socket.channel).as_deref() == Some(user) => {
                backend::authentication_ok(pending)
            }
            (Method::Peer | Method::Reject, _) => {
                let message = format!("Peer authentication failed for user \"{user}\"");
                return Err(Error::new(INVALID_AUTHORIZATION_SPECIFICATION, message));
            }
            (Method::Password, secret) => password::ask_in_the_clear(reader, stream, pending, user, &secret)?,
            (Method::Md5, Secret::Md5(hash)) => {
                password::challenge_with_md5(reader, stream, pending, user, &hash)?
            }
            (_, Secret::Md5(_)) => scram::authenticate(reader, stream, pending, user, &mock(), binding)?,
            (_, Secret::Scram(verifier)) => {
                scram::authenticate(reader, stream, pending, user, &verifier, binding)?
            }
        }
        Ok(())
    }
}

#[derive(PartialEq, Eq)]
enum Replication {
    None,
    Physical,
    Logical,
}

impl Replication {
    fn asked_by(startup: &Startup) -> Result<Self> {
        match startup.replication.as_deref().map(|mode| (mode, parse_bool(mode.as_bytes()))) {
            None | Some((_, Some(false))) => Ok(Self::None),
            Some((_, Some(true))) => Ok(Self::Physical),
            Some(("database", _)) => Ok(Self::Logical),
            Some((mode, _)) => {
                let message = format!("invalid value for parameter \"replication\": \"{mode}\"");
                Err(Error::new(INVALID_PARAMETER_VALUE, message))
            }
        }
    }
}

/// There is no way to tell the client, so this goes to the log.
fn no_tls(cause: io::Error) -> Error {
    let error = Error::new(CONNECTION_FAILURE, format!("could not accept SSL connection: {cause}"));
    tracing::info!("{}", error.message);
    error
}
