//! What the `pg_get_*def` functions ask for, in terms that the functions, the printer and the engine share.

/// What is asked of an object.
#[derive(Clone, Copy, Debug)]
pub enum Definition {
    /// One of its columns, counted from one, or with zero the whole statement.
    Index {
        column: i32,
    },
    Constraint,
    Trigger,
    View,
    Rule,
    Function(FunctionPart),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionPart {
    Whole,
    Arguments,
    /// The arguments without their defaults.
    Identity,
    Result,
    /// A body in the standard's form.
    Body,
    /// That of a parameter, counted from one.
    Default(i32),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Leaves out the parentheses that precedence makes needless.
    pub is_pretty: bool,
    /// Outputs and tables share a line while it is no longer than this.
    pub line_chars: usize,
}
