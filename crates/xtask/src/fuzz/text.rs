//! Generated SQL that knows how to become simpler.
//!
//! A part of a statement may come with a simpler stand-in of the same type. Both are kept in the one string,
//! between control characters that the generator uses for nothing else.

const OPEN: char = '\u{1}';
const OTHERWISE: char = '\u{2}';
const CLOSE: char = '\u{3}';

/// `part`, which may be replaced by `stand_in`.
pub fn or_else(part: &str, stand_in: &str) -> String {
    format!("{OPEN}{part}{OTHERWISE}{}{CLOSE}", render(stand_in))
}

/// `part`, which may be left out.
pub fn optional(part: &str) -> String {
    or_else(part, "")
}

/// The SQL, with every part in full.
pub fn render(text: &str) -> String {
    let pieces = text.split(CLOSE).map(|piece| piece.split_once(OTHERWISE).map_or(piece, |(kept, _)| kept));
    pieces.collect::<String>().replace(OPEN, "")
}

/// Each text that has one part replaced by its stand-in.
pub fn simplifications(text: &str) -> Vec<String> {
    let (mut starts, mut stand_in_start, mut simpler) = (Vec::new(), 0, Vec::new());
    for (at, mark) in text.char_indices() {
        match mark {
            OPEN => starts.push(at),
            OTHERWISE => stand_in_start = at + 1,
            CLOSE => simpler.extend(
                starts
                    .pop()
                    .map(|start| [&text[..start], &text[stand_in_start..at], &text[at + 1..]].concat()),
            ),
            _ => {}
        }
    }
    simpler
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_simplification_replaces_one_part() {
        let text = format!("SELECT {}", or_else(&format!("a{}", optional(" + b")), "1"));
        assert_eq!(render(&text), "SELECT a + b");
        let simpler: Vec<_> = simplifications(&text).iter().map(|text| render(text)).collect();
        assert_eq!(simpler, ["SELECT a", "SELECT 1"]);
    }
}
