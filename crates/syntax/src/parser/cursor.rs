//! Looking at tokens, taking them, and the patterns that the whole grammar is made of.

use super::*;

impl<'a> Parser<'a> {
    pub(super) fn token(&self) -> Token {
        self.tokens[self.position]
    }

    pub(super) fn peek(&self) -> Kind {
        self.token().kind
    }

    pub(super) fn peek_at(&self, ahead: usize) -> Kind {
        self.tokens.get(self.position + ahead).map_or(End, |token| token.kind)
    }

    pub(super) fn peek_two(&self) -> (Kind, Kind) {
        (self.peek(), self.peek_at(1))
    }

    pub(super) fn offset(&self) -> u32 {
        self.token().start
    }

    pub(super) fn text(&self, token: Token) -> &'a str {
        &self.sql[token.start as usize..token.end as usize]
    }

    /// From the first of some tokens to the end of the last.
    pub(super) fn text_of(&self, positions: std::ops::Range<usize>) -> &'a str {
        let tokens = &self.tokens[positions];
        tokens
            .first()
            .zip(tokens.last())
            .map_or("", |(first, last)| self.text(Token { end: last.end, ..*first }))
    }

    pub(super) fn text_since(&self, position: usize) -> &'a str {
        self.text_of(position..self.position)
    }

    /// Whether these words come next. They need not be keywords.
    pub(super) fn at_words(&self, phrase: &str) -> bool {
        let mut texts = self.tokens[self.position..].iter().map(|&token| self.text(token));
        phrase.split(' ').all(|word| texts.next().is_some_and(|text| text.eq_ignore_ascii_case(word)))
    }

    /// Takes all of the words, or none.
    pub(super) fn eat_words(&mut self, phrase: &str) -> bool {
        let found = self.at_words(phrase);
        if found {
            self.skip(phrase.split(' ').count());
        }
        found
    }

    pub(super) fn expect_words(&mut self, phrase: &str) -> Result<()> {
        if self.eat_words(phrase) { Ok(()) } else { self.syntax_error() }
    }

    pub(super) fn eat_words_choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|choice| self.eat_words(choice.0)).map(|choice| choice.1)
    }

    pub(super) fn expect_words_choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        self.eat_words_choice(choices).map_or_else(|| self.syntax_error(), Ok)
    }

    pub(super) fn at(&self, kind: Kind) -> bool {
        self.peek() == kind
    }

    pub(super) fn at_all(&self, kinds: &[Kind]) -> bool {
        kinds.iter().enumerate().all(|(ahead, &kind)| self.peek_at(ahead) == kind)
    }

    pub(super) fn at_statement_end(&self) -> bool {
        matches!(self.peek(), Semicolon | End)
    }

    pub(super) fn advance(&mut self) -> Token {
        let token = self.token();
        self.skip(1);
        token
    }

    pub(super) fn skip(&mut self, count: usize) {
        self.position = (self.position + count).min(self.tokens.len() - 1);
    }

    pub(super) fn eat(&mut self, kind: Kind) -> bool {
        self.eat_all(&[kind])
    }

    /// Takes all of the tokens, or none.
    #[inline]
    pub(super) fn eat_all(&mut self, kinds: &[Kind]) -> bool {
        let found = self.at_all(kinds);
        if found {
            self.skip(kinds.len());
        }
        found
    }

    /// If the first token is there, the others must follow.
    #[inline]
    pub(super) fn eat_phrase(&mut self, kinds: &[Kind]) -> Result<bool> {
        if !self.at(kinds[0]) {
            return Ok(false);
        }
        self.expect_all(kinds).map(|()| true)
    }

    /// Takes one of the tokens, and gives the value beside it.
    pub(super) fn eat_choice<T: Copy>(&mut self, choices: &[(Kind, T)]) -> Option<T> {
        choices.iter().find(|choice| self.eat(choice.0)).map(|choice| choice.1)
    }

    pub(super) fn expect(&mut self, kind: Kind) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { self.syntax_error() }
    }

    pub(super) fn expect_all(&mut self, kinds: &[Kind]) -> Result<()> {
        kinds.iter().try_for_each(|&kind| self.expect(kind))
    }

    pub(super) fn expect_choice<T: Copy>(&mut self, choices: &[(Kind, T)]) -> Result<T> {
        self.eat_choice(choices).map_or_else(|| self.syntax_error(), Ok)
    }

    /// Takes a token whose kind passes a test.
    pub(super) fn expect_any(&mut self, is_wanted: fn(Kind) -> bool) -> Result<Token> {
        if is_wanted(self.peek()) { Ok(self.advance()) } else { self.syntax_error() }
    }

    pub(super) fn syntax_error<T>(&self) -> Result<T> {
        Err(self.error_here("syntax error"))
    }

    #[cold]
    pub(super) fn error_here(&self, problem: &str) -> Error {
        let token = self.token();
        let problem = self.fault.filter(|_| token.kind == Invalid).map_or(problem, |fault| fault.message());
        let message = match token.kind {
            End => format!("{problem} at end of input"),
            _ => format!("{problem} at or near \"{}\"", self.text(token)),
        };
        malformed(message, token.start)
    }

    /// A clause that is there if its keywords are.
    #[inline]
    pub(super) fn clause<T>(
        &mut self,
        keywords: &[Kind],
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.eat_phrase(keywords)? { parse(self).map(Some) } else { Ok(None) }
    }

    /// Keywords and a list, or else no items.
    #[inline]
    pub(super) fn list_clause<T>(
        &mut self,
        keywords: &[Kind],
        item: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        if self.eat_phrase(keywords)? { self.list(item) } else { Ok(Vec::new()) }
    }

    pub(super) fn followed_by<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T>,
        kind: Kind,
    ) -> Result<T> {
        let node = parse(self)?;
        self.expect(kind)?;
        Ok(node)
    }

    pub(super) fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(LeftParen)?;
        self.followed_by(parse, RightParen)
    }

    /// One item or more, with commas between them.
    pub(super) fn list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let first = item(self)?;
        self.list_after(first, item)
    }

    pub(super) fn list_after<T>(&mut self, first: T, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::with_capacity(if self.at(Comma) { 4 } else { 1 });
        items.push(first);
        while self.eat(Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list that may be empty, and the token that closes it.
    pub(super) fn list_until<T>(&mut self, close: Kind, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat(close) { Ok(Vec::new()) } else { self.followed_by(|parser| parser.list(item), close) }
    }

    pub(super) fn parenthesized_list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|parser| parser.list(item))
    }

    pub(super) fn optional_parenthesized_list<T>(
        &mut self,
        item: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        if self.at(LeftParen) { self.parenthesized_list(item) } else { Ok(Vec::new()) }
    }
}
