//! Draws made-up samples into a buffer.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::termion::event::Key;
use stampede_base::Error;

use crate::blocking::arrange;
use crate::sample::{Job, Pid, Replica, Sample, Session, Summary, Wait};
use crate::view::View;

fn session(pid: Pid, state: &str, blockers: &[Pid], query: &str) -> Session {
    let (state, query) = (state.into(), query.into());
    Session { pid, state, blockers: blockers.into(), query, state_seconds: Some(2.5), ..Session::default() }
}

fn wait(wait_type: &str, began_seconds_ago: f64, ended_seconds_ago: f64) -> Wait {
    Wait { wait_type: wait_type.into(), began_seconds_ago, ended_seconds_ago }
}

/// A server with something in every part of the screen. `text` is wherever a user or the server chooses the words.
fn busy(text: &str) -> View {
    let text = || text.to_owned();
    let sample = Sample {
        summary: Summary {
            clock: "12:00:00".into(),
            is_standby: false,
            undo_size: "8 MB".into(),
            undo_holder: Some(2),
            undo_held_seconds: Some(75.0),
        },
        sessions: vec![
            Session { user: text(), database: text(), ..session(1, "active", &[], &text()) },
            session(2, "idle in transaction", &[], "UPDATE t\n\tSET a = 1"),
            session(3, "active", &[2], "DELETE FROM t"),
            session(4, "idle", &[], "COMMIT"),
        ],
        waits: vec![wait("Lock", 4.0, -0.5), wait("IO", 2.0, 0.5)],
        jobs: vec![Job { pid: 1, phase: text(), done: 1, total: 4 }],
        replicas: vec![Replica {
            name: text(),
            address: "::1".into(),
            state: "streaming".into(),
            lag_seconds: Some(0.25),
            lag_size: "16 kB".into(),
        }],
    };
    View::new(text(), sample)
}

fn draw(view: &mut View, width: u16, height: u16) -> Buffer {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    view.draw(buffer.area, &mut buffer);
    buffer
}

fn lines(buffer: &Buffer) -> Vec<String> {
    let rows = buffer.content.chunks(buffer.area.width.into());
    rows.map(|row| String::from_iter(row.iter().map(|cell| cell.symbol())).trim_end().into()).collect()
}

fn shows(view: &mut View, text: &str) -> bool {
    lines(&draw(view, 130, 24)).iter().any(|line| line.contains(text))
}

fn tree(blockers: &[&[Pid]]) -> Vec<String> {
    let sessions = Vec::from_iter(blockers.iter().zip(1..).map(|(by, pid)| session(pid, "active", by, "")));
    arrange(&sessions).iter().map(|entry| format!("{}{}", entry.branch, entry.session.pid)).collect()
}

#[test]
fn a_busy_server_fills_every_part() {
    let buffer = draw(&mut busy("x"), 58, 17);
    let expected = [
        "x  12:00:00",
        "sessions 4  active 2  blocked 1  undo 8 MB, held by 2 for",
        "Sessions waiting, last 53s ───────────────────────────────",
        "   2                                                    █",
        "                                                        ██",
        "                                                      ████",
        "   0                                                  ████",
        "Progress ─────────────────────────────────────────────────",
        "1      █████░░░░░░░░░░░░░░░  25% x  x",
        "Replicas ─────────────────────────────────────────────────",
        "x  ::1  streaming  16 kB behind  0.2s",
        "Sessions ─────────────────────────────────────────────────",
        "pid state        for  statement",
        "2   idle in xact 2.5s UPDATE t SET a = 1",
        "└ 3 active       2.5s DELETE FROM t",
        "1   active       2.5s x",
        "q quit  ↑↓ PgUp PgDn scroll  i idle sessions  space pause",
    ];
    assert_eq!(lines(&buffer), expected);
    assert_eq!([3, 4, 5, 6].map(|y| buffer[(56, y)].fg), [Color::Blue, Color::Blue, Color::Red, Color::Red]);
}

#[test]
fn waiters_hang_under_their_blockers() {
    assert_eq!(tree(&[&[], &[5], &[2], &[5], &[]]), ["5", "├ 2", "│ └ 3", "└ 4", "1"]);
}

#[test]
fn each_session_shows_once_whatever_blocks_it() {
    assert_eq!(tree(&[&[2], &[1]]), ["1", "└ 2"]);
    assert_eq!(tree(&[&[], &[1], &[1, 2], &[99]]), ["1", "├ 2", "└ 3", "4"]);
}

#[test]
fn a_long_queue_stays_narrow() {
    let sessions = Vec::from_iter((1..20_000).map(|pid| session(pid, "active", &[pid - 1], "")));
    let entries = arrange(&sessions);
    assert_eq!(entries.len(), sessions.len());
    assert!(entries.iter().all(|entry| entry.branch.chars().count() <= 10));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let hostile = "\x1b[2J\x07\u{9b}\r\u{202e}";
    let mut view = busy(hostile);
    view.update(Err(Error::internal(hostile)));
    let screen = lines(&draw(&mut view, 250, 30)).concat();
    assert!(!screen.contains(|character: char| character.is_control() || character == '\u{202e}'));
    assert_eq!(screen.matches(r"\x1B[2J\x07\u009B").count(), 8);
}

#[test]
fn any_window_will_do() {
    let mut view = busy("広い文字");
    for width in [0, 1, 2, 5, 6, 31, 81] {
        (0..20).for_each(|height| drop(draw(&mut view, width, height)));
    }
}

#[test]
fn the_last_sample_outlasts_the_connection() {
    let mut view = busy("x");
    view.update(Err(Error::internal("gone")));
    assert!(shows(&mut view, "reconnecting: gone") && shows(&mut view, "DELETE FROM t"));
    view.update(Ok(Sample::default()));
    assert!(!shows(&mut view, "reconnecting") && !shows(&mut view, "DELETE FROM t"));
}

#[test]
fn keys_show_idle_sessions_pause_and_scroll() {
    let mut view = busy("x");
    assert!(!shows(&mut view, "COMMIT"));
    view.press(Key::Char('i'));
    view.press(Key::Char(' '));
    view.update(Ok(Sample::default()));
    assert!(shows(&mut view, "COMMIT"));
    view.press(Key::End);
    assert!(lines(&draw(&mut view, 40, 6))[2].starts_with("Sessions 3-4 of 4"));
}
