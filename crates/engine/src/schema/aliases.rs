//! Reads and shows the names that `regclass` and its kin stand for.

use stampede_base::sqlstate::{
    AMBIGUOUS_FUNCTION, INVALID_NAME, INVALID_TEXT_REPRESENTATION, UNDEFINED_FUNCTION, UNDEFINED_OBJECT,
};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Namespace, Object, TypeForm};
use stampede_syntax::ast::QualifiedName;
use stampede_syntax::{parse_qualified_name, parse_type_name, quote_identifier};
use stampede_types::{Collation, Kind, LocaleSpec, RelationNames, Type};

use super::{SessionCatalog, no_such_schema, role_named};
use crate::system::{Routine, declaring_type, type_name};

/// A function or an operator that a name may mean: its id, and the types of its inputs.
type Candidate = (Oid, Vec<Oid>);

impl RelationNames for SessionCatalog {
    fn oid_of(&self, kind: Kind, text: &str) -> Result<Oid> {
        match kind {
            Kind::Regtype => self.type_oid(text),
            Kind::Regproc | Kind::Regoper => self.sole_routine(text, kind == Kind::Regoper),
            Kind::Regprocedure | Kind::Regoperator => self.routine(text, kind == Kind::Regoperator),
            Kind::Regnamespace => {
                bare_name(text).and_then(|name| self.find_schema(&name).ok_or_else(|| no_such_schema(&name)))
            }
            Kind::Regrole => Ok(role_named(&self.shared(), &bare_name(text)?)?.oid),
            Kind::Regcollation => self.collation_oid(&parse_qualified_name(text)?),
            _ => {
                let name = parse_qualified_name(text)?;
                let relation = self
                    .find_relation(&name)?
                    .or_else(|| self.along_path(&name, Namespace::Types).filter(is_relation));
                relation.map(|relation| relation.oid()).ok_or_else(|| self.missing_relation(&name))
            }
        }
    }

    fn name_of(&self, kind: Kind, oid: Oid) -> Option<String> {
        let quoted = |name: &str| quote_identifier(name).into_owned();
        match kind {
            Kind::Regtype => type_name(oid),
            Kind::Regproc | Kind::Regoper | Kind::Regprocedure | Kind::Regoperator => {
                self.routine_name(kind, oid)
            }
            Kind::Regnamespace => self.state().view.schema(oid).map(|schema| quoted(&schema.name)),
            Kind::Regrole => self.role_name(oid).as_deref().map(quoted),
            Kind::Regcollation => match self.get(oid) {
                Some(collation) => Some(self.shortest_name(&collation)),
                None => Collation::ALL.iter().find(|it| it.oid() == oid).map(|it| quoted(it.name())).or_else(
                    || LocaleSpec::built_in().find(|spec| spec.oid == oid).map(|spec| quoted(&spec.name)),
                ),
            },
            _ => self.get(oid).filter(is_relation).map(|relation| self.shortest_name(&relation)),
        }
    }

    fn role_oid(&self, name: &str) -> Option<Oid> {
        self.shared().role_named(name).map(|role| role.oid)
    }

    fn role_name(&self, role: Oid) -> Option<String> {
        self.shared().role(role).map(|role| role.name.clone())
    }
}

impl SessionCatalog {
    /// Whether the bare name of a relation, type, function or collation finds it.
    pub fn is_visible(&self, object: &Object) -> bool {
        let name = QualifiedName::bare(object.name(), 0);
        let found = match object {
            Object::Function(function) => {
                return !self
                    .function_name(function)
                    .ends_with(&format!(".{}", quote_identifier(&function.name)));
            }
            Object::Type(_) | Object::Collation(_) => {
                return self.definition_name(object) == quote_identifier(object.name());
            }
            _ => self.along_path(&name, Namespace::Relations),
        };
        found.is_some_and(|found| found.oid() == object.oid())
    }

    /// The same by id, or `None` if there is no such object. What is built in is taken to be visible.
    pub fn is_oid_visible(&self, oid: Oid) -> Option<bool> {
        let defined = self.get(oid).or_else(|| self.get(Type::from_oid(oid)?.defined_by()?));
        defined
            .map(|object| self.is_visible(&object))
            .or((oid.0 > 0 && oid < stampede_catalog::FIRST_USER_OID).then_some(true))
    }

    fn along_path(&self, name: &QualifiedName, namespace: fn(Oid) -> Namespace) -> Option<Object> {
        let state = self.state();
        let schemas = match name.schema() {
            Some(schema) => self.schema_in(&state, schema).into_iter().collect(),
            None => self.path(&state, true),
        };
        schemas.into_iter().find_map(|schema| state.view.find(namespace(schema), &name.name)).cloned()
    }

    fn type_oid(&self, text: &str) -> Result<Oid> {
        let name = parse_type_name(text)?;
        let resolved = || stampede_binder::resolve_type(&name);
        let found = declaring_type(&name.name.name).map_or_else(|| resolved().map(Type::oid), Ok);
        found.map_err(Error::without_offset)
    }

