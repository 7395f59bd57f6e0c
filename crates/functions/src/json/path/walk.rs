//! Evaluates a path to the sequence of items that it gives, depth first.

use stampede_base::backend::check_interrupts;
use stampede_base::sqlstate::{
    INVALID_SQL_JSON_SUBSCRIPT, SINGLETON_SQL_JSON_ITEM_REQUIRED, SQL_JSON_ARRAY_NOT_FOUND,
    SQL_JSON_MEMBER_NOT_FOUND, SQL_JSON_NUMBER_NOT_FOUND, SQL_JSON_OBJECT_NOT_FOUND, UNDEFINED_OBJECT,
};
use stampede_base::{Error, Result, SqlState, stack};
use stampede_types::Type;
use stampede_types::json::path::{Expr, LAST_LEVEL, Path, Step};
use stampede_types::json::{Document, Jsonb, Shape, write_bool, write_null, write_number, write_string};
use stampede_types::numeric::Numeric;
use stampede_vector::Vector;

use super::moment::Moment;
use super::{Query, method};
use crate::kernel::check_size;

/// A sequence of `jsonb` values, end to end.
#[derive(Default)]
pub(super) struct Items {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Items {
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        write(&mut self.bytes);
        self.ends.push(self.bytes.len());
        check_size(self.bytes.len() + size_of_val(&self.ends[..]))
    }

    fn push(&mut self, item: Jsonb) -> Result<()> {
        self.push_with(|out| out.extend_from_slice(item.bytes()))
    }

    pub fn push_number(&mut self, value: &Numeric) -> Result<()> {
        self.push_with(|out| write_number(value.to_string().as_bytes(), out))
    }

    pub fn iter(&self) -> impl Iterator<Item = Jsonb<'_>> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| Jsonb::read(&self.bytes[start..end]))
    }

    /// With dates and times as strings.
    pub fn into_json(self) -> Result<Self> {
        if self.iter().all(|item| Moment::of_item(item).is_none()) {
            return Ok(self);
        }
        let mut items = Self::default();
        for item in self.iter() {
            match Moment::of_item(item).map(|moment| moment.text()).transpose()? {
                Some(text) => items.push_with(|out| write_string(&text, out))?,
                None => items.push(item)?,
            }
        }
        Ok(items)
    }

    pub fn single(&self) -> Option<Jsonb<'_>> {
        self.iter().next().filter(|_| self.ends.len() == 1)
    }
}

impl From<Items> for Vector {
    fn from(items: Items) -> Self {
        let mut vector = Self::new(Type::JSONB.layout());
        items.iter().for_each(|item| vector.push(Some(item.bytes())));
        vector
    }
}

/// Errors about the data make a predicate unknown and a silent query end. Any others are always raised.
pub(super) fn unless_suppressed<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.code.is_data_exception() => Ok(None),
        outcome => outcome.map(Some),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Walk<'a> {
    pub query: Query<'a>,
    pub is_strict: bool,
    /// An item of the wrong shape gives nothing, as it does in a lax path and after `.**`.
    forgives: bool,
    current: Jsonb<'a>,
    last_position: i64,
}

impl<'a> Walk<'a> {
    pub fn new(query: Query<'a>, path: &Path) -> Self {
        Self {
            query,
            is_strict: path.is_strict,
            forgives: !path.is_strict,
            current: query.document,
            last_position: 0,
        }
    }

    pub fn evaluate(self, expr: &Expr, out: &mut Items) -> Result<()> {
        stack::check_depth()?;
        match expr {
            Expr::Access(base, steps) => match self.place(base)? {
                Some(item) => self.follow(item, steps, true, out),
                None => self.sequence(base)?.iter().try_for_each(|item| self.follow(item, steps, true, out)),
            },
            Expr::Last => out.push_number(&self.last_position.into()),
            Expr::Signed(sign, operand) => self.operands(operand)?.iter().try_for_each(|item| {
                let message = || format!("operand of unary jsonpath operator {sign} is not a numeric value");
                let value =
                    item.as_number().ok_or_else(|| Error::new(SQL_JSON_NUMBER_NOT_FOUND, message()))?;
                out.push_number(&if *sign == "-" { value.neg() } else { value })
            }),
            _ if expr.is_predicate() => match self.test(expr)? {
                Some(holds) => out.push_with(|out| write_bool(holds, out)),
                None => out.push_with(write_null),
            },
            Expr::Binary(operator, operands) => out.push_number(&self.arithmetic(operator, operands)?),
            _ => self.place(expr)?.map_or(Ok(()), |item| out.push(item)),
        }
    }

