//! Rewrites a stored query in the canonical form that `stampede_syntax::print` lays out.
//!
//! The result means under the reader's search path, and with today's names, what the text meant when it was
//! stored. The query was bound then, so nothing is checked again here. Its tree is changed in place: this module
//! follows the names, and the binder proper gives each expression its types.

mod call;
mod expr;
mod from;
mod modify;
mod query;

use std::cell::Cell;
use std::collections::{HashSet, VecDeque};

use stampede_base::Result;
use stampede_catalog::References;
use stampede_syntax::ast::{self, ExprKind};
use stampede_syntax::print::Parts;
use stampede_types::Type;

use crate::binder::Binder;
use crate::range::Range;
use crate::scope::Level;
use crate::stored::Naming;
use crate::{Parameters, Resolver};

/// A name and a type.
type Output = (String, Type);

/// The parameters of the function whose body a query is.
#[derive(Clone, Copy, Default)]
pub struct Inputs<'a> {
    pub function: &'a str,
    /// A name is empty if there is none.
    pub parameters: &'a [(String, Type)],
}

/// `names` are what the outputs are called now, where they have been named apart from the query.
pub fn canonical_query(
    query: &mut ast::Query,
    names: &[String],
    references: &References,
    inputs: Inputs<'_>,
    resolver: &dyn Resolver,
) -> Result<Parts> {
    let mut rewriter = Rewriter::new(references, inputs, resolver);
    rewriter.settled_query(query, query::Labels { names, are_visible: true })?;
    Ok(rewriter.parts)
}

/// The same for a statement of a function's body.
pub fn canonical_statement(
    statement: &mut ast::Statement,
    references: &References,
    inputs: Inputs<'_>,
    resolver: &dyn Resolver,
) -> Result<Parts> {
    let mut rewriter = Rewriter::new(references, inputs, resolver);
    rewriter.statement(statement)?;
    Ok(rewriter.parts)
}

/// The same for the expression after RETURN.
pub fn canonical_expression(
    expr: &mut ast::Expr,
    ty: Type,
    references: &References,
    inputs: Inputs<'_>,
    resolver: &dyn Resolver,
) -> Result<Parts> {
    let mut rewriter = Rewriter::new(references, inputs, resolver);
    rewriter.expr_as(expr, ty)?;
    Ok(rewriter.parts)
}

struct Rewriter<'a> {
    /// Its one range has a column for each part of the expression in hand.
    binder: Binder<'a>,
    references: &'a References,
    inputs: Inputs<'a>,
    parts: Parts,
    /// Outermost first.
    scopes: Vec<Scope>,
    /// How often a column of the innermost query has been named, which tells whether a function is LATERAL.
    sibling_reads: Cell<usize>,
}

#[derive(Default)]
struct Scope {
    items: Vec<Item>,
    /// The items before this one are out of sight.
    first_visible: usize,
    common_tables: Vec<(String, Vec<Output>)>,
    /// The names that the items are shown under, which no inner query may use.
    taken: HashSet<String>,
    /// Those of the items that are still to come.
    planned: VecDeque<String>,
    /// A column that a join matches by name must keep the name.
    joined_names: HashSet<String>,
    has_natural_join: bool,
    qualifies_columns: bool,
}

/// An item of FROM.
struct Item {
    written: Option<String>,
    shown: String,
    columns: Vec<Slot>,
    /// These, and in their places those that tables have gained since the text was written.
    present_columns: Vec<Slot>,
    /// Those that `*` leaves out.
    system_columns: Vec<Slot>,
    /// That of a table or a view.
    row_type: Option<Type>,
    /// False inside a join.
    offers_columns: bool,
    /// It is a function that gives a plain value, which its name stands for.
    is_scalar: bool,
}

#[derive(Clone)]
struct Slot {
    /// Empty for a column that is newer than the text.
    written: String,
    /// The qualifier and the name. A column that a join merges may have no qualifier.
    shown: Vec<String>,
    ty: Type,
}

impl Slot {
    fn is_newer(&self) -> bool {
        self.written.is_empty()
    }

    fn name(&self) -> &str {
        self.shown.last().map_or("", String::as_str)
    }
}

impl Item {
    fn new(written: Option<String>, shown: String, present_columns: Vec<Slot>) -> Self {
        Self {
            written,
            shown,
            columns: present_columns.iter().filter(|slot| !slot.is_newer()).cloned().collect(),
            present_columns,
            system_columns: Vec::new(),
            row_type: None,
            offers_columns: true,
            is_scalar: false,
        }
    }
}

impl<'a> Rewriter<'a> {
    fn new(references: &'a References, inputs: Inputs<'a>, resolver: &'a dyn Resolver) -> Self {
        let mut binder = Binder::new(resolver, Parameters::None);
        (binder.inlined_calls, binder.keeps_rows_whole) = (None, true);
        binder.naming = Naming::Recorded(references.clone());
        binder.levels.push(Level { ranges: vec![Range::new(None, Vec::new())], ..Level::default() });
        Self {
            binder,
            references,
            inputs,
            parts: Parts::default(),
            scopes: Vec::new(),
            sibling_reads: Cell::new(0),
        }
    }

    /// Only the outermost query may leave out a qualifier: in a subquery, the bare name could mean another column.
    fn shown(&self, slot: &Slot) -> ExprKind {
        let is_bare = matches!(&self.scopes[..], [only] if !only.qualifies_columns);
        ExprKind::Column(slot.shown[if is_bare { slot.shown.len() - 1 } else { 0 }..].to_vec())
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("clauses are rewritten inside a query")
    }
}

fn node(kind: ExprKind) -> ast::Expr {
    ast::Expr { kind, offset: 0 }
}

fn ident(name: &str) -> ast::Ident {
    ast::Ident { name: name.into(), offset: 0 }
}

/// `name`, or if that is taken the first of `name_1`, `name_2`… that is not.
fn unique_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (1_u64..).map(|number| {
        let suffix = format!("_{number}");
        format!(
            "{}{suffix}",
            &name[..name.floor_char_boundary(stampede_catalog::MAX_NAME_BYTES - suffix.len())]
        )
    });
    std::iter::once(name.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}
