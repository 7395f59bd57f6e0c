//! Functions that users define.

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_types::{Parallel, Type, Volatility};

use crate::{Aggregate, References};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub oid: Oid,
    pub schema: Oid,
    pub name: String,
    /// The name and the types of the inputs, which together are unique in the schema: `f(integer,text)`.
    pub signature: String,
    pub owner: Oid,
    pub is_temporary: bool,
    pub parameters: Vec<FunctionParameter>,
    /// `record` for several outputs.
    pub result: Type,
    pub returns_set: bool,
    /// Its outputs were declared with RETURNS TABLE.
    pub returns_table: bool,
    /// Its last input is an array, which a call may give as separate arguments.
    pub is_variadic: bool,
    /// Declared `RETURNS trigger`, for which `result` is `record`.
    pub returns_trigger: bool,
    pub is_procedure: bool,
    pub language: Language,
    pub source: String,
    /// A body in the standard's form has its names looked up once. Any other looks them up as it runs.
    pub references: Option<References>,
    pub volatility: Volatility,
    pub parallel: Parallel,
    pub is_strict: bool,
    /// It runs with its owner's privileges.
    pub is_security_definer: bool,
    /// Only recorded: no condition that calls a user's function passes a security barrier.
    pub is_leakproof: bool,
    /// In force while it runs.
    pub settings: crate::SettingList,
    pub cost: f32,
    pub rows: f32,
    /// Present for an aggregate, which has no source.
    pub aggregate: Option<Aggregate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionParameter {
    /// Empty if it has none.
    pub name: String,
    pub ty: Type,
    pub is_input: bool,
    pub is_output: bool,
    /// SQL text.
    pub default: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    Sql,
    PlPgSql,
}

impl Function {
    /// A function of no parameters that returns nothing, belongs to no schema, and promises nothing.
    pub fn new(name: &str, language: Language, source: &str) -> Self {
        Self {
            oid: Oid(0),
            schema: Oid(0),
            name: name.into(),
            signature: name.into(),
            owner: Oid(0),
            is_temporary: false,
            parameters: Vec::new(),
            result: Type::VOID,
            returns_set: false,
            returns_table: false,
            is_variadic: false,
            returns_trigger: false,
            is_procedure: false,
            language,
            source: source.into(),
            references: None,
            volatility: Volatility::Volatile,
            parallel: Parallel::Unsafe,
            is_strict: false,
            is_security_definer: false,
            is_leakproof: false,
            settings: Vec::new(),
            cost: 100.0,
            rows: 0.0,
            aggregate: None,
        }
    }

    /// Whether it runs as another role, or under settings of its own.
    pub fn changes_session(&self) -> bool {
        self.is_security_definer || !self.settings.is_empty()
    }

    pub fn inputs(&self) -> impl Iterator<Item = &FunctionParameter> + Clone {
        self.parameters.iter().filter(|parameter| parameter.is_input)
    }

    pub fn outputs(&self) -> impl Iterator<Item = &FunctionParameter> + Clone {
        self.parameters.iter().filter(|parameter| parameter.is_output)
    }

    /// What [`Function::signature`] holds. A user's type is there by its id, since its name may change.
    pub fn unique_name(&self) -> String {
        let name = |ty: Type| ty.defined_by().map_or_else(|| ty.plain_name(), |_| ty.oid().to_string());
        format!("{}({})", self.name, self.inputs().map(|input| name(input.ty)).collect::<Vec<_>>().join(","))
    }

    /// The signature, as messages give it.
    pub fn described(&self) -> String {
        Self::signature_of(&self.name, self.inputs().map(|input| input.ty))
    }

    /// Whether each call decides the types of its parameters.
    pub fn is_generic(&self) -> bool {
        self.inputs().any(|input| input.ty == Type::RECORD || input.ty.polymorphic().is_some())
            && !self.returns_trigger
    }

    pub fn signature_of(name: &str, inputs: impl Iterator<Item = Type>) -> String {
        let types: Vec<_> = inputs.map(Type::plain_name).collect();
        format!("{name}({})", types.join(","))
    }
}
