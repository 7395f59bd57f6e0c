//! The attributes of a composite type.

use stampede_base::sqlstate::DUPLICATE_COLUMN;
use stampede_base::{Error, Oid, Result};
use stampede_binder::resolve_type;
use stampede_catalog::{Column, Object, TypeForm, UserType};
use stampede_syntax::ast::{AttributeAction, ColumnDefinition, DropBehavior};
use stampede_syntax::quote_identifier;
use stampede_types::Type;

use crate::ddl::table::{check_storable, collation_for};
use crate::ddl::{Ddl, missing};

pub(super) fn new_composite(written: &[ColumnDefinition]) -> Result<TypeForm> {
    let mut attributes: Vec<Column> = Vec::new();
    for definition in written {
        let name = &definition.name.name;
        if attributes.iter().any(|attribute| attribute.name == *name) {
            return Err(Column::listed_twice(name));
        }
        push(&mut attributes, new_attribute(definition)?)?;
    }
    Ok(TypeForm::Composite(attributes))
}

impl Ddl<'_> {
    pub(super) fn change_attributes(
        &self,
        ty: Type,
        type_name: &str,
        attributes: &mut Vec<Column>,
        action: &AttributeAction,
    ) -> Result<()> {
        let oid = ty.defined_by().unwrap_or_default();
        let find = |name: &str| Column::find(attributes, name, type_name);
        let check_free = |name: &str| match find(name) {
            Ok(_) => Err(Error::new(
                DUPLICATE_COLUMN,
                format!("column \"{name}\" of relation \"{type_name}\" already exists"),
            )),
            Err(_) => Ok(()),
        };
        match action {
            AttributeAction::Add(definition) => {
                check_free(&definition.name.name)?;
                let attribute = new_attribute(definition)?;
                self.hold_definitions(&attribute, oid, true)?;
                push(attributes, attribute)?;
                self.reshape(oid, attributes, attributes.len() - 1)?;
            }
            AttributeAction::Drop { name, if_exists, behavior } => match find(&name.name) {
                Ok(position) => self.drop_attribute(oid, attributes, position, *behavior)?,
                Err(error) => missing(error, *if_exists)?,
            },
            AttributeAction::SetType(definition) => {
                let (position, attribute) = (find(&definition.name.name)?, new_attribute(definition)?);
                self.hold_definitions(&attribute, oid, true)?;
                self.check_row_type_unstored(oid)?;
                self.check_type_may_change(oid, position, &attribute.name)?;
                attributes[position] = attribute;
            }
            AttributeAction::Rename { from, to } => {
                let position = find(&from.name)?;
                check_free(&to.name)?;

                self.check_unread_by_expressions(oid, &from.name)?;
                attributes[position].name.clone_from(&to.name);
            }
        }
        Ok(())
    }

    pub(super) fn drop_attribute(
        &self,
        ty: Oid,
        attributes: &mut [Column],
        position: usize,
        behavior: DropBehavior,
    ) -> Result<()> {
        let name = &attributes[position].name;

        self.check_unread_by_expressions(ty, name)?;
        let subject = format!("column {name} of composite type {}", Type::of_composite(ty));
        self.drop_readers(&subject, &self.readers_of(ty, position), Vec::new(), behavior)?;
        attributes[position] = Column::dropped(position, Type::INT4);
        self.reshape(ty, attributes, position)
    }

    fn reshape(&self, ty: Oid, attributes: &[Column], position: usize) -> Result<()> {
        if let Some(Object::Type(old)) = self.catalog.get(ty) {
            self.put_type(UserType { form: TypeForm::Composite(attributes.to_vec()), ..(*old).clone() })?;
        }
        self.reshape_values(ty, attributes, position)
    }

    /// Stored expressions name a field as it was called when they were written.
    pub(in crate::ddl) fn check_unread_by_expressions(&self, ty: Oid, name: &str) -> Result<()> {
        let (catalog, access) = (self.catalog.current(), format!(").{}", quote_identifier(name)));
        let holders = self.types_holding(ty).into_iter().filter_map(Type::defined_by);
        let mut users = holders.flat_map(|oid| catalog.dependents(oid).chain(catalog.children(oid)));
        let goes_on = |rest: &str| rest.starts_with(|next: char| next.is_ascii_alphanumeric() || next == '_');
        let reads_it = |sql: &str| sql.split(&access).skip(1).any(|rest| !goes_on(rest));
        if users.any(|user| user.clone().stored_texts().iter().any(|sql| reads_it(sql))) {
            return Err(Error::unsupported(
                "changing an attribute that an index, a constraint or a default reads",
            ));
        }
        Ok(())
    }
}

fn new_attribute(definition: &ColumnDefinition) -> Result<Column> {
    let ty = resolve_type(&definition.type_name)?;
    let collation = collation_for(ty, definition.collation.as_ref())?;
    let attribute = Column { collation, ..Column::new(&definition.name.name, ty) };
    check_storable(&attribute).map(|()| attribute)
}

fn push(attributes: &mut Vec<Column>, attribute: Column) -> Result<()> {
    Column::check_room(attributes)?;
    attributes.push(attribute);
    Ok(())
}
