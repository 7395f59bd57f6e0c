//! Cuts a psql script into statements where psql would, less their comments.

/// Backslash commands are statements too, and `COPY … FROM STDIN` keeps its data.
pub fn split(script: &str) -> Vec<String> {
    let (mut statements, mut statement, mut depth) = (Vec::new(), String::new(), 0_u32);
    let mut rest = script;
    while !rest.is_empty() {
        let token;
        (token, rest) = rest.split_at(token_length(rest, &statement));
        if token.starts_with("--") || token.starts_with("/*") {
            statement.push(' ');
            continue;
        }
        statement.push_str(token);
        match token {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        let is_command = token.starts_with('\\') && token != "\\;";
        if is_command || token == ";" && depth == 0 && !is_in_atomic_body(&statement) {
            if reads_stdin(&statement) {
                let data;
                (data, rest) = rest.split_at(data_length(rest));
                statement.extend([data.strip_suffix("\n\\.").unwrap_or(data), "\n\\."]);
            }
            statements.push(std::mem::take(&mut statement).trim().to_owned());
        }
    }
    statements
}

fn token_length(text: &str, before: &str) -> usize {
    let through =
        |start: usize, end: &str| text[start..].find(end).map_or(text.len(), |at| start + at + end.len());
    let line_length = || text.find('\n').unwrap_or(text.len());
    match text.as_bytes() {
        [b'\\', b';', ..] => 2,
        [b'-', b'-', ..] | [b'\\', ..] => line_length(),
        [b'/', b'*', ..] => through(2, "*/"),
        [b'\'', ..] if before.trim_end_matches(['e', 'E']).len() + 1 == before.len() => escaped_length(text),
        [b'\'' | b'"', ..] => through(1, &text[..1]),
        [b'$', ..] => {
            let tag = &text[..through(1, "$")];
            let is_quote = tag.len() > 1 && tag.chars().all(|c| c.is_alphabetic() || "$_".contains(c));
            if is_quote { through(tag.len(), tag) } else { 1 }
        }
        _ => text.chars().next().map_or(0, char::len_utf8),
    }
}

/// The length of a string in which a backslash escapes.
fn escaped_length(text: &str) -> usize {
    let mut at = 1;
    loop {
        match text.as_bytes().get(at..) {
            Some([b'\\', ..] | [b'\'', b'\'', ..]) => at += 2,
            Some([b'\'', ..]) => return at + 1,
            Some([_, ..]) => at += 1,
            _ => return text.len(),
        }
    }
}

fn is_in_atomic_body(statement: &str) -> bool {
    let statement = statement.to_lowercase();
    statement.contains("begin atomic") && !statement.ends_with("end;")
}

fn reads_stdin(statement: &str) -> bool {
    let statement = statement.trim_start().to_lowercase();
    statement.trim_start_matches('\\').starts_with("copy ") && statement.contains("from stdin")
}

/// A COPY that is meant to fail has no data, so another statement or a comment comes before any `\.`.
fn data_length(text: &str) -> usize {
    let Some(end) = text.find("\n\\.\n") else { return 0 };
    let is_sql =
        |line: &str| ["copy ", "--", "select "].iter().any(|word| line.to_lowercase().starts_with(word));
    if text[..end].lines().any(is_sql) { 0 } else { end + "\n\\.".len() }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn semicolons_in_quotes_and_comments_end_nothing() {
        let script = "select ';', E'\\';', $a$;$$;$a$, $1; -- ;\n\\set a 1\nselect 1\\; select (;) \\gset\n";
        let statements =
            ["select ';', E'\\';', $a$;$$;$a$, $1;", "\\set a 1", "select 1\\; select (;) \\gset"];
        assert_eq!(split(script), statements);
    }

    #[test]
    fn a_copy_keeps_its_own_data_only() {
        let script = "copy a from stdin;\ncopy b from stdin;\n1;\n\\.\nend;";
        assert_eq!(split(script), ["copy a from stdin;\n\\.", "copy b from stdin;\n1;\n\\.", "end;"]);
    }
}
