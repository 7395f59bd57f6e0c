//! The server being watched, and a connection to it that is made again whenever it is lost.

use stampede_base::Result;
use stampede_base::printable::escape_line;
use stampede_base::sqlstate::INVALID_PASSWORD;
use stampede_client::{Connection, Options};

use crate::sample::Sample;
use crate::{Prompt, terminal};

/// No function of another user's may stand in for a built-in one.
const SETUP: &str = "SET search_path = pg_catalog; SET client_encoding = 'UTF8'";

pub struct Server {
    options: Options,
    connection: Option<Connection>,
}

impl Server {
    pub fn connect(mut options: Options, prompt: Prompt) -> Result<Self> {
        options.set("application_name", options.get("application_name").unwrap_or("stampede top".into()));
        if prompt == Prompt::Always {
            ask_password(&mut options)?;
        }
        let connection = match open(&options) {
            Err(error) if error.code == INVALID_PASSWORD && prompt == Prompt::IfNeeded => {
                ask_password(&mut options).and_then(|()| open(&options))
            }
            outcome => outcome,
        };
        Ok(Self { connection: Some(connection?), options })
    }

    pub fn name(&self) -> String {
        let [user, host, port] = ["user", "host", "port"].map(|it| self.options.get(it).unwrap_or_default());
        format!("{user}@{host}:{port}")
    }

    pub fn sample(&mut self) -> Result<Sample> {
        let mut connection = self.connection.take().map_or_else(|| open(&self.options), Ok)?;
        let sample = Sample::read(&mut connection)?;
        self.connection = Some(connection);
        Ok(sample)
    }
}

fn open(options: &Options) -> Result<Connection> {
    let mut connection = Connection::open(options)?;
    connection.query(SETUP).map(|_| connection)
}

fn ask_password(options: &mut Options) -> Result<()> {
    let question = format!("Password for user {}: ", escape_line(&options.get("user").unwrap_or_default()));
    options.set("password", terminal::ask_secret(&question).map_err(terminal::failed)?.unwrap_or_default());
    Ok(())
}
