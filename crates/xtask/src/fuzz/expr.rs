//! Random expressions. Each is atomic or in parentheses, so it can stand anywhere.

use super::forms::{AGGREGATES, FORMS};
use super::generator::{Column, Generator, Scope};
use super::text::{optional, or_else};
use super::types::{BOOL, CONDITIONALS, INT, TYPES, Type};

const COMPARISONS: [&str; 9] = ["=", "=", "=", "=", "<>", "<", "<=", ">", ">="];

impl Generator {
    pub fn constant(&mut self, ty: Type) -> String {
        let value = ty.values[self.constants.usize(..ty.values.len())];
        match self.rng.u32(..12) {
            0 => format!("NULL::{}", ty.names[0]),
            1..=8 if ty == INT => format!("({value})"),
            _ => format!("'{value}'::{}", ty.names[0]),
        }
    }

    fn column(&mut self, ty: Type, columns: &[Column]) -> Option<String> {
        let fitting: Vec<_> = columns.iter().filter(|column| column.ty == ty).collect();
        self.rng.choice(fitting).map(|column| column.name.clone())
    }

    fn leaf(&mut self, ty: Type, scope: &Scope) -> String {
        let columns = if self.one_in(6) { &scope.outer_columns } else { &scope.columns };
        self.column(ty, columns).filter(|_| !self.one_in(8)).unwrap_or_else(|| self.constant(ty))
    }

    pub fn expr(&mut self, ty: Type, scope: &Scope, height: usize) -> String {
        let leaf = self.leaf(ty, scope);
        let whole = match self.rng.u32(..12) {
            _ if height == 0 => return leaf,
            _ if ty == BOOL => return self.condition(scope, height - 1),
            0..=5 => return leaf,
            6 | 7 if scope.depth > 0 => self.scalar_subquery(ty, scope),
            8 => self.one_of(&CONDITIONALS, ty, scope, height - 1),
            10 if scope.depth > 0 => self.one_of(&["SELECT $_ WHERE $b"], ty, scope, height - 1),
            9 if ty.is_scalar() => self.one_of(&FORMS, ty, scope, height - 1),
            _ => self.one_of(ty.forms, ty, scope, height - 1),
        };
        or_else(&format!("({whole})"), &leaf)
    }

    /// One of `forms`, with its places filled. An `@` is where DISTINCT may go.
    pub fn one_of(&mut self, forms: &[&str], own_type: Type, scope: &Scope, height: usize) -> String {
        let form = self.pick(forms).replace("(@", self.pick(&["(", "(", "(DISTINCT "]));
        let mut pieces = form.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let ty = TYPES.into_iter().find(|ty| piece.starts_with(ty.letter)).unwrap_or(own_type);
            text += &self.expr(ty, scope, height);
            text += &piece[1..];
        }
        text
    }

    /// An aggregate's call, if the type has any. It reads no outer column, which could make it the outer query's.
    pub fn aggregate(&mut self, ty: Type, scope: &Scope) -> Option<String> {
        let scope = Scope { columns: scope.columns.clone(), ..Scope::default() };
        let forms = if ty.is_scalar() && self.one_in(6) { &AGGREGATES[..] } else { ty.aggregates };
        let value = self.expr(ty, &scope, 1);
        let call = (!forms.is_empty()).then(|| self.one_of(forms, ty, &scope, 1).replace('#', &value))?;
        let filter = self.maybe(6, |this| format!(" FILTER (WHERE {})", this.condition(&scope, 0)));
        Some(if call.ends_with(')') { call + &filter } else { call })
    }

    pub fn condition(&mut self, scope: &Scope, height: usize) -> String {
        let whole = match (self.rng.u32(..16), self.rng.choice(&scope.columns)) {
            (0..=4, _) if height > 0 => {
                let (first, second) = (self.condition(scope, height - 1), self.condition(scope, height - 1));
                let word = self.pick(&["AND", "OR"]);
                return or_else(&format!("({first}{})", optional(&format!(" {word} {second}"))), &second);
            }
            (5, _) if height > 0 => format!("NOT {}", self.condition(scope, height - 1)),
            (6..=8, _) if scope.depth > 0 => self.subquery_test(scope),
            (9, _) => self.one_of(BOOL.forms, BOOL, scope, height.min(1)),
            (10, _) => {
                let types = self.some(3, Self::any_type);
                let (left, right) = (self.list(&types, scope, height), self.list(&types, scope, 0));
                format!("({left}) {} ({right})", self.pick(&COMPARISONS))
            }
            (_, Some(column)) => self.restriction(column, scope),
            (_, None) => self.leaf(BOOL, scope),
        };
        or_else(&format!("({whole})"), "true")
    }

    pub fn list(&mut self, types: &[Type], scope: &Scope, height: usize) -> String {
        types.iter().map(|&ty| self.expr(ty, scope, height)).collect::<Vec<_>>().join(", ")
    }

    /// A condition of the kind that an index serves.
    pub fn restriction(&mut self, Column { name, ty }: &Column, scope: &Scope) -> String {
        let not = self.pick(&["", "", "NOT "]);
        match self.rng.u32(..11) {
            10 if ty.is_scalar() => {
                let (operator, quantifier) = (self.pick(&COMPARISONS), self.pick(&["ANY", "ANY", "ALL"]));
                format!(
                    "{name} {operator} {quantifier} (ARRAY[{}])",
                    self.some(3, |this| this.leaf(*ty, scope)).join(", ")
                )
            }
            0 => format!("{name} IS {not}NULL"),
            1 => format!("{name} {not}IN ({})", self.some(4, |this| this.constant(*ty)).join(", ")),
            2 => format!("{name} {not}BETWEEN {} AND {}", self.constant(*ty), self.leaf(*ty, scope)),
            3 => format!("{name} IS {not}DISTINCT FROM {}", self.leaf(*ty, scope)),
            4 => format!("{name} {} {}", self.pick(&COMPARISONS), self.leaf(*ty, scope)),
            _ => format!("{name} {} {}", self.pick(&COMPARISONS), self.constant(*ty)),
        }
    }

    /// Compares a column of each side, mostly for equality.
    pub fn link(&mut self, left: &[Column], right: &[Column]) -> String {
        let pairs = left.iter().flat_map(|left| right.iter().map(move |right| (left, right)));
        let pairs: Vec<_> = pairs.filter(|(left, right)| left.ty == right.ty).collect();
        let Some((left, right)) = self.rng.choice(pairs) else { return "true".to_owned() };
        let operator = match self.rng.u32(..10) {
            0 | 1 => self.pick(&COMPARISONS),
            2 => "IS NOT DISTINCT FROM",
            _ => "=",
        };
        format!("{} {operator} {}", left.name, right.name)
    }

    fn subquery_test(&mut self, scope: &Scope) -> String {
        let types = self.some(2, Self::any_type);
        let types = if self.one_in(3) { &types[..] } else { &types[..1] };
        let (left, query) = (self.list(types, scope, 1), self.query(types, scope).sql);
        match self.rng.u32(..8) {
            7 => {
                let order = self.order_by((0..types.len()).map(|at| format!("c{at}")).collect());
                format!("({left}) {} (SELECT * FROM ({query}) q {order} LIMIT 1)", self.pick(&COMPARISONS))
            }
            0 | 1 => format!("EXISTS ({query})"),
            2 => format!("NOT EXISTS ({query})"),
            3 | 4 => format!("({left}) IN ({query})"),
            5 => format!("({left}) NOT IN ({query})"),
            _ => format!("({left}) {} {} ({query})", self.pick(&COMPARISONS), self.pick(&["ANY", "ALL"])),
        }
    }
}
