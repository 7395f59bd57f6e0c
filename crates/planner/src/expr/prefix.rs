//! The text with which everything that matches a pattern starts.

/// `operator` is the name under which the pattern is applied.
pub(super) fn fixed_prefix(operator: &str, pattern: &str) -> Option<String> {
    match operator {
        "~~" => Some(like_prefix(pattern)),
        "~" => regex_prefix(pattern),
        "^@" | "starts_with" => Some(pattern.into()),
        _ => None,
    }
}

fn like_prefix(pattern: &str) -> String {
    let mut chars = pattern.chars();
    let literal = || match chars.next()? {
        '%' | '_' => None,
        '\\' => chars.next(),
        other => Some(other),
    };
    std::iter::from_fn(literal).collect()
}

fn regex_prefix(pattern: &str) -> Option<String> {
    // An alternative may start in any other way.
    let anchored = pattern.strip_prefix('^').filter(|rest| !rest.contains('|'))?;
    // SIMILAR TO and psql put the whole pattern in a group.
    let grouped = anchored.strip_prefix("(?:").or(anchored.strip_prefix('('));
    let inner = grouped.and_then(|rest| rest.strip_suffix(")$")).filter(|rest| !rest.contains(['(', ')']));
    let (mut chars, mut prefix) = (inner.unwrap_or(anchored).chars(), String::new());
    while let Some(next) = chars.next() {
        match next {
            '\\' => match chars.next().filter(char::is_ascii_punctuation) {
                Some(escaped) => prefix.push(escaped),
                None => break,
            },
            '*' | '?' | '{' => {
                prefix.pop();
                break;
            }
            // A quantifier may follow the comment.
            '(' if chars.as_str().starts_with("?#") => {
                prefix.pop();
                break;
            }
            '+' | '.' | '[' | '(' | ')' | '^' | '$' => break,
            literal => prefix.push(literal),
        }
    }
    Some(prefix)
}

/// A string above all those that start with `prefix`.
pub(super) fn successor(prefix: &str) -> Option<String> {
    let (position, next) = prefix
        .char_indices()
        .rev()
        .find_map(|(position, last)| Some((position, (last..=char::MAX).nth(1)?)))?;
    Some(format!("{}{next}", &prefix[..position]))
}