    /// The item that `expr` names, if it needs no computing.
    fn place<'e>(self, expr: &'e Expr) -> Result<Option<Jsonb<'e>>>
    where
        'a: 'e,
    {
        Ok(Some(match expr {
            Expr::Literal(value) => Jsonb::read(value),
            Expr::Root => self.query.document,
            Expr::Current => self.current,
            Expr::Variable(name) => {
                self.query.variables.and_then(|all| all.get(name.as_bytes())).ok_or_else(|| {
                    Error::new(UNDEFINED_OBJECT, format!("could not find jsonpath variable \"{name}\""))
                })?
            }
            _ => return Ok(None),
        }))
    }

    /// The one item of an `expr` such as `@.a.b`, if it is there and is no array. That needs no list.
    pub fn lone_item<'e>(self, expr: &'e Expr) -> Option<Jsonb<'e>>
    where
        'a: 'e,
    {
        let (base, steps) =
            if let Expr::Access(base, steps) = expr { (&**base, &steps[..]) } else { (expr, &[][..]) };
        let member = |item: Jsonb<'e>, step: &Step| match step {
            Step::Member(name) => item.get(name.as_bytes()),
            _ => None,
        };
        steps.iter().try_fold(self.place(base).ok()??, member).filter(|item| item.shape() != Shape::Array)
    }

    pub fn sequence(self, expr: &Expr) -> Result<Items> {
        let mut items = Items::default();
        self.evaluate(expr, &mut items).map(|()| items)
    }

    /// In a lax path, an array stands for its elements.
    pub fn operands(self, expr: &Expr) -> Result<Items> {
        let (items, mut unwrapped) = (self.sequence(expr)?, Items::default());
        if self.is_strict || items.iter().all(|item| item.shape() != Shape::Array) {
            return Ok(items);
        }
        items.iter().try_for_each(|item| self.follow(item, &[Step::AllElements], true, &mut unwrapped))?;
        Ok(unwrapped)
    }

    /// A lax path looks no further than its first item, so an error after that does not count.
    pub fn exists(self, expr: &Expr) -> Result<bool> {
        let mut items = Items::default();
        match self.evaluate(expr, &mut items) {
            outcome if self.is_strict || items.ends.is_empty() => outcome.map(|()| !items.ends.is_empty()),
            outcome => unless_suppressed(outcome).map(|_| true),
        }
    }

    fn arithmetic(self, operator: &str, [left, right]: &[Expr; 2]) -> Result<Numeric> {
        let number = |items: Items, side| {
            let message =
                || format!("{side} operand of jsonpath operator {operator} is not a single numeric value");
            items
                .single()
                .and_then(Jsonb::as_number)
                .ok_or_else(|| Error::new(SINGLETON_SQL_JSON_ITEM_REQUIRED, message()))
        };
        let (left, right) = (self.operands(left)?, self.operands(right)?);
        let (left, right) = (number(left, "left")?, number(right, "right")?);
        match operator {
            "+" => left.add(&right),
            "-" => left.sub(&right),
            "*" => left.mul(&right),
            "/" => left.div(&right),
            _ => left.rem(&right),
        }
    }

    /// A lax step that wants no array is applied to an array's elements, but not to theirs in turn.
    fn follow(self, item: Jsonb, steps: &[Step], may_unwrap: bool, out: &mut Items) -> Result<()> {
        let Some((step, rest)) = steps.split_first() else { return out.push(item) };
        stack::check_depth()?;
        check_interrupts()?;
        let (is_array, is_object) = (item.shape() == Shape::Array, item.shape() == Shape::Object);
        let only = |code, accessor: &str, shape: &str| {
            self.mismatch(code, || format!("jsonpath {accessor} can only be applied to an {shape}"))
        };
        match step {
            Step::AllElements if is_array => {
                item.elements().try_for_each(|it| self.follow(it, rest, true, out))
            }
            Step::AllElements if !self.is_strict => self.follow(item, rest, true, out),
            Step::AllElements => only(SQL_JSON_ARRAY_NOT_FOUND, "wildcard array accessor", "array"),
            Step::Elements(ranges) if is_array || !self.is_strict => self.subscript(item, ranges, rest, out),
            Step::Elements(_) => only(SQL_JSON_ARRAY_NOT_FOUND, "array accessor", "array"),
            &Step::Descendants(first, last) => {
                Self { forgives: true, ..self }.descend(item, 0, [first, last], rest, out)
            }
            Step::Method("size", _) if !is_array && self.is_strict => {
                only(SQL_JSON_ARRAY_NOT_FOUND, "item method .size()", "array")
            }
            _ if is_array
                && may_unwrap
                && !self.is_strict
                && !matches!(step, Step::Method("size" | "type", _)) =>
            {
                item.elements().try_for_each(|element| self.follow(element, steps, false, out))
            }
            Step::Member(name) => match item.get(name.as_bytes()) {
                Some(member) => self.follow(member, rest, true, out),
                None if is_object => self.mismatch(SQL_JSON_MEMBER_NOT_FOUND, || {
                    format!("JSON object does not contain key \"{name}\"")
                }),
                None => only(SQL_JSON_MEMBER_NOT_FOUND, "member accessor", "object"),
            },
            Step::AllMembers if is_object => {
                item.pairs().try_for_each(|(_, it)| self.follow(it, rest, true, out))
            }
            Step::AllMembers => only(SQL_JSON_OBJECT_NOT_FOUND, "wildcard member accessor", "object"),
            Step::Filter(condition) => match (Walk { current: item, ..self }).test(condition)? {
                Some(true) => self.follow(item, rest, true, out),
                _ => Ok(()),
            },
            Step::Method(name, arguments) => method::apply(self.query, name, arguments, item)?
                .iter()
                .try_for_each(|it| self.follow(it, rest, true, out)),
        }
    }

    fn mismatch(self, code: SqlState, message: impl FnOnce() -> String) -> Result<()> {
        if self.forgives { Ok(()) } else { Err(Error::new(code, message())) }
    }

    /// Anything but an array is an array of itself.
    fn subscript(
        self,
        item: Jsonb,
        ranges: &[(Expr, Option<Expr>)],
        rest: &[Step],
        out: &mut Items,
    ) -> Result<()> {
        let last_position = if item.shape() == Shape::Array { item.member_count() as i64 - 1 } else { 0 };
        let inner = Self { last_position, ..self };
        for (from, to) in ranges {
            let from = inner.position(from)?;
            let to = to.as_ref().map_or(Ok(from), |to| inner.position(to))?;
            if from < 0 || from > to || to > last_position {
                self.mismatch(INVALID_SQL_JSON_SUBSCRIPT, || {
                    "jsonpath array subscript is out of bounds".into()
                })?;
            }
            for position in from.max(0)..=to.min(last_position) {
                self.follow(item.element(position as i32).unwrap_or(item), rest, true, out)?;
            }
        }
        Ok(())
    }

    fn position(self, expr: &Expr) -> Result<i64> {
        let invalid = |problem| {
            Error::new(INVALID_SQL_JSON_SUBSCRIPT, format!("jsonpath array subscript is {problem}"))
        };
        let value = self.sequence(expr)?.single().and_then(Jsonb::as_number);
        let value = value.ok_or_else(|| invalid("not a single numeric value"))?.trunc(0)?;
        value.to_int::<i32>("integer").map(i64::from).map_err(|_| invalid("out of integer range"))
    }

    fn descend(
        self,
        item: Jsonb,
        level: u32,
        [first, last]: [u32; 2],
        rest: &[Step],
        out: &mut Items,
    ) -> Result<()> {
        stack::check_depth()?;
        if level >= first || [first, last] == [LAST_LEVEL; 2] && level > 0 && item.shape().is_scalar() {
            self.follow(item, rest, true, out)?;
        }
        let members = item.elements().chain(item.pairs().map(|(_, member)| member));
        members
            .take_while(|_| level < last)
            .try_for_each(|member| self.descend(member, level + 1, [first, last], rest, out))
    }
}
