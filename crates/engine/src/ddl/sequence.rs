//! CREATE SEQUENCE and ALTER SEQUENCE, and the sequences of serial and identity columns.

use std::sync::Arc;

use stampede_base::sqlstate::{
    FEATURE_NOT_SUPPORTED, INVALID_PARAMETER_VALUE, OBJECT_NOT_IN_PREREQUISITE_STATE, SYNTAX_ERROR,
};
use stampede_base::{Error, Oid, Result};
use stampede_binder::resolve_type;
use stampede_catalog::{Object, Persistence, Sequence, Table};
use stampede_locks::Mode;
use stampede_storage::SequenceState;
use stampede_syntax::ast::{self, ObjectKind, SequenceOption};
use stampede_types::Type;

use super::index::persistence_of;
use super::place::Place;
use super::{Ddl, is_not_a};

impl Ddl<'_> {
    pub(super) fn create_sequence(&self, create: &ast::CreateSequence) -> Result<()> {
        refuse_identity_options(&create.options)?;
        match self.place(&create.name, create.persistence, create.if_not_exists)? {
            Some(place) => self.add_sequence(place, Type::INT8, None, &create.options).map(drop),
            None => Ok(()),
        }
    }

    /// Makes the sequence that the column at `position` draws from.
    pub(super) fn add_column_sequence(
        &self,
        table: &Table,
        position: usize,
        options: &[SequenceOption],
    ) -> Result<Oid> {
        let column = &table.columns[position];
        let given =
            options.iter().find_map(|it| if let SequenceOption::Name(name) = it { Some(name) } else { None });
        let name = match given {
            Some(name) => {
                self.claim_relation_name(table.schema, &name.name, false).map(|_| name.name.clone())?
            }
            None => self.choose_relation_name(table, &[&column.name], "seq"),
        };
        let place = Place {
            schema: table.schema,
            name,
            persistence: chosen_persistence(persistence_of(table), options),
        };
        self.add_sequence(place, column.ty, Some((table, position)), options)
    }

    pub(super) fn alter_sequence(&self, alter: &ast::AlterSequence) -> Result<()> {
        refuse_identity_options(&alter.options)?;
        match self.lock_to_alter(&alter.name, Mode::ShareRowExclusive, alter.if_exists)? {
            Some(Object::Sequence(sequence)) => self.change_sequence(&sequence, &alter.options),
            Some(other) => Err(is_not_a(ObjectKind::Sequence, &other)),
            None => Ok(()),
        }
    }

    /// The counter moves to a new file, so that the change rolls back. The caller has locked out `nextval`.
    pub(super) fn change_sequence(&self, sequence: &Sequence, options: &[SequenceOption]) -> Result<()> {
        let state = self.context.session.engine.storage.sequence_state(sequence.file.id);
        let state = state.unwrap_or(SequenceState { last: sequence.start, is_called: false });
        let file = self
            .catalog
            .replace_file(sequence.file, chosen_persistence(sequence.file.persistence, options))?;
        self.define(Sequence { file, ..sequence.clone() }, Some(state), options)
    }

    /// The table and position of the identity column that draws from `sequence`.
    pub(super) fn identity_column_of(&self, sequence: &Sequence) -> Option<(Arc<Table>, usize)> {
        let (table, position) = sequence.owned_by?;
        let Object::Table(table) = self.catalog.get(table)? else { return None };
        let column = table.columns.get(position).filter(|column| column.identity.is_some())?;
        let draws = stampede_catalog::names_object(column.default.as_ref()?, sequence.oid);
        draws.then_some((table, position))
    }

    fn add_sequence(
        &self,
        place: Place,
        ty: Type,
        column: Option<(&Table, usize)>,
        options: &[SequenceOption],
    ) -> Result<Oid> {
        let oid = self.catalog.new_oid()?;
        let sequence = Sequence {
            oid,
            schema: place.schema,
            name: place.name,
            owner: column.map_or_else(|| self.catalog.role().oid, |(table, _)| table.owner),
            file: self.catalog.new_file(self.catalog.database().tablespace, place.persistence)?,
            ty,
            start: 1,
            increment: 1,
            min: 1,
            max: 1,
            cache: 1,
            cycles: false,
            owned_by: column.map(|(table, position)| (table.oid, position)),
        };
        self.define(sequence, None, options).map(|()| oid)
    }

    /// Applies `options`, and puts the sequence in the catalog. A new sequence has no `state`.
    fn define(
        &self,
        mut sequence: Sequence,
        state: Option<SequenceState>,
        options: &[SequenceOption],
    ) -> Result<()> {
        apply_rule(&mut sequence, options, state.is_none())?;
        let mut state = state.unwrap_or(SequenceState { last: sequence.start, is_called: false });
        for option in options {
            match option {
                SequenceOption::Restart(value) => {
                    state = SequenceState { last: value.unwrap_or(sequence.start), is_called: false }
                }
                SequenceOption::OwnedBy(column) => {
                    sequence.owned_by = self.new_owner(&sequence, column.as_ref())?
                }
                _ => {}
            }
        }
        check_within_bounds("RESTART", state.last, &sequence)?;
        if sequence.cache <= 0 {
            return Err(invalid(format!("CACHE ({}) must be greater than zero", sequence.cache)));
        }
        self.context.session.transaction.set_value(sequence.file.id, state)?;
        self.catalog.put(Object::Sequence(Arc::new(sequence)));
        Ok(())
    }

    fn new_owner(
        &self,
        sequence: &Sequence,
        column: Option<&(ast::QualifiedName, String)>,
    ) -> Result<Option<(Oid, usize)>> {
        if let Some((table, _)) = self.identity_column_of(sequence) {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, "cannot change ownership of identity sequence")
                .detail(format!("Sequence \"{}\" is linked to table \"{}\".", sequence.name, table.name)));
        }
        let Some((table, column)) = column else { return Ok(None) };
        let table = self.lock_table(table, Mode::AccessShare)?;
        if table.owner != sequence.owner {
            let message = "sequence must have same owner as table it is linked to";
            return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message));
        } else if table.schema != sequence.schema {
            let message = "sequence must be in same schema as table it is linked to";
            return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message));
        }
        Ok(Some((table.oid, table.find_column(column)?)))
    }
}

