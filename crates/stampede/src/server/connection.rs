//! Passes a client's messages to its session, one at a time.
//!
//! After an error in the extended protocol, every message up to the next Sync is skipped. Output is sent
//! where PostgreSQL sends it: at ReadyForQuery, at Flush, after an error, and when much has gathered.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;

use stampede_base::backend::Courier;
use stampede_base::os::Keepalive;
use stampede_base::{Error, Result, Severity};
use stampede_engine::Session;
use stampede_wire::{Frame, Message, Reader, backend};

use super::bell::Bell;
use super::reply::{Output, Reply};
use super::transcode;
use super::waking::Waking;

/// The copy of a larger statement is not kept while the session is idle.
const MAX_IDLE_TEXT_BYTES: usize = 64 << 10;

pub struct Connection {
    /// Declared first, so that a client that sees its socket close knows that its locks are gone.
    session: Session,
    reader: Reader,
    output: Rc<RefCell<Output>>,
    /// The statement or portal name of the current message. COPY reads on while the statement runs, so it
    /// cannot stay in the reader.
    text: String,
    is_skipping_to_sync: bool,
    waking: Waking,
    /// What the socket was last given.
    keepalive: Keepalive,
    /// Made when the session first listens.
    bell: Option<Bell>,
}

impl Connection {
    pub fn new(session: Session, reader: Reader, output: Output) -> Self {
        Self {
            session,
            reader,
            output: Rc::new(output.into()),
            text: String::new(),
            is_skipping_to_sync: false,
            waking: Waking::default(),
            keepalive: Keepalive::default(),
            bell: None,
        }
    }

    pub fn run(mut self) {
        let _installed = self.session.backend().install();
        let (send, output) = (self.session.notice_sender(), self.output.clone());
        let _courier = Courier::install(Box::new(move || send(&mut Reply::new(&output, None, ""))));
        if let Err(error) = self.converse() {
            self.output.borrow_mut().say_farewell(self.session.ending().unwrap_or(error));
        }
    }

    /// An error from here ends the session.
    fn converse(&mut self) -> Result<()> {
        self.send_ready()?;
        while self.answer_next_message()?.is_continue() {}
        Ok(())
    }

    /// Sends notifications as they come, until the client has something to say.
    #[cold]
    fn relay_notifications(&mut self) -> Result<()> {
        let Self { session, output, bell, .. } = self;
        let failed = |cause| Error::io("could not wait for notifications", &cause);
        let bell = match bell {
            Some(bell) => bell,
            None => bell.insert(Bell::attach(session).map_err(failed)?),
        };
        loop {
            session.deliver_notifications(&mut Reply::new(output, None, ""))?;
            let mut output = output.borrow_mut();
            output.flush()?;
            if output.stream.has_decrypted_bytes()
                || bell.wait_beside(&output.stream.socket.channel).map_err(failed)?
            {
                return Ok(());
            }
        }
    }

    fn answer_next_message(&mut self) -> Result<ControlFlow<()>> {
        if self.session.awaits_notifications() && !self.reader.has_message() {
            self.relay_notifications()?;
        }
        let Self { session, reader, output, text, .. } = self;
        let frame = reader.read(&mut output.borrow_mut().stream)?;
        if self.is_skipping_to_sync && !frame.ends_skipping() {
            return Ok(ControlFlow::Continue(()));
        }
        let is_extended = frame.is_extended();
        text.clear();
        text.shrink_to(MAX_IDLE_TEXT_BYTES);
        output.borrow_mut().encoding = session.encoding();

        let mut converted = Vec::new();
        let message =
            transcode::from_client(frame, session.encoding(), &mut converted).and_then(Frame::parse);
        let outcome = match message {
            Ok(Message::Terminate) => return Ok(ControlFlow::Break(())),
            // What is left of a COPY that failed.
            Ok(Message::CopyData(_) | Message::CopyDone | Message::CopyFail(_)) => {
                return Ok(ControlFlow::Continue(()));
            }
            Ok(Message::Query(sql)) => {
                text.push_str(sql);
                session.query(text, &mut Reply::new(output, Some(reader), text))
            }
            Ok(Message::Parse { name, sql, parameter_types }) => {
                text.push_str(sql);
                let types: Vec<_> = parameter_types.collect();
                let parsed = session.parse(name, sql, &types, &mut Reply::new(output, None, sql));
                parsed.map(|()| backend::parse_complete(&mut output.borrow_mut().pending))
            }
            Ok(Message::Bind(bind)) => {
                let bound = session.bind(bind, &mut Reply::new(output, None, ""));
                bound.map(|()| backend::bind_complete(&mut output.borrow_mut().pending))
            }
            Ok(Message::Describe(target)) => session.describe(target, &mut Reply::new(output, None, "")),
            Ok(Message::Execute { portal, max_rows }) => {
                text.push_str(portal);
                let outcome = session.execute(text, max_rows, &mut Reply::new(output, Some(reader), ""));
                text.clear();
                outcome
            }
            Ok(Message::Close(target)) => {
                session.close(target);
                backend::close_complete(&mut output.borrow_mut().pending);
                Ok(())
            }
            Ok(Message::Sync) => session.sync(),
            Ok(Message::Flush) => output.borrow_mut().flush(),
            Ok(Message::FunctionCall) => self.refuse(Error::unsupported("the function call protocol")),
            Err(error) => self.refuse(error),
        };
        self.conclude(outcome, is_extended).map(ControlFlow::Continue)
    }

    fn refuse(&mut self, error: Error) -> Result<()> {
        self.session.abort();
        Err(error)
    }

    fn conclude(&mut self, outcome: Result<()>, is_extended: bool) -> Result<()> {
        self.is_skipping_to_sync = is_extended && outcome.is_err();
        match outcome {
            Err(error) if error.severity == Severity::Fatal => return Err(error),
            Err(error) => self.output.borrow_mut().report(&error, &self.text),
            Ok(()) => {}
        }
        match is_extended {
            true if self.is_skipping_to_sync => self.output.borrow_mut().flush(),
            true => self.output.borrow_mut().flush_if_full(),
            false => self.send_ready(),
        }
    }

    fn send_ready(&mut self) -> Result<()> {
        self.output.borrow_mut().encoding = self.session.encoding();
        let status = self.session.ready(&mut Reply::new(&self.output, None, ""))?;
        self.waking.suit(self.session.is_server_crowded());
        if std::mem::replace(&mut self.keepalive, self.session.keepalive()) != self.keepalive {
            // As in PostgreSQL, a socket that cannot take them keeps what it has.
            let _ = self.output.borrow().stream.socket.channel.set_keepalive(self.keepalive);
        }
        backend::ready_for_query(&mut self.output.borrow_mut().pending, status);
        self.output.borrow_mut().flush()
    }
}
