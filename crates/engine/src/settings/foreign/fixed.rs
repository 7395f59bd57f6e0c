//! Settings that cannot be ignored, with the values that describe what the server does.

use super::MAX;
use crate::settings::Access::{Reload, Start, Superuser, User};
use crate::settings::Domain::{Bool, Choice, Integer, List, Quantity, Text};
use crate::settings::units::{KILOBYTES, MILLISECONDS};
use crate::settings::{Effect, Setting};

pub(super) fn all() -> Vec<Setting> {
    let only = |name, access, domain, default: &str, allowed| {
        Setting::new(name, access, domain, default, Effect::Only(allowed))
            .about("Fixed", "Takes only the values that describe what the server does.")
    };
    vec![
        only("allow_system_table_mods", Superuser, Bool, "off", &["off"]),
        only("archive_library", Reload, Text, "", &[""]),
        only("array_nulls", User, Bool, "on", &["on"]),
        only(
            "backslash_quote",
            User,
            Choice(&["safe_encoding", "on", "off"]),
            "safe_encoding",
            &["safe_encoding", "on"],
        ),
        only("bonjour", Start, Bool, "off", &["off"]),
        only("data_sync_retry", Start, Bool, "off", &["off"]),
        only("default_table_access_method", User, Text, "heap", &["heap"]),
        only("default_with_oids", User, Bool, "off", &["off"]),
        only("exit_on_error", User, Bool, "off", &["off"]),
        only("external_pid_file", Start, Text, "", &[""]),
        only("ident_file", Start, Text, "", &[""]),
        only("ignore_checksum_failure", Superuser, Bool, "off", &["off"]),
        only("ignore_invalid_pages", Start, Bool, "off", &["off"]),
        only("local_preload_libraries", User, List, "", &[""]),
        only("max_prepared_transactions", Start, Integer(0, 262_143), "0", &["0"]),
        only("oauth_validator_libraries", Reload, List, "", &[""]),
        only("quote_all_identifiers", User, Bool, "off", &["off"]),
        only("recovery_min_apply_delay", Reload, Quantity(MILLISECONDS, 0, MAX), "0", &["0"]),
        only("scram_iterations", User, Integer(1, MAX), "4096", &["4096"]).reported(),
        only("session_preload_libraries", Superuser, List, "", &[""]),
        only("shared_preload_libraries", Start, List, "", &[""]),
        only("ssl_ca_file", Reload, Text, "", &[""]),
        only("ssl_crl_dir", Reload, Text, "", &[""]),
        only("ssl_crl_file", Reload, Text, "", &[""]),
        only("ssl_passphrase_command", Reload, Text, "", &[""]),
        only("standard_conforming_strings", User, Bool, "on", &["on"]).reported(),
        only("summarize_wal", Reload, Bool, "off", &["off"]),
        only("sync_replication_slots", Reload, Bool, "off", &["off"]),
        only("synchronized_standby_slots", Reload, Text, "", &[""]),
        only("synchronous_standby_names", Reload, Text, "", &[""]),
        only("temp_file_limit", Superuser, Quantity(KILOBYTES, -1, MAX), "-1", &["-1"]),
        only("timezone_abbreviations", User, Text, "Default", &["Default"]),
        only("track_commit_timestamp", Start, Bool, "off", &["off"]),
        only("transform_null_equals", User, Bool, "off", &["off"]),
        only("unix_socket_group", Start, Text, "", &[""]),
        only("unix_socket_permissions", Start, Integer(0, 511), "511", &["511"]),
        only(
            "wal_level",
            Start,
            Choice(&["minimal", "replica", "logical"]),
            "replica",
            &["minimal", "replica"],
        ),
        only("zero_damaged_pages", Superuser, Bool, "off", &["off"]),
    ]
}