/// The default of a serial or identity column.
pub(super) fn next_value_of(sequence: Oid) -> String {
    format!("nextval({})", stampede_catalog::mention_of(sequence))
}

/// The least and greatest value of a type that a sequence may have.
pub(super) fn limits_of(ty: Type) -> Option<(i64, i64)> {
    match ty {
        Type::INT2 => Some((i16::MIN.into(), i16::MAX.into())),
        Type::INT4 => Some((i32::MIN.into(), i32::MAX.into())),
        Type::INT8 => Some((i64::MIN, i64::MAX)),
        _ => None,
    }
}

/// Sets what decides the sequence's values. A bound that was its type's limit follows the type.
fn apply_rule(sequence: &mut Sequence, options: &[SequenceOption], is_new: bool) -> Result<()> {
    let limits = |ty| {
        limits_of(ty).ok_or_else(|| invalid("sequence type must be smallint, integer, or bigint".into()))
    };
    let (old_lowest, old_highest) = limits(sequence.ty)?;
    // `Some(None)` asks for the default.
    let (mut min, mut max, mut start) = (is_new.then_some(None), is_new.then_some(None), None);
    for option in options {
        match option {
            SequenceOption::As(name) => sequence.ty = resolve_type(name)?,
            SequenceOption::Increment(0) => return Err(invalid("INCREMENT must not be zero".into())),
            SequenceOption::Increment(step) => sequence.increment = *step,
            SequenceOption::MinValue(value) => min = Some(*value),
            SequenceOption::MaxValue(value) => max = Some(*value),
            SequenceOption::Start(value) => start = Some(*value),
            SequenceOption::Cache(values) => sequence.cache = *values,
            SequenceOption::Cycle(cycles) => sequence.cycles = *cycles,
            SequenceOption::Restart(_)
            | SequenceOption::OwnedBy(_)
            | SequenceOption::Name(_)
            | SequenceOption::Logged(_) => {}
        }
    }
    let (lowest, highest) = limits(sequence.ty)?;
    let ascends = sequence.increment > 0;
    sequence.max = match max {
        Some(given) => given.unwrap_or(if ascends { highest } else { -1 }),
        None if sequence.max == old_highest => highest,
        None => sequence.max,
    };
    sequence.min = match min {
        Some(given) => given.unwrap_or(if ascends { 1 } else { lowest }),
        None if sequence.min == old_lowest => lowest,
        None => sequence.min,
    };
    let Sequence { min, max, ty, .. } = *sequence;
    for (name, bound) in [("MAXVALUE", max), ("MINVALUE", min)] {
        if !(lowest..=highest).contains(&bound) {
            return Err(invalid(format!("{name} ({bound}) is out of range for sequence data type {ty}")));
        }
    }
    if min >= max {
        return Err(invalid(format!("MINVALUE ({min}) must be less than MAXVALUE ({max})")));
    }
    sequence.start = start.or(is_new.then_some(if ascends { min } else { max })).unwrap_or(sequence.start);
    check_within_bounds("START", sequence.start, sequence)
}

fn check_within_bounds(name: &str, value: i64, sequence: &Sequence) -> Result<()> {
    let Sequence { min, max, .. } = *sequence;
    if value < min {
        Err(invalid(format!("{name} value ({value}) cannot be less than MINVALUE ({min})")))
    } else if value > max {
        Err(invalid(format!("{name} value ({value}) cannot be greater than MAXVALUE ({max})")))
    } else {
        Ok(())
    }
}

/// What is temporary stays so.
fn chosen_persistence(otherwise: Persistence, options: &[SequenceOption]) -> Persistence {
    let chosen = options.iter().find_map(|option| match option {
        SequenceOption::Logged(true) => Some(Persistence::Permanent),
        SequenceOption::Logged(false) => Some(Persistence::Unlogged),
        _ => None,
    });
    chosen.filter(|_| otherwise != Persistence::Temporary).unwrap_or(otherwise)
}

fn refuse_identity_options(options: &[SequenceOption]) -> Result<()> {
    let misplaced = options.iter().find_map(|option| match option {
        SequenceOption::Name(_) => Some("SEQUENCE NAME"),
        SequenceOption::Logged(true) => Some("LOGGED"),
        SequenceOption::Logged(false) => Some("UNLOGGED"),
        _ => None,
    });
    misplaced.map_or(Ok(()), |name| Err(Error::new(SYNTAX_ERROR, format!("invalid sequence option {name}"))))
}

fn invalid(message: String) -> Error {
    Error::new(INVALID_PARAMETER_VALUE, message)
}
