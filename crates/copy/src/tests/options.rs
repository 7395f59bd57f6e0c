use super::*;

fn assert_refused(direction: Direction, cases: &[(&str, &str)]) {
    for (options, expected) in cases {
        let error = parse_options(direction, options).unwrap_err();
        assert_eq!(format!("{:?} {}", error.code, error.message), *expected);
    }
}

#[test]
fn bad_values_are_refused() {
    assert_refused(
        Direction::From,
        &[
            ("format=csv format=csv", "42601 conflicting or redundant options"),
            ("format=CSV", "22023 COPY format \"CSV\" not recognized"),
            ("format", "42601 format requires a parameter"),
            ("foo=1", "42601 option \"foo\" not recognized"),
            ("freeze=2", "42601 freeze requires a Boolean value"),
            ("header=foo", "42601 header requires a Boolean value or \"match\""),
            ("on_error=x", "22023 COPY ON_ERROR \"x\" not recognized"),
            ("reject_limit=0", "22023 REJECT_LIMIT (0) must be greater than zero"),
            ("reject_limit=x", "22P02 invalid input syntax for type bigint: \"x\""),
            ("encoding=x", "22023 argument to option \"encoding\" must be a valid encoding name"),
            ("force_null=1", "22023 argument to option \"force_null\" must be a list of column names"),
            ("delimiter=ab", "0A000 COPY delimiter must be a single one-byte character"),
            ("delimiter=a", "22023 COPY delimiter cannot be \"a\""),
            ("null=\r", "22023 COPY null representation cannot use newline or carriage return"),
        ],
    );
}

#[test]
fn options_that_do_not_go_together_are_refused() {
    assert_refused(
        Direction::From,
        &[
            ("reject_limit=1", "22023 COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE"),
            ("format=binary null=x", "42601 cannot specify NULL in BINARY mode"),
            ("format=binary header", "0A000 cannot specify HEADER in BINARY mode"),
            ("format=binary on_error=ignore", "42601 only ON_ERROR STOP is allowed in BINARY mode"),
            ("quote=x", "0A000 COPY QUOTE requires CSV mode"),
            ("format=csv quote=,", "22023 COPY delimiter and quote must be different"),
            ("format=csv force_quote=*", "0A000 COPY FORCE_QUOTE cannot be used with COPY FROM"),
            ("null=a\tb", "22023 COPY delimiter character must not appear in the NULL specification"),
            (
                "format=csv default=\"",
                "0A000 CSV quote character must not appear in the DEFAULT specification",
            ),
            ("default=\\N", "0A000 NULL specification and DEFAULT specification cannot be the same"),
        ],
    );
    assert_refused(
        Direction::To,
        &[
            ("header=match", "0A000 cannot use \"match\" with HEADER in COPY TO"),
            ("freeze", "22023 COPY FREEZE cannot be used with COPY TO"),
            ("on_error=stop", "22023 COPY ON_ERROR cannot be used with COPY TO"),
            ("default=x", "0A000 COPY DEFAULT cannot be used with COPY TO"),
        ],
    );
}

#[test]
fn a_forced_column_must_be_copied() {
    let options = parse_options(Direction::To, "format=csv force_quote=(b)").unwrap();
    let error = Encoder::new(options, columns(&[Type::TEXT]), Formats::default()).err().unwrap();
    assert_eq!(error.message, "FORCE_QUOTE column \"b\" not referenced by COPY");
}
