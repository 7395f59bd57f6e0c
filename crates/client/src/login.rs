//! The start of a connection: who the client is, and the proof of it.

use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::Message;
use postgres_protocol::message::frontend;
use stampede_base::sqlstate::INVALID_PASSWORD;
use stampede_base::{Error, Result};

use crate::connection::{broken, unexpected};
use crate::{Connection, Options};

/// Each keyword that is passed on, with its name in the startup message.
const PARAMETERS: [(&str, &str); 5] = [
    ("user", "user"),
    ("dbname", "database"),
    ("replication", "replication"),
    ("application_name", "application_name"),
    ("options", "options"),
];

/// Each keyword that can demand a protection which isn't built, with the values that demand none.
const PROTECTIONS: [(&str, &[&str]); 4] = [
    ("sslmode", &["disable", "allow", "prefer"]),
    ("gssencmode", &["disable", "prefer"]),
    ("channel_binding", &["disable", "prefer"]),
    ("require_auth", &[]),
];

impl Connection {
    pub(crate) fn log_in(&mut self, options: &Options) -> Result<()> {
        for (keyword, harmless) in PROTECTIONS {
            if let Some(value) = options.get(keyword).filter(|value| !harmless.contains(&value.as_str())) {
                return Err(Error::unsupported(format!("connecting with {keyword}={value}")));
            }
        }
        let values = PARAMETERS.map(|(keyword, name)| Some((name, options.get(keyword)?)));
        let parameters = values.iter().flatten().map(|(name, value)| (*name, value.as_str()));
        self.send(|out| frontend::startup_message(parameters, out))?;
        let password =
            || options.password().ok_or_else(|| Error::new(INVALID_PASSWORD, "no password supplied"));
        loop {
            let answer = match self.receive()? {
                Message::AuthenticationOk => return self.read_until_ready().map(drop),
                Message::AuthenticationSasl(_) => {
                    self.prove_password(&password()?)?;
                    continue;
                }
                Message::AuthenticationCleartextPassword => password()?,
                Message::AuthenticationMd5Password(body) => {
                    let user = options.get("user").unwrap_or_default();
                    md5_hash(user.as_bytes(), password()?.as_bytes(), body.salt())
                }
                _ => return Err(unexpected()),
            };
            self.send(|out| frontend::password_message(answer.as_bytes(), out))?;
        }
    }

    fn prove_password(&mut self, password: &str) -> Result<()> {
        let mut scram = ScramSha256::new(password.as_bytes(), ChannelBinding::unsupported());
        self.send(|out| frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), out))?;
        let Message::AuthenticationSaslContinue(challenge) = self.receive()? else {
            return Err(unexpected());
        };
        scram.update(challenge.data()).map_err(broken)?;
        self.send(|out| frontend::sasl_response(scram.message(), out))?;
        let Message::AuthenticationSaslFinal(signature) = self.receive()? else { return Err(unexpected()) };
        scram.finish(signature.data()).map_err(broken)
    }
}
