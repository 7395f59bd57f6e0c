//! The options of `WITH (…)`, and those of VACUUM and its kin.
//!
//! Options that steer PostgreSQL's autovacuum and TOAST are checked and kept, and have nothing to act on.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_PARAMETER_VALUE, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_catalog::{AccessMethod, Options};
use stampede_syntax::ast::{NamedOption, OptionValue};
use stampede_types::scalar::parse_bool;

#[derive(Clone, Copy)]
pub(super) enum Values {
    Boolean,
    BooleanOrAuto,
    OneOf(&'static [&'static str]),
    Integer(i32, i32),
    Real(f64, f64),
}

use Values::{Boolean, BooleanOrAuto, Integer, OneOf, Real};

pub(super) type Known = &'static [(&'static str, Values)];

pub(super) const TABLE_OPTIONS: Known = &[
    ("fillfactor", Integer(10, 100)),
    ("parallel_workers", Integer(0, 1024)),
    ("toast_tuple_target", Integer(128, 8160)),
    ("user_catalog_table", Boolean),
    ("vacuum_truncate", Boolean),
    ("vacuum_index_cleanup", BooleanOrAuto),
    ("vacuum_max_eager_freeze_failure_rate", Real(0.0, 1.0)),
    ("log_autovacuum_min_duration", Integer(-1, i32::MAX)),
    ("autovacuum_enabled", Boolean),
    ("autovacuum_analyze_scale_factor", Real(0.0, 100.0)),
    ("autovacuum_analyze_threshold", Integer(0, i32::MAX)),
    ("autovacuum_freeze_max_age", Integer(100_000, 2_000_000_000)),
    ("autovacuum_freeze_min_age", Integer(0, 1_000_000_000)),
    ("autovacuum_freeze_table_age", Integer(0, 2_000_000_000)),
    ("autovacuum_multixact_freeze_max_age", Integer(10_000, 2_000_000_000)),
    ("autovacuum_multixact_freeze_min_age", Integer(0, 1_000_000_000)),
    ("autovacuum_multixact_freeze_table_age", Integer(0, 2_000_000_000)),
    ("autovacuum_vacuum_cost_delay", Real(0.0, 100.0)),
    ("autovacuum_vacuum_cost_limit", Integer(1, 10_000)),
    ("autovacuum_vacuum_insert_scale_factor", Real(0.0, 100.0)),
    ("autovacuum_vacuum_insert_threshold", Integer(-1, i32::MAX)),
    ("autovacuum_vacuum_max_threshold", Integer(-1, i32::MAX)),
    ("autovacuum_vacuum_scale_factor", Real(0.0, 100.0)),
    ("autovacuum_vacuum_threshold", Integer(0, i32::MAX)),
];

/// These are checked and kept, and the planner goes by its own settings.
pub(super) const TABLESPACE_OPTIONS: Known = &[
    ("seq_page_cost", Real(0.0, f64::MAX)),
    ("random_page_cost", Real(0.0, f64::MAX)),
    ("effective_io_concurrency", Integer(0, 1000)),
    ("maintenance_io_concurrency", Integer(0, 1000)),
];

const BTREE_OPTIONS: Known = &[
    ("fillfactor", Integer(10, 100)),
    ("parallel_workers", Integer(0, 1024)),
    ("deduplicate_items", Boolean),
    ("vacuum_cleanup_index_scale_factor", Real(0.0, 1e10)),
];

const HASH_OPTIONS: Known = &[("fillfactor", Integer(10, 100)), ("parallel_workers", Integer(0, 1024))];

pub(super) fn index_options(method: AccessMethod) -> Known {
    match method {
        AccessMethod::BTree => BTREE_OPTIONS,
        AccessMethod::Hash => HASH_OPTIONS,
    }
}

pub(super) const VIEW_OPTIONS: Known = &[
    ("check_option", OneOf(&["local", "cascaded"])),
    ("security_barrier", Boolean),
    ("security_invoker", Boolean),
];

pub(super) const COLUMN_OPTIONS: Known =
    &[("n_distinct", Real(-1.0, f64::MAX)), ("n_distinct_inherited", Real(-1.0, f64::MAX))];

