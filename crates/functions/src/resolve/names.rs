//! The names of built-in functions' parameters and results.

/// The names of a function's parameters, and after a `=` the text of each default.
pub fn parameter_names(function: &str) -> impl Iterator<Item = (&'static str, Option<&'static str>)> + Clone {
    let list = match function {
        "make_interval" => "years=0 months=0 weeks=0 days=0 hours=0 mins=0 secs=0",
        "make_date" => "year month day",
        "make_time" => "hour min sec",
        "make_timestamp" | "make_timestamptz" => "year month mday hour min sec timezone",
        "random" => "min max",
        "random_normal" => "mean=0 stddev=1",
        "parse_ident" => "str strict",
        "json_strip_nulls" | "jsonb_strip_nulls" => "target strip_in_arrays",
        "jsonb_set" => "jsonb_in path replacement create_if_missing",
        "jsonb_set_lax" => "jsonb_in path replacement create_if_missing=true null_value_treatment",
        "jsonb_insert" => "jsonb_in path replacement insert_after",
        _ if function.starts_with("jsonb_path_") => "target path vars={} silent",
        "array_sort" => "array descending nulls_first",
        "regexp_like"
        | "regexp_match"
        | "regexp_matches"
        | "regexp_split_to_array"
        | "regexp_split_to_table" => "string pattern flags",
        "regexp_count" => "string pattern start flags",
        "regexp_instr" => "string pattern start N endoption flags subexpr",
        "regexp_substr" => "string pattern start N flags subexpr",
        "pg_backup_start" => "label fast",
        "pg_backup_stop" => "wait_for_archive",
        "pg_promote" => "wait=true wait_seconds",
        "pg_create_physical_replication_slot" => "slot_name immediately_reserve=false temporary",
        "pg_drop_replication_slot" => "slot_name",
        "pg_replication_slot_advance" => "slot_name upto_lsn",
        _ => "",
    };
    list.split_terminator(' ')
        .map(|it| it.split_once('=').map_or((it, None), |(name, value)| (name, Some(value))))
}

/// The name of a function's one column in FROM, if it is not the function's own.
pub fn result_name(function: &str) -> Option<&'static str> {
    (function.starts_with("json") && function.contains("_array_elements")).then_some("value")
}
