//! Window functions and their windows.

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_plan::{Expr, Frame, FrameBound, FrameExclusion, FrameUnit, Operator, Window, WindowCall};
use stampede_syntax::ast;
use stampede_types::{Kind, SortOrder, Type};

use super::Stack;
use super::calls::Marks;
use crate::binder::{Binder, id_of};
use crate::clause::Clause;
use crate::expr::Applied;

/// The calls over one window.
pub(crate) struct WindowGroup {
    partition: Vec<(Expr, SortOrder)>,
    order: Vec<(Expr, SortOrder)>,
    frame: Frame,
    pub calls: Vec<WindowCall>,
}

impl WindowGroup {
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let keys = self.partition.iter_mut().chain(&mut self.order).map(|(key, _)| key);
        keys.chain(self.calls.iter_mut().flat_map(|call| call.args.iter_mut().chain(&mut call.filter)))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Expr> {
        self.partition.iter().chain(&self.order).map(|(key, _)| key)
    }

    /// Whether rows that are sorted for `other` are sorted for this window too.
    fn is_sorted_by(&self, other: &Self) -> bool {
        let mut theirs = other.partition.iter().chain(&other.order);
        self.partition.iter().chain(&self.order).all(|key| theirs.next() == Some(key))
    }
}

impl Binder<'_> {
    pub fn window_call(
        &mut self,
        call: &ast::Call,
        over: &ast::Over,
        applied: Applied,
        before: Marks,
    ) -> Result<Expr> {
        let clause = self.level().clause;
        if call.distinct {
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                "DISTINCT is not implemented for window functions",
            ));
        } else if !call.order_by.is_empty() {
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                "aggregate ORDER BY is not implemented for window functions",
            ));
        } else if call.filter.is_some() && !applied.routine.function.is_aggregate() {
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                "FILTER is not implemented for non-aggregate window functions",
            ));
        } else if self.level().calls.marks.windows > before.windows {
            return Err(Error::new(WINDOWING_ERROR, "window function calls cannot be nested"));
        } else if !clause.allows_windows() {
            return Err(Error::new(
                WINDOWING_ERROR,
                format!("window functions are not allowed in {}", clause.name()),
            ));
        }
        self.refuse_sets_since(before, "window")?;
        let filter = self.call_filter(call)?;
        let window = match over {
            ast::Over::Named(name) => self.named_window(name)?,
            ast::Over::Window(window) => self.extend_base(window)?,
        };
        let window = self.window(&window)?;
        let output = self.computed_column(applied.result, &applied.args)?;

        let calls = &mut self.level().calls;
        calls.marks.windows += 1;
        let is_same = |known: &WindowGroup| {
            (&known.partition, &known.order, &known.frame)
                == (&window.partition, &window.order, &window.frame)
        };
        let position = calls.windows.iter().position(is_same).unwrap_or(calls.windows.len());
        if position == calls.windows.len() {
            calls.windows.push(window);
        }
        let (known, Applied { routine, args, .. }) = (&mut calls.windows[position].calls, applied);
        if let Some(twin) =
            known.iter().find(|it| (it.routine, &it.args, &it.filter) == (routine, &args, &filter))
            && !args.iter().chain(&filter).any(Expr::is_volatile)
        {
            return Ok(Expr::column(twin.output, output.ty));
        }
        known.push(WindowCall { output: id_of(&output), routine, args, filter });
        Ok(output)
    }

    /// Reads a WINDOW clause. Each window is bound, to find its errors, though it may never be used.
    pub fn name_windows(&mut self, windows: &[(ast::Ident, ast::Window)]) -> Result<()> {
        for (name, window) in windows {
            if self.named_window(name).is_ok() {
                return Err(Error::new(
                    WINDOWING_ERROR,
                    format!("window \"{}\" is already defined", name.name),
                )
                .at(window.offset));
            }
            let window = self.extend_base(window)?;
            self.window(&window)?;
            self.level().calls.named_windows.push((name.clone(), window));
        }
        Ok(())
    }

    /// Adds a node for each window, and a sort where the one before has not done the work.
    pub(super) fn place_windows(&mut self, stack: &mut Stack, mut groups: Vec<WindowGroup>) -> Result<()> {
        while let Some(longest) = (0..groups.len()).max_by_key(|&position| groups[position].keys().count()) {
            let first = groups.remove(longest);
            let followers: Vec<_> = groups.extract_if(.., |group| group.is_sorted_by(&first)).collect();
            let keys = stack.sort_keys(self, &[first.partition.as_slice(), &first.order].concat())?;
            stack.sort(keys);
            for WindowGroup { partition, order, frame, calls } in std::iter::once(first).chain(followers) {
                let (partition, order) = (stack.sort_keys(self, &partition)?, stack.sort_keys(self, &order)?);
                stack.push(Operator::Window(Window { partition, order, frame, calls }));
            }
        }
        Ok(())
    }

    fn named_window(&mut self, name: &ast::Ident) -> Result<ast::Window> {
        let found = self.level().calls.named_windows.iter().find(|(known, _)| known.name == name.name);
        let missing = || {
            Error::new(UNDEFINED_OBJECT, format!("window \"{}\" does not exist", name.name)).at(name.offset)
        };
        found.map(|(_, window)| window.clone()).ok_or_else(missing)
    }

    fn extend_base(&mut self, window: &ast::Window) -> Result<ast::Window> {
        let Some(name) = &window.base else { return Ok(window.clone()) };
        let (base, name) = (self.named_window(name)?, &name.name);
        let message = if !window.partition_by.is_empty() {
            format!("cannot override PARTITION BY clause of window \"{name}\"")
        } else if !window.order_by.is_empty() && !base.order_by.is_empty() {
            format!("cannot override ORDER BY clause of window \"{name}\"")
        } else if base.frame.is_some() {
            format!("cannot copy window \"{name}\" because it has a frame clause")
        } else {
            let order_by = [base.order_by, window.order_by.clone()].concat();
            return Ok(ast::Window { order_by, frame: window.frame.clone(), offset: window.offset, ..base });
        };
        Err(Error::new(WINDOWING_ERROR, message).at(window.offset))
    }

    fn window(&mut self, window: &ast::Window) -> Result<WindowGroup> {
        let key = |binder: &mut Self, expr| {
            binder.expr_in(Clause::WindowDefinition, expr).and_then(|term| binder.resolved(term))
        };
        let (mut partition, mut order) = (Vec::new(), Vec::new());
        for item in &window.order_by {
            let key = key(self, &item.expr)?;
            order.push(self.ordered(key, item)?);
        }
        for expr in &window.partition_by {
            let key = key(self, expr)?;
            super::group::check_equality(key.ty)?;
            partition.push((key, SortOrder::default()));
        }
        let frame = match &window.frame {
            Some(frame) => self.frame(frame, &order).map_err(|error| error.at(window.offset))?,
            None => Frame {
                unit: FrameUnit::Range,
                start: FrameBound::Unbounded,
                end: FrameBound::CurrentRow,
                exclusion: FrameExclusion::NoOthers,
            },
        };
        Ok(WindowGroup { partition, order, frame, calls: Vec::new() })
    }

    fn frame(&mut self, frame: &ast::Frame, order: &[(Expr, SortOrder)]) -> Result<Frame> {
        let ast::Frame { unit, exclusion, .. } = *frame;
        if unit == FrameUnit::Groups && order.is_empty() {
            return Err(Error::new(WINDOWING_ERROR, "GROUPS mode requires an ORDER BY clause"));
        }
        let mut bound = |bound: &ast::FrameBound| match bound {
            ast::FrameBound::UnboundedPreceding | ast::FrameBound::UnboundedFollowing => {
                Ok(FrameBound::Unbounded)
            }
            ast::FrameBound::CurrentRow => Ok(FrameBound::CurrentRow),
            ast::FrameBound::Preceding(offset) => {
                self.frame_offset(unit, offset, order).map(FrameBound::Preceding)
            }
            ast::FrameBound::Following(offset) => {
                self.frame_offset(unit, offset, order).map(FrameBound::Following)
            }
        };

        Ok(Frame { unit, start: bound(&frame.start)?, end: bound(&frame.end)?, exclusion })
    }

    fn frame_offset(
        &mut self,
        unit: FrameUnit,
        offset: &ast::Expr,
        order: &[(Expr, SortOrder)],
    ) -> Result<Expr> {
        let key = match (unit, order) {
            (FrameUnit::Rows, _) => return self.row_count(Clause::WindowFrame, "ROWS", offset),
            (FrameUnit::Groups, _) => return self.row_count(Clause::WindowFrame, "GROUPS", offset),
            (FrameUnit::Range, [(key, _)]) => key.ty.without_modifier(),
            _ => {
                return Err(Error::new(
                    WINDOWING_ERROR,
                    "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column",
                ));
            }
        };
        let refusal = format!("RANGE with offset PRECEDING/FOLLOWING is not supported for column type {key}");
        let ty = match key.kind {
            _ if key.is_array => None,
            Kind::Int2 | Kind::Int4 | Kind::Int8 => Some(Type::INT8),
            Kind::Float4 | Kind::Float8 => Some(Type::FLOAT8),
            Kind::Numeric => Some(Type::NUMERIC),
            Kind::Date | Kind::Time | Kind::Timetz | Kind::Timestamp | Kind::Timestamptz | Kind::Interval => {
                Some(Type::INTERVAL)
            }
            _ => None,
        };
        let term = self.fixed_value(Clause::WindowFrame, "RANGE", offset)?;
        let given = term.expr.ty.without_modifier();
        let ty = ty.ok_or_else(|| Error::new(FEATURE_NOT_SUPPORTED, &refusal))?;
        self.coerce(term, ty).map_err(|error| match error.code {
            CANNOT_COERCE => Error::new(FEATURE_NOT_SUPPORTED, format!("{refusal} and offset type {given}"))
                .hint("Cast the offset value to an appropriate type."),
            _ => error,
        })
    }
}