    fn collation_oid(&self, name: &QualifiedName) -> Result<Oid> {
        let built_in =
            Collation::from_name(&name.name).filter(|_| name.may_be_built_in()).map(Collation::oid);
        let missing = || {
            Error::new(UNDEFINED_OBJECT, format!("collation \"{name}\" for encoding \"UTF8\" does not exist"))
        };
        built_in.or_else(|| Some(self.along_path(name, Namespace::Collations)?.oid())).ok_or_else(missing)
    }

    /// In the order in which they hide each other.
    fn candidates(&self, name: &QualifiedName, is_operator: bool) -> Result<Vec<Candidate>> {
        let built_in =
            Routine::named(&name.name).filter(|it| name.may_be_built_in() && it.is_operator() == is_operator);
        let mut all: Vec<_> = built_in.map(|it| (it.oid, it.arguments.clone())).collect();
        for function in self.find_functions(name)?.iter().filter(|_| !is_operator) {
            let inputs = function.inputs().map(|input| input.ty.oid()).collect();
            if all.iter().all(|it| it.1 != inputs) {
                all.push((function.oid, inputs));
            }
        }
        Ok(all)
    }

    fn sole_routine(&self, text: &str, is_operator: bool) -> Result<Oid> {
        let message = match (&self.candidates(&parse_qualified_name(text)?, is_operator)?[..], is_operator) {
            ([(oid, _)], _) => return Ok(*oid),
            ([], _) => return Err(no_such_routine(text, is_operator)),
            (_, true) => format!("more than one operator named {text}"),
            (_, false) => format!("more than one function named \"{text}\""),
        };
        Err(Error::new(AMBIGUOUS_FUNCTION, message))
    }

    /// Reads `name(type, …)`.
    fn routine(&self, text: &str, is_operator: bool) -> Result<Oid> {
        let expected =
            |what| Error::new(INVALID_TEXT_REPRESENTATION, format!("expected a {what} parenthesis"));
        let open = unquoted(text).find(|it| it.1 == '(').ok_or_else(|| expected("left"))?.0;
        let list = text[open + 1..].trim_end().strip_suffix(')').ok_or_else(|| expected("right"))?;
        let (mut inputs, mut start, mut depth) = (Vec::new(), 0, 0_i64);
        for (at, character) in unquoted(list).chain([(list.len(), ',')]).filter(|_| !list.trim().is_empty()) {
            depth += i64::from(character == '(') - i64::from(character == ')');
            if character == ',' && depth == 0 {
                let name = list[std::mem::replace(&mut start, at + 1)..at].trim();
                inputs.extend(
                    (!is_operator || !name.eq_ignore_ascii_case("none"))
                        .then(|| self.type_oid(name))
                        .transpose()?,
                );
            }
        }
        let candidates = self.candidates(&parse_qualified_name(&text[..open])?, is_operator)?;
        candidates
            .iter()
            .find(|it| it.1 == inputs)
            .map(|it| it.0)
            .ok_or_else(|| no_such_routine(text, is_operator))
    }

    fn routine_name(&self, kind: Kind, oid: Oid) -> Option<String> {
        let is_operator = matches!(kind, Kind::Regoper | Kind::Regoperator);
        let (schema, name, inputs): (_, String, Vec<_>) = match self.get(oid) {
            Some(Object::Function(it)) => {
                (self.schema_name(it.schema), it.name.clone(), it.inputs().map(|it| it.ty.oid()).collect())
            }
            _ => Routine::get(oid).map(|it| ("pg_catalog".into(), it.name.into(), it.arguments.clone()))?,
        };
        let rivals = self.candidates(&QualifiedName::bare(&name, 0), is_operator).ok()?;
        let has_types = matches!(kind, Kind::Regprocedure | Kind::Regoperator);
        let is_found = rivals.iter().any(|it| it.0 == oid) && (has_types || rivals.len() == 1);
        let qualifier = if is_found { String::new() } else { format!("{}.", quote_identifier(&schema)) };
        let name = if is_operator { name.as_str().into() } else { quote_identifier(&name) };
        let none = (is_operator && inputs.len() == 1).then(|| "NONE".into());
        let types: Vec<_> = none.into_iter().chain(inputs.into_iter().filter_map(type_name)).collect();
        Some(if has_types {
            format!("{qualifier}{name}({})", types.join(","))
        } else {
            format!("{qualifier}{name}")
        })
    }
}

/// Whether `pg_class` lists it.
fn is_relation(object: &Object) -> bool {
    object.schema().is_some()
        || matches!(object, Object::Type(it) if matches!(it.form, TypeForm::Composite(_)))
}

fn bare_name(text: &str) -> Result<String> {
    let name = Some(parse_qualified_name(text)?).filter(|name| name.qualifiers.is_empty());
    name.map(|name| name.name).ok_or_else(|| Error::new(INVALID_NAME, "invalid name syntax"))
}

/// The characters outside double quotes, with their offsets.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_quoted = false;
    text.char_indices().filter(move |&(_, character)| {
        is_quoted ^= character == '"';
        !is_quoted
    })
}

fn no_such_routine(text: &str, is_operator: bool) -> Error {
    let message = if is_operator {
        format!("operator does not exist: {text}")
    } else {
        format!("function \"{text}\" does not exist")
    };
    Error::new(UNDEFINED_FUNCTION, message)
}
