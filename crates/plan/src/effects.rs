//! Whether a plan or an expression may be run again, and by a worker.

use stampede_functions::{Function, Parallel, Volatility};

use crate::{Expr, ExprOp, Node, Operator};

/// The least restrained of the functions that something calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    pub volatility: Volatility,
    pub parallel: Parallel,
}

impl Effects {
    const NONE: Self = Self { volatility: Volatility::Immutable, parallel: Parallel::Safe };

    fn of(function: &Function) -> Self {
        Self { volatility: function.volatility, parallel: function.parallel }
    }

    fn and(self, other: Self) -> Self {
        Self {
            volatility: self.volatility.max(other.volatility),
            parallel: self.parallel.max(other.parallel),
        }
    }
}

impl Node {
    pub fn effects(&self) -> Effects {
        let mut effects = Effects::NONE;
        if self.op.writes() {
            effects = Effects { volatility: Volatility::Volatile, parallel: Parallel::Unsafe };
        } else if let Operator::Scan(scan) = &self.op {
            // A system relation's rows come from the session.
            let parallel =
                if scan.table.table.file.is_some() { Parallel::Safe } else { Parallel::Restricted };
            effects = Effects { volatility: Volatility::Stable, parallel };
        }
        (self.op.functions().into_iter().map(Effects::of))
            .chain(self.op.exprs().into_iter().map(Expr::effects))
            .chain(self.inputs.iter().map(Self::effects))
            .fold(effects, Effects::and)
    }

    pub fn is_volatile(&self) -> bool {
        self.effects().volatility == Volatility::Volatile
    }
}

impl Expr {
    pub fn effects(&self) -> Effects {
        let own = match &self.op {
            ExprOp::Subquery(subquery) => subquery.root.effects(),
            _ => self.function().map_or(Effects::NONE, Effects::of),
        };
        self.args.iter().map(Self::effects).fold(own, Effects::and)
    }

    pub fn is_volatile(&self) -> bool {
        self.effects().volatility == Volatility::Volatile
    }
}
