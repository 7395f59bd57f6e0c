//! Quicker ways to run the steps that loops are made of: expressions in registers, and changes to one element of an array.
//!
//! A shortcut that does not apply has changed nothing, and the step then runs in the general way.

use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::{NoSubqueries, Registers, RowExpr, Scalar, WordExpr};
use stampede_functions::Call;
use stampede_plan::{Expr, ExprOp, Routine};
use stampede_syntax::ast::program::{FragmentId, Target, VariableId};
use stampede_types::{Array, Type};
use stampede_vector::{Batch, Vector};

use crate::fragment::{Bound, Compiled, InPlace, Parameters};
use crate::frame::Frame;
use crate::slot::Slot;
use crate::value::Value;

pub(crate) enum Shortcut {
    Word(WordExpr, Type),
    Row(RowExpr, Box<Registers>, Type),
    Parameter(usize),
    /// The array in a parameter, with one more element.
    Append {
        routine: Routine,
        array: usize,
        element: Scalar,
    },
}

impl Shortcut {
    /// `may_use_registers` if the expression is worth computing each time, and can be without telling the engine.
    pub fn of(expr: &Expr, may_use_registers: bool) -> Result<Option<Self>> {
        if let (ExprOp::Call(routine), [Expr { op: ExprOp::Parameter(array), ty, .. }, element]) =
            (&expr.op, expr.args.as_slice())
            && routine.function.is_array_append()
            && (*ty, element.ty) == (expr.ty, ty.element().without_modifier())
        {
            return Ok(Some(Self::Append {
                routine: *routine,
                array: *array,
                element: Scalar::compile(element, &mut NoSubqueries)?,
            }));
        }
        if let Some(word) = WordExpr::compile(expr) {
            return Ok(Some(Self::Word(word, expr.ty)));
        } else if let ExprOp::Parameter(number) = expr.op {
            return Ok(Some(Self::Parameter(number)));
        }
        let row = RowExpr::compile(expr, &[])?;
        let registers =
            (may_use_registers && !row.needs_no_registers()).then(|| row.registers()).transpose()?;
        Ok(registers.map(|registers| Self::Row(row, Box::new(registers), expr.ty)))
    }
}

impl Frame<'_> {
    /// The fragment's value, if it is a word that is not NULL, and can be computed as one.
    #[inline]
    pub fn word(&self, id: FragmentId) -> Option<(i64, Type)> {
        let Some(Shortcut::Word(expr, ty)) = &self.compiled[id].as_ref()?.shortcut else { return None };
        let variables = self.variables_of(id)?;
        expr.evaluate(&|number| Some(&*variables.value(number)?.data)).map(|word| (word, *ty))
    }

    /// Computes the fragment in registers, if it has that form, and lets `take` have the result.
    #[inline]
    pub fn with_result<T>(
        &mut self,
        id: FragmentId,
        take: impl FnOnce(&mut [Slot], &mut Vector, Type) -> T,
    ) -> Result<Option<T>> {
        let Some(Compiled {
            shortcut: Some(Shortcut::Row(expr, registers, ty)), reads, catalog_version, ..
        }) = &mut self.compiled[id]
        else {
            return Ok(None);
        };
        let variables = InPlace { host: &*self.host, reads, slots: self.slots };
        if *catalog_version != self.catalog_version || !variables.are_all_there() {
            return Ok(None);
        }
        let result = expr.evaluate(registers, &Batch::without_columns(1), &variables)?;
        Ok(Some(take(self.slots, result, *ty)))
    }

    /// The variable whose name is the whole of the fragment, if it is not a word.
    pub fn lone_variable(&self, id: FragmentId) -> Option<VariableId> {
        let Compiled { shortcut: Some(Shortcut::Parameter(number)), reads, .. } =
            self.compiled[id].as_ref()?
        else {
            return None;
        };
        reads[*number].source.field.is_none().then_some(reads[*number].source.variable)
    }

    /// Returns whether it has assigned the fragment's value.
    #[inline]
    pub fn assign_quickly(&mut self, variable: VariableId, id: FragmentId) -> Result<bool> {
        let Some((word, ty)) = self.word(id) else { return self.assign_computed(variable, id) };
        let Slot::Scalar(held) = &mut self.slots[variable] else { return Ok(false) };
        if held.ty == ty {
            held.set_word(word);
            return Ok(true);
        }
        Ok(held.set_if_simple(ty, &word.to_le_bytes()[..ty.layout().width_bytes().unwrap_or_default()]))
    }

    fn assign_computed(&mut self, variable: VariableId, id: FragmentId) -> Result<bool> {
        let unassigned = self.with_result(id, |slots, result, ty| {
            let is_assigned = match (&mut slots[variable], result.get(0)) {
                (Slot::Scalar(held), Some(_)) if held.ty == ty => {
                    held.swap(result);
                    true
                }
                (Slot::Scalar(held), Some(bytes)) => held.set_if_simple(ty, bytes),
                _ => false,
            };
            (!is_assigned).then(|| Value::taken(ty, result))
        })?;
        match unassigned {
            None => self.append_in_place(variable, id),
            Some(value) => value.map_or(Ok(()), |value| self.assign(variable, None, value)).map(|()| true),
        }
    }

    /// Returns whether it has done `a[i] := x`.
    pub fn assign_word_element(
        &mut self,
        variable: VariableId,
        subscripts: &[FragmentId],
        value: FragmentId,
    ) -> bool {
        let (&[subscript], ty) = (subscripts, self.slots[variable].ty()) else { return false };
        match self.word(subscript).zip(self.word(value)) {
            Some(((subscript, Type::INT4), (word, element))) if ty == element.array() => {
                let width_bytes = element.layout().width_bytes().unwrap_or_default();
                self.edit_array(variable, Some(subscript as i32), Some(&word.to_le_bytes()[..width_bytes]))
            }
            _ => false,
        }
    }

    /// `a := a || x` would copy the whole of `a`.
    fn append_in_place(&mut self, variable: VariableId, id: FragmentId) -> Result<bool> {
        let Some(compiled @ Compiled { shortcut: Some(Shortcut::Append { routine, array, element }), .. }) =
            &self.compiled[id]
        else {
            return Ok(false);
        };
        let mut parameters = Parameters::new();
        let is_own = compiled.reads[*array].source == Target { variable, field: None };
        if !(is_own && self.variables_of(id).is_some() && self.gather(&compiled.reads, &mut parameters)?) {
            return Ok(false);
        }
        let element = element.evaluate(&Bound { host: &*self.host, parameters: &parameters })?;
        let (Routine { function, collation }, ty) = (*routine, compiled.reads[*array].ty);
        drop(parameters);
        if !self.edit_array(variable, None, element.get(0)) {
            let (old, types) = (self.read(&Target { variable, field: None })?, [ty, ty.element()]);
            let (args, host) = ([&*old.data, &*element], &*self.host);
            let new =
                function.call(&Call { args: &args, types: &types, result: ty, collation, rows: 1, host })?;
            self.assign(variable, None, Value { ty, data: Arc::new(new) })?;
        }
        Ok(true)
    }

    /// Sets an element of an array variable where it lies. Without a subscript, appends one.
    pub fn edit_array(
        &mut self,
        variable: VariableId,
        subscript: Option<i32>,
        element: Option<&[u8]>,
    ) -> bool {
        let (Slot::Scalar(held), Some(element)) = (&mut self.slots[variable], element) else { return false };
        held.ty.modifier == Type::NO_MODIFIER
            && !held.ty.holds_domain()
            && held.edit(|array| Array::set_in_place(array, subscript, element))
    }
}
