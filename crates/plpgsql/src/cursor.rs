//! Cursors. A variable holds the name of one, and the cursor itself is the session's.

use stampede_base::sqlstate::{
    DATATYPE_MISMATCH, ERROR_IN_ASSIGNMENT, INVALID_CURSOR_DEFINITION, NULL_VALUE_NOT_ALLOWED,
};
use stampede_base::{Error, Result};
use stampede_syntax::ast::program::{FragmentId, Opening, Source, Target, VariableId};
use stampede_syntax::ast::{FetchDirection, Statement};
use stampede_types::Type;

use crate::NewCursor;
use crate::frame::Frame;
use crate::slot::Slot;
use crate::value::Value;

impl Frame<'_> {
    /// A variable that is NULL is given a name.
    pub fn open_cursor(&mut self, opening: &Opening) -> Result<()> {
        let Opening { cursor, arguments, source, scroll } = opening;
        let (name, variable) =
            (self.held_name(*cursor)?.map(String::from), &self.definition.program.variables[*cursor]);
        if name.is_none() && variable.is_constant {
            return Err(Error::new(
                ERROR_IN_ASSIGNMENT,
                format!("variable \"{}\" is declared CONSTANT", variable.name),
            ));
        }
        arguments.iter().try_for_each(|&(argument, value)| self.assign_expression(argument, None, value))?;
        let (sql, (plan, values)) = match source {
            Source::Written(id) => {
                let fragment = &self.definition.program.fragments[*id];
                (fragment.text.clone(), self.bind_once(fragment, check_query(Some(&fragment.statement))?)?.0)
            }
            Source::Computed { text, using } => {
                let (sql, values) = self.computed(*text, using)?;
                let statements = stampede_syntax::parse(&sql)?.statements;
                let statement = check_query(
                    statements.first().filter(|_| statements.len() == 1).map(|it| &it.statement),
                )?;
                (sql, self.bind_computed(statement, &values)?)
            }
        };
        let name = self.engine.open_cursor(NewCursor { name, scroll: *scroll, sql, plan, values })?;
        self.slots[*cursor] = Slot::Scalar(Value::new(Type::REFCURSOR, Some(name.as_bytes())));
        Ok(())
    }

    /// With no targets, it is MOVE. Returns the number of rows that were passed.
    pub fn fetch(
        &mut self,
        cursor: VariableId,
        mut direction: FetchDirection,
        count: Option<FragmentId>,
        into: &[Target],
    ) -> Result<u64> {
        use FetchDirection::{Absolute, Backward, Forward, Relative};
        if let (Some(count), Forward(rows) | Backward(rows) | Absolute(rows) | Relative(rows)) =
            (count, &mut direction)
        {
            let null = || Error::new(NULL_VALUE_NOT_ALLOWED, "relative or absolute cursor position is null");
            *rows = self.evaluate_as(count, Type::INT4)?.datum().fixed::<i32>().ok_or_else(null)?.into();
        }
        let mut row = None;
        let (columns, count) =
            self.engine.fetch_cursor(self.cursor_name(cursor)?, direction, &mut |batch| row = Some(batch))?;
        if !into.is_empty() {
            self.assign_first(into, &columns, row.as_ref())?;
        }
        Ok(count)
    }

    pub fn cursor_name(&self, cursor: VariableId) -> Result<&str> {
        let name = &self.definition.program.variables[cursor].name;
        self.held_name(cursor)?
            .ok_or_else(|| Error::new(NULL_VALUE_NOT_ALLOWED, format!("cursor variable \"{name}\" is null")))
    }

    fn held_name(&self, cursor: VariableId) -> Result<Option<&str>> {
        match &self.slots[cursor] {
            Slot::Scalar(value) if value.ty == Type::REFCURSOR => {
                Ok(value.bytes().and_then(|name| str::from_utf8(name).ok()))
            }
            _ => {
                let name = &self.definition.program.variables[cursor].name;
                Err(Error::new(
                    DATATYPE_MISMATCH,
                    format!("variable \"{name}\" must be of type cursor or refcursor"),
                ))
            }
        }
    }
}

fn check_query(statement: Option<&Statement>) -> Result<&Statement> {
    match statement {
        Some(query @ Statement::Query(_)) => Ok(query),
        Some(Statement::Refused(error)) => Err(error.clone()),
        Some(_) => Err(Error::unsupported("a cursor over a statement that is not a query")),
        None => Err(Error::new(INVALID_CURSOR_DEFINITION, "cannot open multi-query plan as cursor")),
    }
}
