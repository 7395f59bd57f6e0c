//! The log, on standard error. An event is always one line, so that no user's text can forge another.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use stampede_base::{Error, Severity, backend};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

use crate::printable::{escape_line, escape_text};

/// Logs events of `level` and graver from now on.
pub fn install(level: Level) {
    // A subscriber that an embedding program has installed stays.
    let _ = tracing::subscriber::set_global_default(Log { level });
}

/// Reports the error that ends the process.
pub fn fatal(error: &Error) {
    let text = error.clone().severity(Severity::Fatal).to_string();
    write_line(format!("stampede: {}", escape_text(&text)));
}

/// A log that cannot be written has nowhere to say so, and must not stop the server.
pub(crate) fn write_line(mut line: String) {
    line.push('\n');
    let _ = io::stderr().write_all(line.as_bytes());
}

struct Log {
    level: Level,
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= self.level
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(text, " {value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        let time = jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M:%S%.3f UTC");
        let session = backend::with_current(|backend| format!(" [{}]", backend.pid.0)).unwrap_or_default();
        let label = match *event.metadata().level() {
            Level::ERROR => "ERROR",
            Level::WARN => "WARNING",
            _ => "LOG",
        };
        write_line(format!("{time}{session} {label}: {}", escape_line(&text)));
    }

    // Spans are never enabled.
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
