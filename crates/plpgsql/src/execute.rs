//! EXECUTE: SQL whose text is computed.

use stampede_base::sqlstate::NULL_VALUE_NOT_ALLOWED;
use stampede_base::{Error, Result, backend};
use stampede_binder::{Resolver, bind_body};
use stampede_plan::Plan;
use stampede_syntax::ast::Statement;
use stampede_syntax::ast::program::FragmentId;
use stampede_vector::Batch;

use crate::Rows;
use crate::fragment::{ForOneRun, columns_of, count, inner_of};
use crate::frame::Frame;
use crate::value::Value;
use crate::variables::Numbered;

impl Frame<'_> {
    /// The text of EXECUTE, and the values after its USING.
    pub fn computed(&mut self, text: FragmentId, using: &[FragmentId]) -> Result<(String, Vec<Value>)> {
        let null = || Error::new(NULL_VALUE_NOT_ALLOWED, "query string argument of EXECUTE is null");
        let sql = self.evaluate(text)?.to_text(&*self.host)?.ok_or_else(null)?;
        Ok((sql, using.iter().map(|&id| self.evaluate(id)).collect::<Result<_>>()?))
    }

    pub fn bind_computed(&self, statement: &Statement, values: &[Value]) -> Result<ForOneRun> {
        let types = Numbered(values.iter().map(|value| value.ty).collect());
        let plan =
            bind_body(statement, &*self.engine.resolver(), &types, None).map_err(Error::without_offset)?;
        Ok((Plan { parameters: types.0, ..plan }, values.iter().map(Value::datum).collect()))
    }

    /// Runs each statement of a text, and gives the rows of the last.
    pub fn execute(&self, sql: &str, values: Vec<Value>) -> Result<Rows> {
        if values.is_empty()
            && let Some(rows) = self.engine.open_by_shape(sql, None)?
        {
            return Ok(rows);
        }
        let parsed = stampede_syntax::parse(sql)?;
        // A plan that is found again would not repeat the notices.
        if let ([only], [], []) = (&parsed.statements[..], &values[..], &parsed.notices[..])
            && only.statement.is_planned()
            && let Some(rows) = self.engine.open_by_shape(sql, Some(&only.statement))?
        {
            return Ok(rows);
        }
        parsed.notices.into_iter().for_each(backend::raise);
        let types = Numbered(values.iter().map(|value| value.ty).collect());
        let bind = |statement: &Statement, resolver: &dyn Resolver| {
            Ok(Plan { parameters: types.0.clone(), ..bind_body(statement, resolver, &types, None)? })
        };
        let mut rows = Rows::of(None, Batch::default());
        for statement in parsed.statements.iter().map(|parsed| &parsed.statement) {
            count(rows)?;
            rows = if statement.is_planned() {
                let mut prepared = self.engine.prepare(&|resolver| bind(statement, resolver))?;
                let parameters = values.iter().map(|value| value.data.clone()).collect();
                Rows {
                    columns: columns_of(&prepared.plan),
                    fetch: self.engine.open(&mut prepared, parameters)?,
                }
            } else {
                let inner = inner_of(statement).map(|inner| self.bind_computed(inner, &values));
                self.engine.run_utility(statement, inner.transpose()?)?
            };
        }
        Ok(rows)
    }
}
