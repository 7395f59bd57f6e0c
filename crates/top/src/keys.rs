//! Reads the few keys that mean something here. `termion`'s own reader panics on some sequences that it does not know.

use std::io::BufRead;

use ratatui::termion::event::Key;

const ESCAPE: u8 = 0x1B;
const CTRL_C: u8 = 0x03;

/// `None` once the terminal has gone. A terminal sends the bytes of one key together.
pub fn read(input: &mut impl BufRead) -> Option<Key> {
    let (key, length) = match *input.fill_buf().ok()? {
        [] => return None,
        [ESCAPE, b'[' | b'O', ref rest @ ..] => {
            let length = rest.iter().position(|byte| *byte >= b'@').map_or(rest.len(), |last| last + 1);
            (named_by(&rest[..length]), 2 + length)
        }
        [CTRL_C, ..] => (Key::Ctrl('c'), 1),
        [byte, ..] => (Key::Char(byte.into()), 1),
    };
    input.consume(length);
    Some(key)
}

fn named_by(sequence: &[u8]) -> Key {
    match sequence {
        b"A" => Key::Up,
        b"B" => Key::Down,
        b"H" | b"1~" | b"7~" => Key::Home,
        b"F" | b"4~" | b"8~" => Key::End,
        b"5~" => Key::PageUp,
        b"6~" => Key::PageDown,
        _ => Key::Null,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_sequence_is_skipped_whole() {
        let mut input = &b"\x1b[A\x1b[999q\x1b[6~q\x03\x1b["[..];
        let keys = Vec::from_iter(std::iter::from_fn(|| read(&mut input)));
        assert_eq!(keys, [Key::Up, Key::Null, Key::PageDown, Key::Char('q'), Key::Ctrl('c'), Key::Null]);
    }
}
