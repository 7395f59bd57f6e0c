//! The words that declarations are written in. Each family imports all of them.

use stampede_types::Type;

use crate::kernel::ChooseAttempt;
pub(crate) use crate::registry::Registry;
use crate::{Body, Function, Parallel, Parameter, Volatility, WordKernel};

/// Declares scalar functions that share their [`Traits`], one to a line: names, parameters, result, and a
/// plain function inside the adapter from `kernel` that lifts it to vectors.
macro_rules! scalars {
    ($registry:ident, $traits:expr;
     $($($name:literal)|+ ($($parameter:expr),*) -> $result:ident = $lift:ident($function:expr);)*) => {
        $($registry.add(
            &[$($name),+],
            &[$($parameter),*],
            $result,
            $traits.on_words($crate::kernel::word::word_kernel!($lift, $function)),
            $crate::kernel::body!($lift, $function),
        );)*
    };
}
pub(crate) use scalars;

macro_rules! parameters {
    ($($name:ident)*) => { $(pub(crate) const $name: Parameter = Parameter::Is(Type::$name);)* };
}

parameters! {
    BOOL INT2 INT4 INT8 FLOAT4 FLOAT8 NUMERIC TEXT BPCHAR NAME CHAR BYTEA UUID DATE TIME TIMESTAMP TIMESTAMPTZ
    INTERVAL OID REGCLASS REGTYPE REGPROC REGPROCEDURE REGOPER REGOPERATOR REGNAMESPACE REGROLE REGCOLLATION
    NODE_TREE OID_VECTOR TID XID XID8 PG_SNAPSHOT TXID_SNAPSHOT LSN RECORD VOID TIMETZ JSON JSONB JSONPATH
    INET CIDR MACADDR MACADDR8 BIT VARBIT MONEY POINT
}

pub(crate) const INT4_ARRAY: Parameter = Parameter::Is(Type::INT4.array());
pub(crate) const TEXT_ARRAY: Parameter = Parameter::Is(Type::TEXT.array());
pub(crate) const NAME_ARRAY: Parameter = Parameter::Is(Type::NAME.array());
pub(crate) const ANY: Parameter = Parameter::Any;
pub(crate) const ANY_ELEMENT: Parameter = Parameter::AnyElement;
pub(crate) const ANY_ARRAY: Parameter = Parameter::AnyArray;
pub(crate) const ANY_NON_ARRAY: Parameter = Parameter::AnyNonArray;
pub(crate) const ANY_ENUM: Parameter = Parameter::AnyEnum;
pub(crate) const COMPATIBLE: Parameter = Parameter::AnyCompatible;
pub(crate) const COMPATIBLE_ARRAY: Parameter = Parameter::AnyCompatibleArray;

/// The result of a function that returns several columns.
pub(crate) fn row_of(columns: &[(&str, Type)]) -> Parameter {
    let columns: Vec<_> = columns.iter().map(|&(name, ty)| (name.into(), ty)).collect();
    Parameter::Is(Type::row_of_columns(&columns))
}

/// The parts of a declaration that neighbours tend to share.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    volatility: Volatility,
    parallel: Parallel,
    is_strict: bool,
    is_variadic: bool,
    word_kernel: Option<WordKernel>,
    choose_attempt: Option<ChooseAttempt>,
}

pub(crate) const IMMUTABLE: Traits = Traits {
    volatility: Volatility::Immutable,
    parallel: Parallel::Safe,
    is_strict: true,
    is_variadic: false,
    word_kernel: None,
    choose_attempt: None,
};
pub(crate) const STABLE: Traits = Traits { volatility: Volatility::Stable, ..IMMUTABLE };
pub(crate) const VOLATILE: Traits = Traits { volatility: Volatility::Volatile, ..IMMUTABLE };

impl Traits {
    pub(crate) const fn parallel_restricted(self) -> Self {
        Self { parallel: Parallel::Restricted, ..self }
    }

    pub(crate) const fn parallel_unsafe(self) -> Self {
        Self { parallel: Parallel::Unsafe, ..self }
    }

    pub(crate) const fn called_on_null(self) -> Self {
        Self { is_strict: false, ..self }
    }

    pub(crate) const fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }

    pub(crate) const fn on_words(self, word_kernel: Option<WordKernel>) -> Self {
        Self { word_kernel, ..self }
    }

    /// Gives a function that takes whole vectors a quicker way with one row.
    pub(crate) const fn on_one_row(self, choose: ChooseAttempt) -> Self {
        Self { choose_attempt: Some(choose), ..self }
    }

    pub(crate) const fn function(
        self,
        name: &'static str,
        parameters: Vec<Parameter>,
        result: Parameter,
        body: Body,
    ) -> Function {
        let Self { volatility, parallel, is_strict, is_variadic, word_kernel, choose_attempt } = self;
        Function {
            name,
            parameters,
            is_variadic,
            result,
            volatility,
            parallel,
            is_strict,
            comparison: None,
            body,
            word_kernel,
            choose_attempt,
        }
    }
}
