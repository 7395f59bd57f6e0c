use super::*;

const APPLICANT: Applicant = Applicant {
    user: "ann",
    database: "shop",
    address: None,
    is_encrypted: false,
    replicates: false,
    is_member_of: &|role| role == "staff",
};

fn method(text: &str, applicant: Applicant) -> Option<Method> {
    Rules(parse::rules(text, Path::new("rules")).unwrap()).method_for(applicant).ok()
}

fn from(address: &str) -> Applicant<'static> {
    Applicant { address: address.parse().ok(), ..APPLICANT }
}

#[test]
fn the_first_matching_rule_decides() {
    let text = "local shop, \\\n other bob reject # no\nlocal all +staff peer\nlocal all all trust";
    assert_eq!(method(text, APPLICANT), Some(Method::Peer));
    assert_eq!(method(text, Applicant { user: "bob", ..APPLICANT }), None);
    assert_eq!(method(text, from("10.0.0.1")), None);
}

#[test]
fn networks_and_encryption_are_matched() {
    let text = "hostssl all all 10.1.0.0/16 md5\nhostnossl all all 10.0.0.0 255.0.0.0 password\nhost all all ::/0 trust";
    let encrypted = |address| Applicant { is_encrypted: true, ..from(address) };
    assert_eq!(method(text, encrypted("10.1.2.3")), Some(Method::Md5));
    assert_eq!(method(text, encrypted("10.2.2.3")), None);
    assert_eq!(method(text, from("10.1.2.3")), Some(Method::Password));
    assert_eq!(method(text, from("11.0.0.1")), None);
    assert_eq!(method(text, from("::1")), Some(Method::Trust));
}

#[test]
fn keywords_are_not_names() {
    let replica = Applicant { replicates: true, ..APPLICANT };
    assert_eq!(method("local all all trust", replica), None);
    assert_eq!(method("local replication all trust", replica), Some(Method::Trust));
    assert_eq!(
        method("local replication all trust", Applicant { database: "replication", ..APPLICANT }),
        None
    );
    assert_eq!(method("local \"all\" all trust", APPLICANT), None);
    assert_eq!(
        method("local samerole all trust", Applicant { database: "staff", ..APPLICANT }),
        Some(Method::Trust)
    );
}

#[test]
fn the_default_rules_ask_everyone_for_a_password() {
    for applicant in [APPLICANT, from("127.0.0.1"), from("2001:db8::1")] {
        assert_eq!(method(DEFAULT_RULES, applicant), Some(Method::Scram));
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    let lines = [
        "host all all trust",
        "host all all 10.0.0.0/33 trust",
        "host all all all peer",
        "local all /^a trust",
        "local all all trust,reject",
        "local all \"all trust",
        "hostssl all all all trust clientcert=verify-full",
    ];
    for line in lines {
        let error = parse::rules(&format!("# first\n{line}"), Path::new("rules")).err().expect(line);
        assert!(error.message.contains("line 2"), "{}", error.message);
    }
}

#[test]
fn mutant_rules_are_read_or_refused() {
    let corpus = [
        "local shop, \\\n \"an other\" bob,+staff peer # note\nlocal replication all trust",
        "hostssl sameuser all 10.1.0.0/16 scram-sha-256\nhostnossl all all 10.0.0.0 255.0.0.0 md5\nhost all all ::1/128 reject",
    ];
    stampede_fuzz::check_text(&corpus, 2000, |text| {
        if let Ok(rules) = parse::rules(text, Path::new("rules")).map(Rules) {
            let _ = [APPLICANT, from("10.1.2.3"), from("::1")].map(|applicant| rules.method_for(applicant));
        }
    });
}
