//! Cuts lines into SQL statements and backslash commands.
//!
//! A command starts a line or follows a statement, outside quotes, and takes the rest of its line.

use stampede_syntax::{Open, StatementEnd, find_statement_end};

#[derive(Debug, PartialEq, Eq)]
pub enum Item {
    Sql(String),
    Command(String),
}

#[derive(Default)]
pub struct Statements {
    text: String,
    /// Where the unfinished statement starts.
    start: usize,
    /// Where the search for its end resumes, so that a statement of many lines is read about once.
    resume: usize,
    /// Whether the text may have gained the end of a statement since the last search.
    is_worth_searching: bool,
    /// A command that came in the middle of a statement.
    command: Option<String>,
}

impl Statements {
    pub fn push_line(&mut self, line: &str) {
        if line.trim_start().starts_with('\\') && !self.is_in_quotes() {
            self.command = Some(line.trim().to_owned());
            return;
        }
        self.text.drain(..self.start);
        self.resume -= self.start;
        self.start = 0;
        // The comments before a statement are dropped, so that an error counts lines from the statement.
        self.is_worth_searching = line.contains(';') || self.text.is_empty();
        self.text.push_str(line);
        self.text.push('\n');
    }

    /// The next whole item. At the end of the input, a last statement needs no semicolon.
    pub fn next_item(&mut self, is_at_end: bool) -> Option<Item> {
        if let Some(command) = self.command.take() {
            return Some(Item::Command(command));
        }
        if !self.is_worth_searching && !is_at_end {
            return None;
        }
        let pending = self.text[self.start..].trim_start();
        if pending.starts_with('\\') {
            let end = self.text.len() - pending.len() + pending.find('\n').unwrap_or(pending.len());
            return Some(Item::Command(self.take_until(end)));
        }
        match find_statement_end(&self.text[self.resume..]) {
            StatementEnd::At(length) => return Some(Item::Sql(self.take_until(self.resume + length))),
            StatementEnd::Blank if self.resume == self.start => drop(self.take_until(self.text.len())),
            _ if is_at_end => return Some(Item::Sql(self.take_until(self.text.len()))),
            // Only the body of a CREATE can hide a semicolon outside quotes and parentheses.
            StatementEnd::Open(Open::Statement)
                if !self.text[self.resume..].to_lowercase().contains("create") =>
            {
                self.resume = self.text.len();
            }
            _ => {}
        }
        self.is_worth_searching = false;
        None
    }

    pub fn is_in_quotes(&self) -> bool {
        !matches!(self.prompt_mark(), '=' | '-' | '(')
    }

    /// psql's sign for what is unfinished.
    pub fn prompt_mark(&self) -> char {
        match find_statement_end(&self.text[self.resume..]) {
            StatementEnd::Blank if self.resume == self.start => '=',
            StatementEnd::Open(Open::Parenthesis) => '(',
            StatementEnd::Open(Open::String) => '\'',
            StatementEnd::Open(Open::QuotedName) => '"',
            StatementEnd::Open(Open::DollarString) => '$',
            StatementEnd::Open(Open::Comment) => '*',
            _ => '-',
        }
    }

    fn take_until(&mut self, end: usize) -> String {
        let item = self.text[self.start..end].trim().to_owned();
        (self.start, self.resume) = (end, end);
        item
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(script: &str) -> Vec<String> {
        let mut statements = Statements::default();
        let mut items = Vec::new();
        for line in script.lines().map(Some).chain([None]) {
            line.inspect(|line| statements.push_line(line));
            items.extend(std::iter::from_fn(|| statements.next_item(line.is_none())));
        }
        items.into_iter().map(|(Item::Sql(text) | Item::Command(text))| text).collect()
    }

    #[test]
    fn statements_end_at_semicolons_outside_quotes() {
        let script = "-- a; comment\nselect ';'\n, 2; select\n'\n\\q'; \\timing on\n\nselect 3";
        assert_eq!(items(script), ["select ';'\n, 2;", "select\n'\n\\q';", "\\timing on", "select 3"]);
    }

    #[test]
    fn a_command_leaves_the_unfinished_statement_alone() {
        assert_eq!(items("select\n\\echo a;b\n1; -- done"), ["\\echo a;b", "select\n1;"]);
    }

    #[test]
    fn a_function_body_is_one_statement() {
        let script = "create function f()\nbegin atomic\nselect 1;\nend;";
        assert_eq!(items(script), [script]);
    }
}
