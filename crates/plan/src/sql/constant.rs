//! Prints constants and casts.

use stampede_base::Result;
use stampede_catalog::name_of_definition;
use stampede_syntax::quote_identifier;
use stampede_types::{Codec, Collation, Kind, Type};
use stampede_vector::Datum;

use super::Printer;
use crate::Expr;

impl Printer<'_> {
    pub(super) fn constant(&mut self, value: &Datum, ty: Type) -> Result<()> {
        self.labelled(value, ty, ty)
    }

    pub(super) fn cast(&mut self, value: &Expr, to: Type) -> Result<()> {
        // A domain's value has its base's modifier already.
        let to = if value.ty.is_domain() && to == value.ty.base() { to.without_modifier() } else { to };
        // An interval's modifier would change how its literal is read.
        let only_adds_modifier = value.ty == to.without_modifier() && to.kind != Kind::Interval;
        match value.as_constant() {
            Some(constant) if only_adds_modifier => self.labelled(constant, value.ty, to),
            _ => self.list("(", [value], "", &format!(")::{}", self.type_name(to))),
        }
    }

    /// Stored text names a user's type by its id.
    pub(super) fn type_name(&self, ty: Type) -> String {
        match ty.defined_by().filter(|_| self.is_for_storing()) {
            Some(oid) => format!(
                "{}{}",
                quote_identifier(&name_of_definition(oid)),
                if ty.is_array_type() { "[]" } else { "" }
            ),
            None => ty.declared_name(),
        }
    }

    pub(super) fn collation_name(&self, collation: Collation) -> String {
        match collation.defined_by().filter(|_| self.is_for_storing()) {
            Some(oid) => quote_identifier(&name_of_definition(oid)).into(),
            None => collation.defined_name().unwrap_or_else(|| quote_identifier(collation.name()).into()),
        }
    }

    fn is_for_storing(&self) -> bool {
        self.formats.relations.is_none()
    }

    /// Prints a value of type `ty`, with a cast unless it would be read as `label` anyway.
    fn labelled(&mut self, value: &Datum, ty: Type, label: Type) -> Result<()> {
        if self.literal(value, ty)? != label {
            self.push("::");
            self.push(&self.type_name(label));
        }
        Ok(())
    }

    /// Prints a value with no cast, and returns the type that the text has when it is read.
    pub(super) fn literal(&mut self, value: &Datum, ty: Type) -> Result<Type> {
        let Some(bytes) = value.bytes() else {
            self.push("NULL");
            return Ok(Type::UNKNOWN);
        };
        let text = Codec::new(ty).to_text(bytes, self.formats)?;
        let is_unsigned_number = text.starts_with(|first: char| first.is_ascii_digit());
        let (text, read_as) = match ty.without_modifier() {
            Type::BOOL => ((bytes != [0]).to_string(), Type::BOOL),
            Type::INT4 if is_unsigned_number => (text, Type::INT4),
            Type::NUMERIC if is_unsigned_number && text.contains('.') => (text, Type::NUMERIC),
            _ => (format!("'{}'", text.replace('\'', "''")), Type::UNKNOWN),
        };
        self.push(&text);
        Ok(read_as)
    }
}
