//! Finds a type's definition, as the session that the calling thread works for sees it.
//!
//! Each thread keeps what it has found until the catalog moves, so a look-up for each value writes to no
//! shared memory.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::backend::{self, Backend};
use stampede_base::sqlstate::{
    INVALID_BINARY_REPRESENTATION, INVALID_TEXT_REPRESENTATION, UNDEFINED_OBJECT, UNSAFE_NEW_ENUM_VALUE_USAGE,
};
use stampede_base::{Error, Oid, Result};

use super::{Labels, shapes};
use crate::{Collation, Kind, Type};

pub trait TypeCatalog: Send + Sync {
    /// Changes whenever an answer below may.
    fn version(&self) -> u64;

    fn definition(&self, oid: Oid) -> Option<Definition>;

    /// Fails if there is no such schema.
    fn find_type(&self, schema: Option<&str>, name: &str) -> Result<Option<Type>>;

    fn find_collation(&self, schema: Option<&str>, name: &str) -> Option<Collation>;

    fn default_collation(&self) -> Collation;

    fn casts(&self) -> Vec<DefinedCast>;

    /// The name of a collation that a user made, as SQL writes it.
    fn collation_name(&self, oid: Oid) -> Option<String>;
}

pub struct Definition {
    pub ty: Type,
    /// The name in `pg_type`.
    pub name: String,
    /// Quoted, and with the schema's if the search path would not find it.
    pub sql_name: String,
    /// What a domain is directly over.
    pub base: Option<Type>,
    pub collation: Collation,
    pub labels: Labels,
    /// The labels that others see, if this transaction has altered the enum.
    pub committed_labels: Option<Labels>,
    pub fields: Arc<[Field]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub collation: Collation,
}

#[derive(Clone, Copy)]
pub struct DefinedCast {
    pub source: Type,
    pub target: Type,
    /// Without one, a value is printed and read back.
    pub function: Option<Oid>,
    pub is_implicit: bool,
    pub is_assignment: bool,
}

struct Attached {
    /// No two sessions ever have the same.
    number: u64,
    catalog: Box<dyn TypeCatalog>,
}

struct Found {
    definition: Rc<Definition>,
    values_by_label: HashMap<Vec<u8>, Vec<u8>>,
}

#[derive(Default)]
struct Cache {
    /// The session's number and its catalog's version.
    stamp: (u64, u64),
    found: BTreeMap<Oid, Rc<Found>>,
    casts: Option<Rc<[DefinedCast]>>,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

pub fn attach_catalog(backend: &Backend, catalog: Box<dyn TypeCatalog>) {
    static SESSIONS: AtomicU64 = AtomicU64::new(1);
    backend.catalog.get_or_init(|| Box::new(Attached { number: SESSIONS.fetch_add(1, Relaxed), catalog }));
}

fn with_attached<T>(read: impl FnOnce(&Attached) -> Option<T>) -> Option<T> {
    backend::with_current(|backend| read(backend.catalog.get()?.downcast_ref()?))?
}

/// `use_cache` must not call the catalog, which may look a type up itself.
fn cached<T>(Attached { number, catalog }: &Attached, use_cache: impl FnOnce(&mut Cache) -> T) -> T {
    let stamp = (*number, catalog.version());
    CACHE.with_borrow_mut(|cache| {
        if cache.stamp != stamp {
            *cache = Cache { stamp, ..Cache::default() };
        }
        use_cache(cache)
    })
}

fn find(oid: Oid) -> Option<Rc<Found>> {
    with_attached(|attached| {
        cached(attached, |cache| cache.found.get(&oid).cloned()).or_else(|| {
            let definition = Rc::new(attached.catalog.definition(oid)?);
            let values_by_label =
                definition.labels.iter().map(|(value, label)| (label.into(), value.into())).collect();
            let found = Rc::new(Found { definition, values_by_label });
            CACHE.with_borrow_mut(|cache| cache.found.insert(oid, found.clone()));
            Some(found)
        })
    })
}

pub(super) fn definition_of(oid: Oid) -> Option<Rc<Definition>> {
    find(oid).map(|found| found.definition.clone())
}

impl Definition {
    /// As in PostgreSQL, a label can be used only once it has been committed.
    pub fn check_committed(&self, value: &[u8]) -> Result<()> {
        if self.committed_labels.as_ref().is_none_or(|labels| labels.label_of(value).is_some()) {
            return Ok(());
        }
        let message = format!(
            "unsafe use of new value \"{}\" of enum type {}",
            self.labels.label_of(value).unwrap_or_default(),
            self.sql_name
        );
        Err(Error::new(UNSAFE_NEW_ENUM_VALUE_USAGE, message)
            .hint("New enum values must be committed before they can be used."))
    }
}

impl DefinedCast {
    pub fn between(source: Type, target: Type) -> Option<Self> {
        let casts = with_attached(|attached| {
            cached(attached, |cache| cache.casts.clone()).or_else(|| {
                let casts = Some(attached.catalog.casts().into());
                CACHE.with_borrow_mut(|cache| cache.casts.clone_from(&casts));
                casts
            })
        })?;
        casts
            .iter()
            .find(|cast| (cast.source.oid(), cast.target.oid()) == (source.oid(), target.oid()))
            .copied()
    }
}

impl Collation {
    pub fn find_defined(schema: Option<&str>, name: &str) -> Option<Self> {
        with_attached(|attached| attached.catalog.find_collation(schema, name))
    }

