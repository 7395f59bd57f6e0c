//! The log, on standard error, as text or as JSON. An event is always one line, so that no user's text can forge
//! another.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use parking_lot::RwLock;
use serde_json::{Map, Value};
use stampede_base::printable::{escape_line, escape_text};
use stampede_base::{Error, Severity, backend};
use stampede_engine::Engine;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

static STYLE: RwLock<Style> = RwLock::new(Style { is_json: false, shows: [true; 3] });

#[derive(Clone, Copy)]
struct Style {
    is_json: bool,
    /// Whether each of [`LABELS`] passes.
    shows: [bool; 3],
}

/// From the least severe, in the order that `log_min_messages` has.
const LABELS: [&str; 3] = ["WARNING", "ERROR", "LOG"];

/// Logs events of `level` and graver from now on.
pub fn install(level: Level) {
    // A subscriber that an embedding program has installed stays.
    let _ = tracing::subscriber::set_global_default(Log { level });
}

/// Takes up the server's `log_destination` and `log_min_messages`.
pub(crate) fn follow_settings(engine: &Engine) {
    let hidden = match engine.setting("log_min_messages").as_deref() {
        Some("error") => 1,
        Some("log") => 2,
        Some("fatal" | "panic") => 3,
        _ => 0,
    };
    let is_json =
        engine.setting("log_destination").is_some_and(|list| list.to_lowercase().contains("jsonlog"));
    *STYLE.write() = Style { is_json, shows: [0, 1, 2].map(|rank| rank >= hidden) };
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

#[derive(Default)]
struct Fields(Map<String, Value>);

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.0.insert(field.name().into(), value.into());
    }
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= self.level
    }

    fn event(&self, event: &Event<'_>) {
        let rank = [Level::WARN, Level::ERROR].iter().position(|level| level == event.metadata().level());
        let (style, rank, mut fields) = (*STYLE.read(), rank.unwrap_or(2), Fields::default());
        if !style.shows[rank] {
            return;
        }
        event.record(&mut fields);
        let time = jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M:%S%.3f UTC").to_string();
        let (Fields(mut fields), pid) = (fields, backend::with_current(|backend| backend.pid.0));
        if style.is_json {
            fields
                .extend([("timestamp".into(), time.into()), ("error_severity".into(), LABELS[rank].into())]);
            fields.extend(pid.map(|pid| ("pid".into(), pid.into())));
            return write_line(Value::Object(fields).to_string());
        }
        let mut text =
            fields.remove("message").as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
        for (name, value) in fields {
            let _ = write!(text, " {name}={value}");
        }
        let session = pid.map(|pid| format!(" [{pid}]")).unwrap_or_default();
        write_line(format!("{time}{session} {}:  {}", LABELS[rank], escape_line(&text)));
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
