//! The start of a connection: who the client is, and the proof of it.

use fallible_iterator::FallibleIterator;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{
    ChannelBinding, SCRAM_SHA_256, SCRAM_SHA_256_PLUS, ScramSha256,
};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use stampede_base::sqlstate::{CONNECTION_FAILURE, INVALID_PASSWORD};
use stampede_base::{Error, Result};

use crate::connection::{broken, unexpected};
use crate::security::{Binding, Security, SslMode};
use crate::transport::Socket;
use crate::{Connection, Options};

/// Each keyword that is passed on, with its name in the startup message.
const PARAMETERS: [(&str, &str); 5] = [
    ("user", "user"),
    ("dbname", "database"),
    ("replication", "replication"),
    ("application_name", "application_name"),
    ("options", "options"),
];

/// A connection on which the server has said what proof it wants. No secret has been sent yet.
struct Login<'a> {
    connection: Connection,
    request: Message,
    options: &'a Options,
    channel_binding: Option<Vec<u8>>,
}

impl Connection {
    /// The error has the code `INVALID_PASSWORD` only if the server wants a password and `options` give none.
    pub fn open(options: &Options) -> Result<Self> {
        let security = Security::of(options)?;
        let socket = Socket::open(options, security.mode)?;
        // The server's rules may admit the client only with TLS, or only without.
        let other_mode = match (&socket, security.mode) {
            (Socket::Plain(_), SslMode::Allow) => Some(SslMode::Require),
            (Socket::BeforeHandshake(_), SslMode::Prefer) => Some(SslMode::Disable),
            _ => None,
        };
        let login = Login::begin(socket, options, &security).or_else(|first| {
            let Some(mode) = other_mode else { return Err(first) };
            Socket::open(options, mode).and_then(|it| Login::begin(it, options, &security)).map_err(|_| first)
        });
        let mut connection = login?.answer(security.binding)?;
        connection.read_until_ready().map(|_| connection)
    }

    fn prove_password(&mut self, mechanism: &str, mut scram: ScramSha256) -> Result<()> {
        self.send(|out| frontend::sasl_initial_response(mechanism, scram.message(), out))?;
        let Message::AuthenticationSaslContinue(challenge) = self.receive()? else {
            return Err(unexpected());
        };
        scram.update(challenge.data()).map_err(broken)?;
        self.send(|out| frontend::sasl_response(scram.message(), out))?;
        let Message::AuthenticationSaslFinal(signature) = self.receive()? else { return Err(unexpected()) };
        scram.finish(signature.data()).map_err(broken)
    }

    fn send_password(&mut self, password: &str) -> Result<()> {
        self.send(|out| frontend::password_message(password.as_bytes(), out))
    }
}

impl<'a> Login<'a> {
    fn begin(socket: Socket, options: &'a Options, security: &Security) -> Result<Self> {
        let transport = socket.into_transport(options, security)?;
        let mut connection = Connection::over(transport.stream);
        let values = PARAMETERS.map(|(keyword, name)| Some((name, options.get(keyword)?)));
        let parameters = values.iter().flatten().map(|(name, value)| (*name, value.as_str()));
        connection.send(|out| frontend::startup_message(parameters, out))?;
        let channel_binding = transport.channel_binding.filter(|_| security.binding != Binding::Disable);
        Ok(Self { request: connection.receive()?, connection, options, channel_binding })
    }

    fn answer(self, binding: Binding) -> Result<Connection> {
        let Self { mut connection, request, options, channel_binding } = self;
        let is_binding_offered = match &request {
            Message::AuthenticationSasl(body) => {
                body.mechanisms().any(|name| Ok(name == SCRAM_SHA_256_PLUS)).map_err(broken)?
            }
            _ => false,
        };
        if binding == Binding::Require && !(is_binding_offered && channel_binding.is_some()) {
            let message = "channel binding is required, but the server did not offer it over SSL";
            return Err(Error::new(CONNECTION_FAILURE, message));
        }
        let password =
            || options.password().ok_or_else(|| Error::new(INVALID_PASSWORD, "no password supplied"));
        match request {
            Message::AuthenticationOk => return Ok(connection),
            Message::AuthenticationSasl(_) => {
                let (mechanism, binding) = match channel_binding {
                    Some(hash) if is_binding_offered => {
                        (SCRAM_SHA_256_PLUS, ChannelBinding::tls_server_end_point(hash))
                    }
                    // Tells the server that the client could have bound, in case its offer was removed on the way.
                    Some(_) => (SCRAM_SHA_256, ChannelBinding::unrequested()),
                    None => (SCRAM_SHA_256, ChannelBinding::unsupported()),
                };
                connection.prove_password(mechanism, ScramSha256::new(password()?.as_bytes(), binding))?;
            }
            Message::AuthenticationCleartextPassword => connection.send_password(&password()?)?,
            Message::AuthenticationMd5Password(body) => {
                let user = options.get("user").unwrap_or_default();
                connection.send_password(&md5_hash(user.as_bytes(), password()?.as_bytes(), body.salt()))?;
            }
            _ => return Err(unexpected()),
        }
        match connection.receive()? {
            Message::AuthenticationOk => Ok(connection),
            _ => Err(unexpected()),
        }
    }
}
