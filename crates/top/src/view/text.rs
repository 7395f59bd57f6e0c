//! Values as they are shown.

use stampede_base::printable::escape_line;

/// One line, with each run of white space as a blank, and other control characters spelled out.
pub fn plain(text: &str) -> String {
    escape_line(&Vec::from_iter(text.split_whitespace()).join(" ")).replace(reorders_text, "\u{FFFD}")
}

/// Unicode's marks of direction, with which one value could rearrange the rest of its line.
fn reorders_text(character: char) -> bool {
    matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// At most six characters, up to 99 days.
pub fn duration(seconds: Option<f64>) -> String {
    let Some(seconds) = seconds else { return String::new() };
    match seconds as u64 {
        // A statement can begin after the sample's own clock was read.
        ..60 => format!("{:.1}s", if seconds > 0.0 { seconds } else { 0.0 }),
        whole @ 60..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        whole @ 3600..86_400 => format!("{}h{:02}m", whole / 3600, whole / 60 % 60),
        whole => format!("{}d{:02}h", whole / 86_400, whole / 3600 % 24),
    }
}
