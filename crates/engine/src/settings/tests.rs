//! The expected values and messages are PostgreSQL's.

use super::*;

fn assigned(name: &str, text: &str) -> String {
    let mut settings = Settings::new().unwrap();
    match settings.assign(name, text, Source::Session) {
        Ok(()) => settings.show(name).unwrap(),
        Err(error) => format!("{}: {}", error.code.as_str(), error.message),
    }
}

#[test]
fn values_are_shown_in_their_canonical_form() {
    for (name, text, shown) in [
        ("work_mem", "4096", "4MB"),
        ("work_mem", "1.5 GB", "1536MB"),
        ("work_mem", "0x400", "1MB"),
        ("min_parallel_table_scan_size", "100kB", "96kB"),
        ("statement_timeout", "120s", "2min"),
        ("statement_timeout", "1500us", "2ms"),
        ("statement_timeout", "0", "0"),
        ("ENABLE_SEQSCAN", "f", "off"),
        ("synchronous_commit", "false", "off"),
        ("random_page_cost", "12345678", "1.23457e+07"),
        ("cpu_tuple_cost", "1e-3", "0.001"),
        ("timezone", "europe/paris", "Europe/Paris"),
        ("client_encoding", "unicode", "UTF8"),
        ("application_name", "é", r"\xc3\xa9"),
        ("jit", "true", "on"),
        ("geqo_threshold", "20", "20"),
        ("gin_pending_list_limit", "8192", "8MB"),
        ("log_min_error_statement", "PANIC", "panic"),
        ("app.Tenant", "x", "x"),
    ] {
        assert_eq!(assigned(name, text), shown, "{name} = {text}");
    }
}

#[test]
fn bad_values_are_refused() {
    for (name, text, error) in [
        (
            "work_mem",
            "1",
            r#"22023: 1 kB is outside the valid range for parameter "work_mem" (64 kB .. 2147483647 kB)"#,
        ),
        ("work_mem", "1mb", r#"22023: invalid value for parameter "work_mem": "1mb""#),
        ("work_mem", "9TB", r#"22023: invalid value for parameter "work_mem": "9TB""#),
        (
            "seq_page_cost",
            "-1",
            r#"22023: -1 is outside the valid range for parameter "seq_page_cost" (0 .. 1.79769e+308)"#,
        ),
        ("jit", "maybe", r#"22023: parameter "jit" requires a Boolean value"#),
        ("timezone", "Mars", r#"22023: invalid value for parameter "TimeZone": "Mars""#),
        (
            "shared_buffers",
            "1GB",
            r#"55P02: parameter "shared_buffers" cannot be changed without restarting the server"#,
        ),
        ("server_version", "1", r#"55P02: parameter "server_version" cannot be changed"#),
        ("nope", "1", r#"42704: unrecognized configuration parameter "nope""#),
        ("a.1b", "1", r#"42602: invalid configuration parameter name "a.1b""#),
    ] {
        assert_eq!(assigned(name, text), error);
    }
}

#[test]
fn a_setting_that_would_change_results_is_not_ignored() {
    assert_eq!(assigned("standard_conforming_strings", "true"), "on");
    assert!(assigned("standard_conforming_strings", "off").starts_with("0A000"));
    assert!(assigned("zero_damaged_pages", "on").starts_with("0A000"));
}

#[test]
fn each_name_is_declared_once_with_a_default_in_its_domain() {
    assert_eq!(all().count(), declared::typed().len() + declared::untyped().len() + foreign::all().count());
    for setting in all() {
        let default = setting.default_value();
        assert_eq!(setting.domain.normalize(setting.name, default).unwrap(), default, "{}", setting.name);
    }
}
