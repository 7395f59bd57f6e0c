//! ALTER TABLE, INDEX, VIEW and SEQUENCE, which share their actions.

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;

use super::*;

impl Parser<'_> {
    pub(super) fn alter_relation(&mut self, kind: ObjectKind) -> Result<Statement> {
        if self.at(ALL) && !matches!(kind, ObjectKind::View | ObjectKind::Sequence) {
            return self.move_all(kind).map(|it| Statement::Administration(Box::new(it)));
        }
        let (if_exists, name) = (self.if_exists(), self.relation()?);
        if kind == ObjectKind::Sequence {
            let options = self.distinct_options(Self::sequence_option)?;
            if !options.is_empty() {
                return Ok(Statement::AlterSequence(Box::new(AlterSequence { name, if_exists, options })));
            }
        }
        let actions = if self.eat(RENAME) {
            vec![self.rename()?]
        } else if self.eat_all(&[SET, SCHEMA]) {
            vec![AlterAction::SetSchema(self.ident()?)]
        } else {
            self.list(Self::alter_action)?
        };
        Ok(Statement::AlterTable(Box::new(AlterTable { kind, name, if_exists, actions })))
    }

    fn rename(&mut self) -> Result<AlterAction> {
        if self.eat(TO) {
            return self.ident().map(AlterAction::Rename);
        }
        let is_constraint = !self.eat(COLUMN) && self.eat(CONSTRAINT);
        let (from, to) = (self.followed_by(Self::ident, TO)?, self.ident()?);
        Ok(if is_constraint {
            AlterAction::RenameConstraint { from, to }
        } else {
            AlterAction::RenameColumn { from, to }
        })
    }

    fn alter_action(&mut self) -> Result<AlterAction> {
        use AlterAction::*;
        Ok(if self.eat(ADD) {
            if self.at_table_constraint() {
                return self.table_constraint().map(AddConstraint);
            }
            self.eat(COLUMN);
            AddColumn { if_not_exists: self.if_not_exists()?, column: Box::new(self.column_definition()?) }
        } else if self.eat_all(&[DROP, CONSTRAINT]) {
            DropConstraint {
                if_exists: self.if_exists(),
                name: self.ident()?,
                behavior: self.drop_behavior(),
            }
        } else if self.eat(DROP) {
            self.eat(COLUMN);
            DropColumn { if_exists: self.if_exists(), name: self.ident()?, behavior: self.drop_behavior() }
        } else if self.eat_all(&[ALTER, CONSTRAINT]) {
            self.alter_constraint()?
        } else if let Some(action) = self.set_firing()? {
            action
        } else if self.eat_words("REPLICA IDENTITY") {
            SetReplicaIdentity(self.replica_identity()?)
        } else if self.eat_words("SET ACCESS METHOD") {
            SetAccessMethod(self.name_or_default()?)
        } else if self.eat(ALTER) {
            self.eat(COLUMN);
            if self.at(IntegerLiteral) {
                return self.key_statistics();
            }
            AlterColumn { name: self.ident()?, change: self.column_change()? }
        } else if self.eat_phrase(&[VALIDATE, CONSTRAINT])? {
            ValidateConstraint(self.ident()?)
        } else if self.eat_phrase(&[OWNER, TO])? {
            SetOwner(self.role()?)
        } else if self.eat_phrase(&[CLUSTER, ON])? {
            ClusterOn(Some(self.ident()?))
        } else if self.eat_all(&[SET, WITHOUT, CLUSTER]) {
            ClusterOn(None)
        } else if self.eat(RESET) {
            ResetOptions(self.storage_options()?)
        } else if !matches!(self.peek_at(1), ACCESS | WITHOUT) && self.eat(SET) {
            match self.eat_choice(&[(LOGGED, Persistence::Permanent), (UNLOGGED, Persistence::Unlogged)]) {
                Some(persistence) => SetPersistence(persistence),
                None if self.eat(TABLESPACE) => SetTablespace(self.ident()?),
                None => SetOptions(self.storage_options()?),
            }
        } else {
            return self.unbuilt("ALTER TABLE ... ", unbuilt::TABLE_ACTIONS);
        })
    }

    fn replica_identity(&mut self) -> Result<ReplicaIdentity> {
        Ok(if self.eat(DEFAULT) {
            ReplicaIdentity::Default
        } else if self.eat(NOTHING) {
            ReplicaIdentity::Nothing
        } else if self.eat(FULL) {
            ReplicaIdentity::Full
        } else {
            self.expect_all(&[USING, INDEX])?;
            ReplicaIdentity::Index(self.ident()?)
        })
    }

    fn key_statistics(&mut self) -> Result<AlterAction> {
        let number = self.signed_int4()?;
        self.expect(SET)?;
        self.expect(STATISTICS)?;
        let target = self.statistics_target()?;
        if !(1..=i16::MAX.into()).contains(&number) {
            let message = format!("column number must be in range from 1 to {}", i16::MAX);
            return Err(Error::new(INVALID_PARAMETER_VALUE, message));
        }
        Ok(AlterAction::SetKeyStatistics { number: number as usize, target })
    }

    fn statistics_target(&mut self) -> Result<i32> {
        if self.eat(DEFAULT) { Ok(-1) } else { self.signed_int4() }
    }

    fn column_change(&mut self) -> Result<ColumnChange> {
        use ColumnChange::*;
        Ok(if self.eat(TYPE) || self.eat_all(&[SET, DATA, TYPE]) {
            SetType {
                type_name: Box::new(self.type_name()?),
                collation: self.clause(&[COLLATE], Self::qualified_name)?,
                using: self.clause(&[USING], Self::expr)?,
            }
        } else if self.eat_all(&[SET, DEFAULT]) {
            SetDefault(self.expr()?)
        } else if self.eat_all(&[DROP, DEFAULT]) {
            DropDefault
        } else if self.eat_all(&[SET, NOT, NULL]) {
            SetNotNull
        } else if self.eat_all(&[DROP, NOT, NULL]) {
            DropNotNull
        } else if self.eat(ADD) {
            let always = self.followed_by(Self::generated_always, AS)?;
            AddIdentity(self.identity(always)?)
        } else if self.eat_all(&[DROP, IDENTITY]) {
            DropIdentity { if_exists: self.if_exists() }
        } else if self.eat_all(&[SET, STATISTICS]) {
            SetStatistics(self.statistics_target()?)
        } else if self.eat_all(&[SET, STORAGE]) {
            SetStorage(self.name_or_default()?)
        } else if self.eat_all(&[SET, COMPRESSION]) {
            SetCompression(self.name_or_default()?)
        } else if self.eat_all(&[SET, EXPRESSION, AS]) {
            SetExpression(self.parenthesized(Self::expr)?)
        } else if self.eat_all(&[DROP, EXPRESSION]) {
            DropExpression { if_exists: self.if_exists() }
        } else if self.peek_at(1) == LeftParen && self.eat(SET) {
            SetOptions(self.storage_options()?)
        } else if self.eat(RESET) {
            ResetOptions(self.storage_options()?)
        } else if matches!(self.peek(), RESTART | SET) {
            self.alter_identity()?
        } else {
            return self.unbuilt("ALTER COLUMN ... ", "OPTIONS");
        })
    }

    fn alter_identity(&mut self) -> Result<ColumnChange> {
        let (mut always, mut options) = (None, Vec::new());
        while self.at(RESTART) || self.eat(SET) {
            match self.sequence_option()? {
                Some(option) => options.push(option),
                None => always = Some(self.generated_always()?),
            }
        }
        Ok(ColumnChange::AlterIdentity { always, options })
    }
}
