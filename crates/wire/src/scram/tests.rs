use super::*;
use crate::tests::{Peer, message};

/// The example in RFC 7677.
const SALT: &str = "W22ZaJ0SNY7soEsUEjb6gQ==";
const CLIENT_FIRST: &str = "n,,n=user,r=rOprNGfwEbeRWgbNEkqO";
const SERVER_NONCE: &str = "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
const CLIENT_FINAL: &str = "c=biws,r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,\
                            p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=";

fn verifier(password: &str) -> Verifier {
    Verifier::derive(password, &BASE64_STANDARD.decode(SALT).unwrap(), 4096)
}

fn exchange(verifier: &Verifier, first: &str, last: &str) -> Result<Option<String>> {
    Challenge::new(first.as_bytes(), SERVER_NONCE, verifier, Binding::NotOffered)?.verify(last.as_bytes())
}

#[test]
fn only_the_right_password_passes_the_example_of_the_rfc() {
    let outcome = |verifier| exchange(&verifier, CLIENT_FIRST, CLIENT_FINAL).unwrap();
    assert_eq!(outcome(verifier("pencil")).unwrap(), "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
    assert!(outcome(verifier("pen\u{ad}cil")).is_some(), "a soft hyphen is normalised away");
    assert!(outcome(verifier("pencils")).is_none());
    assert!(outcome(Verifier::mock("user", b"secret")).is_none());
}

#[test]
fn verifiers_have_the_form_that_postgres_stores() {
    let stored = "SCRAM-SHA-256$4096:3mVPcU1caxmOHlFu+Ykoqg==$OwejHnUpbHHNKyOTdzWI+XQYVbWeGCscS5eQ6KVXVHU=:\
                  +eCk6yk3OtEh4WEk/8+KizgvnRmAGp992cYDWJijllY=";
    let parsed = Verifier::parse(stored).unwrap();
    assert_eq!(parsed.to_string(), stored);
    assert_eq!(Verifier::derive("pencil", &parsed.salt, parsed.iterations).to_string(), stored);
    assert!((0..stored.len()).all(|length| Verifier::parse(&stored[..length]).is_none()));
}

#[test]
fn a_mock_salt_is_stable_and_differs_between_users() {
    let salt = |user| Verifier::mock(user, b"secret").salt;
    assert_eq!(salt("ann"), salt("ann"));
    assert_ne!(salt("ann"), salt("bob"));
}

#[test]
fn malformed_messages_are_refused() {
    let verifier = verifier("pencil");
    for first in
        ["", "n,,", "p=tls-server-end-point,,n=,r=a", "n,a=root,n=,r=a", "n,,m=x,n=,r=a", "n,,n=,r=a b"]
    {
        assert!(
            Challenge::new(first.as_bytes(), SERVER_NONCE, &verifier, Binding::NotOffered).is_err(),
            "{first}"
        );
    }
    for (right, wrong) in [("biws", "eSws"), ("k0,", "k1,"), ("VQ=", ""), (",p=", ",q=")] {
        assert!(exchange(&verifier, CLIENT_FIRST, &CLIENT_FINAL.replace(right, wrong)).is_err(), "{wrong}");
    }
}

#[test]
fn a_recorded_exchange_cannot_be_used_again() {
    let length = (CLIENT_FIRST.len() as u32).to_be_bytes();
    let first = message(b'p', &[b"SCRAM-SHA-256\0", &length, CLIENT_FIRST.as_bytes()]);
    let mut peer = Peer::sending([first, message(b'p', &[CLIENT_FINAL.as_bytes()])]);
    let outcome =
        authenticate(&mut Reader::default(), &mut peer, &mut Vec::new(), "user", &verifier("pencil"), None);
    assert_eq!(
        outcome.unwrap_err().to_string(),
        "FATAL:  invalid SCRAM response\nDETAIL:  Nonce does not match."
    );
    assert!(peer.received.starts_with(b"R\0\0\0\x17\0\0\0\x0aSCRAM-SHA-256\0\0R"));
}

#[test]
fn generated_passwords_differ() {
    assert_ne!(generate_password().unwrap(), generate_password().unwrap());
}

#[test]
fn an_offer_of_binding_that_was_stripped_on_the_way_is_noticed() {
    let begins = |first: &str, binding| {
        Challenge::new(first.as_bytes(), SERVER_NONCE, &verifier("a"), binding).is_ok()
    };
    assert!(begins("n,,n=,r=a", Binding::Declined));
    assert!(!begins("y,,n=,r=a", Binding::Declined));
    assert!(!begins("n,,n=,r=a", Binding::Chosen(b"hash")));
    assert!(begins("p=tls-server-end-point,,n=,r=a", Binding::Chosen(b"hash")));
}

#[test]
fn mutant_messages_and_verifiers_are_read_or_refused() {
    let verifier = verifier("pencil");
    stampede_fuzz::check_text(&[CLIENT_FIRST, CLIENT_FINAL, &verifier.to_string()], 2000, |text| {
        let _ = (exchange(&verifier, text, CLIENT_FINAL), exchange(&verifier, CLIENT_FIRST, text));
        Verifier::parse(text);
    });
}
