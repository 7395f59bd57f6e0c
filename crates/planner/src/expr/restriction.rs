//! Reads a condition as tests of one value of a row, which an index or a histogram can serve.

use smallvec::{SmallVec, smallvec};
use stampede_catalog::IndexKey;
use stampede_functions::Comparison;
use stampede_plan::{ColumnId, Expr, ExprOp, KeyTest, Quantifier};
use stampede_types::{Collation, Kind, Type};
use stampede_vector::Datum;

use super::prefix::{fixed_prefix, successor};
use super::{built_in_name, conjuncts, is_repeatable, is_same_value, plain, reads};

pub(crate) struct Restriction<'a> {
    /// Reads the row. The test's value does not.
    pub subject: &'a Expr,
    pub test: KeyTest,
    /// The test is the whole condition. Otherwise it only follows from it.
    pub is_exact: bool,
    /// The order that the test assumes. It is absent for a test that holds in any.
    pub collation: Option<Collation>,
}

impl Restriction<'_> {
    pub fn suits(&self, key: &IndexKey) -> bool {
        self.collation.is_none_or(|own| own.orders_like(key.stored_order().collation))
    }
}

type Restrictions<'a> = SmallVec<[Restriction<'a>; 2]>;

/// `is_own` picks the columns of the row.
pub(crate) fn restrictions<'a>(condition: &'a Expr, is_own: &dyn Fn(ColumnId) -> bool) -> Restrictions<'a> {
    let exact = |subject: &'a Expr, test| {
        let collation = match (&condition.op, &test) {
            (ExprOp::Call(routine), KeyTest::Compare(it, _)) if it.needs_order() => Some(routine.collation),
            _ => None,
        };
        smallvec![Restriction { subject: plain(subject), test, is_exact: true, collation }]
    };
    let is_test_of = |subject: &Expr, value: &Expr| reads(subject, is_own) && !reads(value, is_own);
    let equals = |value| KeyTest::Compare(Comparison::Eq, Expr::boolean(value));
    match (&condition.op, condition.args.as_slice()) {
        _ if condition.is_volatile() => SmallVec::new(),
        (ExprOp::Call(routine), [left, right]) => match routine.function.comparison {
            Some(comparison) if is_test_of(left, right) => {
                exact(left, KeyTest::Compare(comparison, right.clone()))
            }
            Some(comparison) if is_test_of(right, left) => {
                exact(right, KeyTest::Compare(comparison.commuted(), left.clone()))
            }
            None if let Some(name) = built_in_name(routine)
                && is_test_of(left, right) =>
            {
                prefix_range(name, left, right).unwrap_or_default()
            }
            _ => SmallVec::new(),
        },
        (ExprOp::Quantified(Quantifier::Any, routine), [subject, array])
            if routine.function.comparison == Some(Comparison::Eq) && is_test_of(subject, array) =>
        {
            exact(subject, KeyTest::AnyOf(array.clone()))
        }
        _ if !reads(condition, is_own) => SmallVec::new(),
        (ExprOp::IsNull, [subject]) => exact(subject, KeyTest::IsNull),
        (ExprOp::Not, [Expr { op: ExprOp::IsNull, args, .. }]) => exact(&args[0], KeyTest::IsNotNull),
        (ExprOp::Column(_), _) => exact(condition, equals(true)),
        (ExprOp::Not, [flag]) if flag.as_column().is_some() => exact(flag, equals(false)),
        (ExprOp::Is(value), [flag]) if flag.as_column().is_some() => exact(flag, equals(*value)),
        (ExprOp::Or, arms) => {
            let list = is_repeatable(condition).then(|| list_of_values(arms, is_own)).flatten();
            list.or_else(|| common_bound(arms, is_own)).into_iter().collect()
        }
        _ => SmallVec::new(),
    }
}

/// `a = 1 OR a = 2` is `a = ANY ('{1,2}')`.
fn list_of_values<'a>(arms: &'a [Expr], is_own: &dyn Fn(ColumnId) -> bool) -> Option<Restriction<'a>> {
    let (mut subjects, mut values) = (Vec::new(), Vec::new());
    for arm in arms {
        let Restriction { subject, test: KeyTest::Compare(Comparison::Eq, value), .. } =
            restrictions(arm, is_own).pop()?
        else {
            return None;
        };
        subjects.push(subject);
        values.push(value);
    }
    let (subject, ty) = (*subjects.first()?, values.first()?.ty);
    let is_list = subjects.iter().all(|other| is_same_value(other, subject))
        && values.iter().all(|value| value.ty == ty);
    let can_be_element = ty == ty.without_modifier() && !ty.is_array && ty.kind != Kind::Record;
    let test = KeyTest::AnyOf(Expr::new(ExprOp::Array, values, ty.array()));
    (is_list && can_be_element).then_some(Restriction { subject, test, is_exact: true, collation: None })
}

/// `(a, b) > (1, 2)` is bound as `a > 1 OR (a = 1 AND b > 2)`, from which `a >= 1` follows.
fn common_bound<'a>(arms: &'a [Expr], is_own: &dyn Fn(ColumnId) -> bool) -> Option<Restriction<'a>> {
    let [strict, tie] = arms else { return None };
    let Restriction { subject, test: KeyTest::Compare(comparison, value), is_exact: true, collation } =
        restrictions(strict, is_own).pop()?
    else {
        return None;
    };
    let inclusive = match comparison {
        Comparison::Lt => Comparison::Le,
        Comparison::Gt => Comparison::Ge,
        _ => return None,
    };
    let tie = restrictions(conjuncts(tie).first()?, is_own).pop()?;
    let is_tie = matches!(&tie.test, KeyTest::Compare(Comparison::Eq, other) if *other == value);
    (is_tie && tie.subject == subject).then_some(Restriction {
        subject,
        test: KeyTest::Compare(inclusive, value),
        is_exact: false,
        collation,
    })
}

/// The range of the strings that start as a pattern does.
fn prefix_range<'a>(operator: &str, subject: &'a Expr, pattern: &Expr) -> Option<Restrictions<'a>> {
    let subject = plain(subject);
    if !matches!(subject.ty.kind, Kind::Text | Kind::Varchar | Kind::Name) || pattern.ty != Type::TEXT {
        return None;
    }
    let pattern = str::from_utf8(pattern.as_constant()?.bytes()?).ok()?;
    let prefix = fixed_prefix(operator, pattern)?;
    let bound = |comparison, text: String| {
        let value = Expr::constant(Datum::from_bytes(text.as_bytes()), Type::TEXT);
        Restriction {
            subject,
            test: KeyTest::Compare(comparison, value),
            is_exact: false,
            collation: Some(Collation::C),
        }
    };
    let end = successor(&prefix)?;
    Some(smallvec![bound(Comparison::Ge, prefix), bound(Comparison::Lt, end)])
}
