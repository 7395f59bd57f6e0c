//! CREATE, ALTER and DROP TRIGGER, and the ALTER TABLE actions that enable them.

use super::*;

const TIMINGS: [(&str, TriggerTiming); 3] = [
    ("BEFORE", TriggerTiming::Before),
    ("AFTER", TriggerTiming::After),
    ("INSTEAD OF", TriggerTiming::InsteadOf),
];

const EVENTS: [(Kind, TriggerEvent); 4] = [
    (INSERT, TriggerEvent::Insert),
    (DELETE, TriggerEvent::Delete),
    (UPDATE, TriggerEvent::Update),
    (TRUNCATE, TriggerEvent::Truncate),
];

const FIRINGS: [(&str, Firing); 4] = [
    ("ENABLE TRIGGER", Firing::Enable),
    ("ENABLE REPLICA TRIGGER", Firing::EnableReplica),
    ("ENABLE ALWAYS TRIGGER", Firing::EnableAlways),
    ("DISABLE TRIGGER", Firing::Disable),
];

impl Parser<'_> {
    pub(super) fn create_trigger(&mut self, or_replace: bool) -> Result<Statement> {
        let is_constraint = self.eat(CONSTRAINT);
        self.advance();
        if is_constraint && or_replace {
            let message = "CREATE OR REPLACE CONSTRAINT TRIGGER is not supported";
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
        }
        let name = self.ident()?;
        let timings = if is_constraint { &TIMINGS[1..2] } else { &TIMINGS };
        let timing = self.expect_words_choice(timings)?;
        let (events, columns) = self.followed_by(Self::trigger_events, ON)?;
        let table = self.qualified_name()?;
        let constraint = is_constraint.then(|| self.trigger_constraint()).transpose()?;
        let transitions = if is_constraint { Vec::new() } else { self.transitions()? };
        let for_each_row = self.eat_words("FOR EACH ROW") || self.eat_words("FOR ROW");
        if is_constraint && !for_each_row {
            return self.syntax_error();
        } else if !for_each_row && !self.eat_words("FOR EACH STATEMENT") {
            self.eat_words("FOR STATEMENT");
        }
        let condition = self.clause(&[WHEN], |parser| parser.parenthesized(Self::expr))?;
        self.expect(EXECUTE)?;
        if !self.eat_words("PROCEDURE") {
            self.expect_words("FUNCTION")?;
        }
        let function = self.followed_by(Self::declared_name, LeftParen)?;
        let arguments = self.list_until(RightParen, Self::trigger_argument)?;
        let definition = TriggerDefinition {
            or_replace,
            timing,
            events,
            columns,
            constraint,
            transitions,
            for_each_row,
            condition,
            function,
            arguments,
        };
        let action = TriggerAction::Create(Box::new(definition));
        Ok(Statement::Trigger(Box::new(TriggerStatement { name, table, action })))
    }

    pub(super) fn alter_trigger(&mut self) -> Result<Statement> {
        let (name, table) = (self.followed_by(Self::ident, ON)?, self.qualified_name()?);
        if !self.eat_phrase(&[RENAME, TO])? {
            return self.unbuilt("ALTER TRIGGER ... ", "DEPENDS ON EXTENSION, NO DEPENDS ON EXTENSION");
        }
        let action = TriggerAction::Rename(self.ident()?);
        Ok(Statement::Trigger(Box::new(TriggerStatement { name, table, action })))
    }

    /// Nothing depends on a trigger, so CASCADE means nothing.
    pub(super) fn drop_trigger(&mut self) -> Result<Statement> {
        let action = TriggerAction::Drop { if_exists: self.if_exists() };
        let (name, table) = (self.followed_by(Self::ident, ON)?, self.qualified_name()?);
        self.drop_behavior();
        Ok(Statement::Trigger(Box::new(TriggerStatement { name, table, action })))
    }

    /// ENABLE TRIGGER and its kin, if one comes next.
    pub(super) fn set_firing(&mut self) -> Result<Option<AlterAction>> {
        let Some(firing) = self.eat_words_choice(&FIRINGS) else { return Ok(None) };
        let triggers = match firing {
            Firing::Enable | Firing::Disable if self.eat(ALL) => TriggerChoice::All,
            Firing::Enable | Firing::Disable if self.eat(USER) => TriggerChoice::User,
            _ => TriggerChoice::Named(self.ident()?),
        };
        Ok(Some(AlterAction::SetFiring { triggers, firing }))
    }

    /// Also gives the columns of UPDATE OF.
    fn trigger_events(&mut self) -> Result<(Vec<TriggerEvent>, Vec<Ident>)> {
        let (mut events, mut columns) = (Vec::new(), Vec::new());
        while events.is_empty() || self.eat(OR) {
            let event = self.expect_choice(&EVENTS)?;
            if events.contains(&event) {
                return Err(self.error_here("duplicate trigger events specified"));
            } else if event == TriggerEvent::Update {
                columns = self.list_clause(&[OF], Self::ident)?;
            }
            events.push(event);
        }
        Ok((events, columns))
    }

    fn trigger_constraint(&mut self) -> Result<TriggerConstraint> {
        let from = self.clause(&[FROM], Self::qualified_name)?;
        let attributes = self.constraint_attributes(false)?;
        attributes.check_valid_and_enforced("TRIGGER").or_else(|error| self.refuse(error))?;
        let (deferrable, initially_deferred) = attributes.deferral().unwrap_or_default();
        Ok(TriggerConstraint { from, deferrable, initially_deferred })
    }

    fn transitions(&mut self) -> Result<Vec<Transition>> {
        let (mut transitions, is_present) = (Vec::new(), self.eat_words("REFERENCING"));
        while is_present && (transitions.is_empty() || matches!(self.peek(), OLD | NEW)) {
            let is_new = self.expect_choice(&[(NEW, true), (OLD, false)])?;
            let is_table = self.expect_choice(&[(TABLE, true), (ROW, false)])?;
            self.eat(AS);
            transitions.push(Transition { is_new, is_table, name: self.ident()? });
        }
        Ok(transitions)
    }

    fn trigger_argument(&mut self) -> Result<String> {
        if self.at_signed_number() {
            self.signed_number().map(|number| number.to_string())
        } else if self.peek().is_label() {
            self.label()
        } else {
            self.string()
        }
    }
}