/// Checks `given`, and adds them to `options` in their canonical spelling.
pub(super) fn set_options(options: &mut Options, given: &[NamedOption], known: Known) -> Result<()> {
    let mut new = Options::new();
    for option in given {
        let (prefix, name) = option.name.split_once('.').map_or((None, &*option.name), |(a, b)| (Some(a), b));
        if let Some(prefix) = prefix.filter(|&prefix| prefix != "toast") {
            return Err(invalid(format!("unrecognized parameter namespace \"{prefix}\"")));
        }
        if option.name == "oids" {
            if boolean(option)? {
                return Err(Error::new(FEATURE_NOT_SUPPORTED, "tables declared WITH OIDS are not supported"));
            }
            continue;
        }
        let Some(&(_, values)) = known.iter().find(|(known, _)| *known == name) else {
            return Err(invalid(format!("unrecognized parameter \"{name}\"")));
        };
        let text = option.value.as_ref().map_or("true".into(), ToString::to_string);
        if new.insert(option.name.clone(), values.check(name, &text)?).is_some() {
            return Err(invalid(format!("parameter \"{name}\" specified more than once")));
        }
    }
    options.extend(new.iter().map(|(name, value)| (name.clone(), value.clone())));
    Ok(())
}

pub(super) fn new_options(given: &[NamedOption], known: Known) -> Result<Options> {
    let mut options = Options::new();
    set_options(&mut options, given, known).map(|()| options)
}

pub(super) fn reset_options(options: &mut Options, given: &[NamedOption]) -> Result<()> {
    if given.iter().any(|option| option.value.is_some()) {
        return Err(Error::new(SYNTAX_ERROR, "RESET must not include values for parameters"));
    }
    for option in given {
        options.remove(&option.name);
    }
    Ok(())
}

/// The value of a statement's option that is on if it is merely named.
pub(crate) fn boolean(option: &NamedOption) -> Result<bool> {
    let text = option.value.as_ref().map(OptionValue::to_string).map(|text| text.to_ascii_lowercase());
    match text.as_deref() {
        None | Some("true" | "on" | "1") => Ok(true),
        Some("false" | "off" | "0") => Ok(false),
        Some(_) => Err(Error::new(SYNTAX_ERROR, format!("{} requires a Boolean value", option.name))),
    }
}

pub(super) fn value_of(options: &[NamedOption], name: &str) -> Option<String> {
    options.iter().find(|option| option.name == name)?.value.as_ref().map(ToString::to_string)
}

pub(super) fn conflicting_options() -> Error {
    Error::new(SYNTAX_ERROR, "conflicting or redundant options")
}

pub(crate) fn unrecognized(command: &str, option: &NamedOption) -> Error {
    Error::new(SYNTAX_ERROR, format!("unrecognized {command} option \"{}\"", option.name)).at(option.offset)
}

impl Values {
    fn check(self, name: &str, text: &str) -> Result<String> {
        let malformed = |kind| invalid(format!("invalid value for {kind} option \"{name}\": {text}"));
        let out_of_bounds = |low: String, high: String| {
            invalid(format!("value {text} out of bounds for option \"{name}\""))
                .detail(format!("Valid values are between \"{low}\" and \"{high}\"."))
        };
        let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        match self {
            OneOf(words) if words.iter().any(|word| text.eq_ignore_ascii_case(word)) => {}
            OneOf(words) => {
                return Err(
                    malformed("enum").detail(format!("Valid values are \"{}\".", words.join("\" and \"")))
                );
            }
            BooleanOrAuto if text.eq_ignore_ascii_case("auto") => {}
            BooleanOrAuto => drop(parse_bool(text.as_bytes()).ok_or_else(|| malformed("enum"))?),
            Boolean => drop(parse_bool(text.as_bytes()).ok_or_else(|| malformed("boolean"))?),
            Integer(low, high) => {
                let rounded = number.and_then(|number| i32::try_from(number.round_ties_even() as i64).ok());
                return match rounded.ok_or_else(|| malformed("integer"))? {
                    number if (low..=high).contains(&number) => Ok(number.to_string()),
                    _ => Err(out_of_bounds(low.to_string(), high.to_string())),
                };
            }
            Real(low, high) => {
                if !(low..=high).contains(&number.ok_or_else(|| malformed("floating point"))?) {
                    return Err(out_of_bounds(format!("{low:.6}"), format!("{high:.6}")));
                }
            }
        }
        Ok(text.into())
    }
}

fn invalid(message: String) -> Error {
    Error::new(INVALID_PARAMETER_VALUE, message)
}