    /// What `default` stands for in the session's database.
    pub fn of_database() -> Self {
        with_attached(|attached| Some(attached.catalog.default_collation())).unwrap_or_default()
    }

    /// The collation that orders a value of `ty` that is declared with this one.
    pub fn in_force(self, ty: Type) -> Self {
        if self.is_default() && ty.is_collatable() && ty.kind != Kind::Name {
            Self::of_database()
        } else {
            self.up_to_date()
        }
    }

    /// The name as SQL writes it, if a user made this collation.
    pub fn defined_name(self) -> Option<String> {
        let oid = self.defined_by()?;
        with_attached(|attached| attached.catalog.collation_name(oid))
    }
}

impl Type {
    /// A user's type or its array, or a relation's row type, by its name in `pg_type`.
    pub fn find_defined(schema: Option<&str>, name: &str) -> Result<Option<Self>> {
        with_attached(|attached| attached.catalog.find_type(schema, name).transpose()).transpose()
    }

    /// Of this type, or of its elements' type. `None` for a built-in type, and for one that has been dropped.
    pub fn definition(self) -> Option<Rc<Definition>> {
        definition_of(self.defined_by()?)
    }

    /// The names and types of a row's fields. `None` for a plain `record`, whose values carry only types.
    pub fn fields(self) -> Option<Arc<[Field]>> {
        match self.shape() {
            _ if !self.is_record() => None,
            Some(number) => shapes::fields_of(number),
            None => Some(self.base().definition()?.fields.clone()),
        }
    }

    /// Like [`Type::element`], but it also finds the domain that the elements of a domain's base type have.
    pub fn base_element(self) -> Self {
        match self.definition().filter(|_| self.is_domain()).and_then(|definition| definition.base) {
            Some(base) => base.base_element(),
            None => self.element(),
        }
    }

    /// The collation of a value that nothing else gives one.
    pub fn own_collation(self) -> Collation {
        self.definition().map(|definition| definition.collation).unwrap_or_default()
    }

    /// Whether a value of this type is, or has somewhere inside it, a value of a domain.
    pub fn holds_domain(self) -> bool {
        let any_holds = |fields: &[Field]| fields.iter().any(|field| field.ty.holds_domain());
        match self.shape() {
            Some(number) => shapes::fields_of(number).is_some_and(|fields| any_holds(&fields)),
            None => self.definition().is_some_and(|it| it.base.is_some() || any_holds(&it.fields)),
        }
    }

    pub(crate) fn with_enum_value(self, label: &[u8], take: impl FnOnce(&[u8])) -> Result<()> {
        let invalid = || {
            let label = String::from_utf8_lossy(label);
            let message = format!("invalid input value for enum {}: \"{label}\"", self.base());
            Error::new(INVALID_TEXT_REPRESENTATION, message)
        };
        let found = self.found_enum()?;
        let value = found.values_by_label.get(label).ok_or_else(invalid)?;
        found.definition.check_committed(value).map(|()| take(value))
    }

    pub(crate) fn print_enum(self, value: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let invalid =
            || Error::new(INVALID_BINARY_REPRESENTATION, format!("invalid internal value for enum {self}"));
        out.extend(self.found_enum()?.definition.labels.label_of(value).ok_or_else(invalid)?.bytes());
        Ok(())
    }

    fn found_enum(self) -> Result<Rc<Found>> {
        let missing = || Error::new(UNDEFINED_OBJECT, format!("type with OID {} does not exist", self.oid()));
        self.base().defined_by().and_then(find).ok_or_else(missing)
    }
}
