//! The screen: which parts it has room for, and what the keys do to it.
//!
//! All text from the server passes through [`text::plain`].

mod chart;
mod jobs;
mod sessions;
mod text;

use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::termion::event::Key;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Widget};
use stampede_base::Result;

use self::text::{duration, plain};
use crate::blocking;
use crate::sample::{Sample, Session};

const KEYS: &str = "q quit  ↑↓ PgUp PgDn scroll  i idle sessions  space pause";
const MAX_CHART_ROWS: u16 = 8;
const MIN_CHART_ROWS: u16 = 3;

pub struct View {
    server: String,
    sample: Sample,
    /// Why the sample is out of date.
    trouble: Option<String>,
    is_paused: bool,
    shows_idle: bool,
    /// How many sessions are scrolled off the top.
    scrolled: usize,
    /// How many sessions there was last room for.
    page: usize,
}

impl View {
    pub fn new(server: String, sample: Sample) -> Self {
        Self { server, sample, trouble: None, is_paused: false, shows_idle: false, scrolled: 0, page: 0 }
    }

    /// After a failure the last sample stays, as it may show the cause.
    pub fn update(&mut self, sample: Result<Sample>) {
        self.trouble = sample.as_ref().err().map(|error| format!("reconnecting: {}", error.message));
        if let (Ok(sample), false) = (sample, self.is_paused) {
            self.sample = sample;
        }
    }

    pub fn note_silence(&mut self, silence: Duration) {
        self.trouble = Some(format!("no answer for {}", duration(Some(silence.as_secs_f64()))));
    }

    pub fn press(&mut self, key: Key) {
        match key {
            Key::Char('i') => self.shows_idle ^= true,
            Key::Char(' ') => self.is_paused ^= true,
            Key::Up | Key::Char('k') => self.scrolled = self.scrolled.saturating_sub(1),
            Key::Down | Key::Char('j') => self.scrolled += 1,
            Key::PageUp => self.scrolled = self.scrolled.saturating_sub(self.page),
            Key::PageDown => self.scrolled += self.page,
            Key::Home => self.scrolled = 0,
            Key::End => self.scrolled = self.sample.sessions.len(),
            _ => {}
        }
    }

    /// The sessions get what the other parts leave, and those give way as the window shrinks.
    pub fn draw(&mut self, mut area: Rect, buffer: &mut Buffer) {
        let (sample, share) = (&self.sample, area.height / 4);
        self.title().render(take_rows(&mut area, 1), buffer);
        self.counts().render(take_rows(&mut area, 1), buffer);
        if share >= MIN_CHART_ROWS {
            area.height -= 1;
            KEYS.dim().render(Rect { y: area.bottom(), height: 1, ..area }, buffer);
            chart::draw(&sample.waits, take_rows(&mut area, share.min(MAX_CHART_ROWS) + 1), buffer);
        }
        for (title, lines) in [("Progress", jobs::progress(sample)), ("Replicas", jobs::replicas(sample))] {
            let shown = lines.len().min(share.saturating_sub(1).into());
            if shown > 0 {
                heading(&counted(title, 0, shown, lines.len()), &mut area, buffer);
                lines.iter().take(shown).for_each(|line| line.render(take_rows(&mut area, 1), buffer));
            }
        }

        let mut entries = blocking::arrange(&sample.sessions);
        entries.retain(|entry| self.shows_idle || entry.blocks_others || !entry.session.is_idle());
        // A heading and the columns' names come first.
        self.page = usize::from(area.height.saturating_sub(2)).min(entries.len());
        self.scrolled = self.scrolled.min(entries.len() - self.page);
        heading(&counted("Sessions", self.scrolled, self.page, entries.len()), &mut area, buffer);
        sessions::draw(&entries[self.scrolled..][..self.page], area, buffer);
    }

    fn title(&self) -> Line<'static> {
        let summary = &self.sample.summary;
        let mut line = Line::from(plain(&self.server).bold());
        line.push_span(format!("  {}  ", plain(&summary.clock)));
        line.extend(summary.is_standby.then_some("standby  ".cyan()));
        line.extend(self.is_paused.then_some("paused  ".yellow()));
        line.extend(self.trouble.as_deref().map(|trouble| plain(trouble).red().bold()));
        line
    }

    fn counts(&self) -> Line<'static> {
        let Sample { summary, sessions, .. } = &self.sample;
        let count = |test: fn(&Session) -> bool| sessions.iter().filter(|session| test(session)).count();
        let blocked = count(|session| !session.blockers.is_empty());
        let mut line = Line::from(vec![
            Span::from(format!("sessions {}  active {}  ", sessions.len(), count(Session::is_active))),
            if blocked > 0 { format!("blocked {blocked}").red() } else { "blocked 0".into() },
            Span::from(format!("  undo {}", plain(&summary.undo_size))),
        ]);
        if let Some(pid) = summary.undo_holder {
            line.push_span(format!(", held by {pid}"));
            line.extend(
                summary.undo_held_seconds.map(|held| format!(" for {}", duration(Some(held))).into()),
            );
        }
        line
    }
}

/// Cuts up to `count` rows off the top of `area`.
fn take_rows(area: &mut Rect, count: u16) -> Rect {
    let top = Rect { height: count.min(area.height), ..*area };
    *area = Rect { y: top.bottom(), height: area.height - top.height, ..*area };
    top
}

/// Rules off the top row of `area`, and returns that row.
fn heading(title: &str, area: &mut Rect, buffer: &mut Buffer) -> Rect {
    let row = take_rows(area, 1);
    let rule = Block::new().borders(Borders::TOP).border_style(Color::DarkGray);
    rule.title(format!("{title} ").bold().fg(Color::Reset)).render(row, buffer);
    row
}

/// Says which part of a list is shown, unless all of it is.
fn counted(title: &str, skipped: usize, shown: usize, total: usize) -> String {
    if shown == total {
        title.into()
    } else {
        format!("{title} {}-{} of {total}", skipped + 1, skipped + shown)
    }
}
