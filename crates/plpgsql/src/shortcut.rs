//! Quicker ways to run the steps that loops are made of: arithmetic on words, and changes to one element of an array.
//!
//! A shortcut that does not apply has changed nothing, and the step then runs in the general way.

use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::{NoSubqueries, Scalar, WordExpr};
use stampede_functions::{Call, cast_on_words, is_word};
use stampede_plan::{Expr, ExprOp, Routine};
use stampede_syntax::ast::program::{FragmentId, Target, VariableId};
use stampede_types::{Array, Type};

use crate::fragment::{Bound, Compiled, Parameters};
use crate::frame::Frame;
use crate::slot::Slot;
use crate::value::Value;

pub(crate) enum Shortcut {
    Word(WordExpr, Type),
    Parameter(usize),
    /// The array in a parameter, with one more element.
    Append {
        routine: Routine,
        array: usize,
        element: Scalar,
    },
}

impl Shortcut {
    pub fn of(expr: &Expr) -> Result<Option<Self>> {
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
        let lone = if let ExprOp::Parameter(number) = expr.op { Some(Self::Parameter(number)) } else { None };
        Ok(WordExpr::compile(expr).map(|word| Self::Word(word, expr.ty)).or(lone))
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
        let Some((word, ty)) = self.word(id) else { return self.append_in_place(variable, id) };
        let Slot::Scalar(held) = &mut self.slots[variable] else { return Ok(false) };
        let word = if held.ty == ty { Some(word) } else { converted(word, ty, held.ty) };
        Ok(word.map(|word| held.set_word(word)).is_some())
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

fn converted(word: i64, from: Type, to: Type) -> Option<i64> {
    is_word(to).then(|| cast_on_words(from, to))??(word, 0)
}
