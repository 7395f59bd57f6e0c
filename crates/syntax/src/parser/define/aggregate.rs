//! CREATE AGGREGATE.

use super::*;

impl Parser<'_> {
    pub(super) fn create_aggregate(&mut self, or_replace: bool) -> Result<Statement> {
        let name = self.declared_name()?;
        // The older form has one list, in which BASETYPE stands for the parameter.
        let is_older = self.peek_at(2) == Equals;
        let mut parameters = if is_older { Vec::new() } else { self.parameters_of_signature()? };
        let mut options = self.parenthesized_list(Self::aggregate_option)?;
        for (name, value) in options.extract_if(.., |(name, _)| is_older && name.name == "basetype") {
            if let AggregateOption::Type(ty) = value {
                let (mode, offset) = (ParameterMode::In, name.offset);
                parameters.push(FunctionParameter { name: None, mode, ty, default: None, offset });
            }
        }
        Ok(Statement::CreateAggregate(Box::new(CreateAggregate { name, or_replace, parameters, options })))
    }

    /// Those of a function or an aggregate, in parentheses. `(*)` is none.
    pub(super) fn parameters_of_signature(&mut self) -> Result<Vec<FunctionParameter>> {
        self.parenthesized(|parser| {
            let is_empty = parser.eat(Star) || matches!(parser.peek(), RightParen | ORDER);
            let parameters = if is_empty { Vec::new() } else { parser.list(Self::function_parameter)? };
            if parser.at(ORDER) {
                parser.unsupported("defining an ordered-set aggregate")
            } else {
                Ok(parameters)
            }
        })
    }

    fn aggregate_option(&mut self) -> Result<(Ident, AggregateOption)> {
        let name = self.word(Kind::is_label)?;
        let role = name.name.trim_end_matches('1');
        let value = if !self.eat(Equals) {
            AggregateOption::Text("true".into())
        } else if role.ends_with("type") && self.peek().is_label() {
            AggregateOption::Type(self.declared_type()?)
        } else if role.ends_with("func") {
            let function = self.declared_name()?;
            // Types in parentheses may follow, and mean nothing.
            self.optional_parenthesized_list(Self::type_name)?;
            AggregateOption::Function(function)
        } else if role == "sortop" {
            AggregateOption::Text(self.operator_name()?.name)
        } else {
            AggregateOption::Text(self.option_value()?.to_string())
        };
        Ok((name, value))
    }
}
