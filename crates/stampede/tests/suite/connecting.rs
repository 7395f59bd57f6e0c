//! The client that replicas and `stampede top` use, against a server with TLS.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::*;
use libtest_mimic::Trial;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use stampede_client::{Connection, Options};

use crate::process::{PASSWORD, Server, Site};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        each_sslmode_checks_what_it_promises,
        a_self_signed_certificate_can_be_its_own_root,
        a_certificate_of_an_older_version_is_served,
        tls_1_2_gets_a_cipher_that_never_wears_out,
        a_server_without_tls_serves_only_clients_that_allow_it,
        top_needs_a_terminal,
    ]
}

const RULES: &str = "
    hostssl   all secure   127.0.0.1/32 scram-sha-256
    hostnossl all open     127.0.0.1/32 trust
    host      all clear    127.0.0.1/32 password
    host      all postgres 127.0.0.1/32 scram-sha-256";

/// Makes NAME.crt and NAME.key for `db.test`. Without an issuer it is a root, and signs itself.
fn certify(site: &Site, name: &str, issuer: Option<&Issuer<KeyPair>>) -> Issuer<'static, KeyPair> {
    let (mut subject, key) =
        (CertificateParams::new(["db.test".to_owned()]).unwrap(), KeyPair::generate().unwrap());
    subject.distinguished_name.push(DnType::CommonName, name);
    let certificate = if let Some(issuer) = issuer {
        subject.signed_by(&key, issuer)
    } else {
        subject.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        subject.self_signed(&key)
    };
    fs::write(site.path(&format!("{name}.crt")), certificate.unwrap().pem()).unwrap();
    let key_file = site.path(&format!("{name}.key"));
    fs::write(&key_file, key.serialize_pem()).unwrap();
    fs::set_permissions(key_file, fs::Permissions::from_mode(0o600)).unwrap();
    Issuer::new(subject, key)
}

fn serve_tls(site: &Site, extra: &[&str]) -> Server {
    fs::write(site.path("rules"), RULES).unwrap();
    let files = [("ssl_cert_file", "server.crt"), ("ssl_key_file", "server.key"), ("hba_file", "rules")];
    let [certificate, key, rules] = files.map(|(name, file)| format!("{name}={}", site.path(file).display()));
    site.serve(&[&["ssl=on", &certificate, &key, &rules], extra].concat())
}

/// Each case has options, and the version of TLS that they get or a part of the refusal.
fn check(site: &Site, server: &Server, cases: &[(&str, Result<&str, &str>)]) {
    for (given, expected) in cases {
        let base =
            format!("host=db.test hostaddr=127.0.0.1 port={} user=postgres dbname=postgres", server.port);
        let mut options = Options::parse(&format!("{base} sslrootcert=absent {given}")).unwrap();
        options.set("password", PASSWORD);
        options.set("sslrootcert", site.path(&options.get("sslrootcert").unwrap()).to_str().unwrap());
        let version = "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
        match (Connection::open(&options).and_then(|mut it| it.query(version)), expected) {
            (Ok(rows), Ok(version)) => assert_eq!(rows[0][0].as_deref().unwrap_or(""), *version, "{given}"),
            (Err(error), Err(part)) => assert!(error.message.contains(part), "{given}: {error}"),
            (outcome, _) => panic!("{given}: {outcome:?}"),
        }
    }
}

fn each_sslmode_checks_what_it_promises() {
    let site = Site::new();
    let root = certify(&site, "root", None);
    certify(&site, "stranger", None);
    certify(&site, "server", Some(&root));
    let server = serve_tls(&site, &[]);
    let mut owner = server.connect();
    for role in ["secure", "open", "clear"] {
        owner.query(&format!("CREATE USER {role} PASSWORD '{PASSWORD}'")).unwrap();
    }
    let cases = [
        ("sslmode=prefer", Ok("TLSv1.3")),
        ("sslmode=disable", Ok("")),
        ("sslmode=allow", Ok("")),
        ("sslmode=allow user=secure", Ok("TLSv1.3")),
        ("sslmode=prefer user=open", Ok("")),
        ("sslmode=require user=open", Err("no pg_hba.conf entry")),
        ("sslmode=require channel_binding=require", Ok("TLSv1.3")),
        ("sslmode=require channel_binding=disable", Ok("TLSv1.3")),
        ("sslmode=require user=clear", Ok("TLSv1.3")),
        ("sslmode=require channel_binding=require user=clear", Err("channel binding is required")),
        ("sslmode=prefer channel_binding=require user=open", Err("channel binding is required")),
        ("sslmode=require sslrootcert=stranger.crt", Err("UnknownIssuer")),
        ("sslmode=verify-ca", Err("root certificate file")),
        ("sslmode=verify-ca sslrootcert=rules", Err("UnknownIssuer")),
        ("sslmode=verify-ca sslrootcert=stranger.crt", Err("UnknownIssuer")),
        ("sslmode=verify-ca sslrootcert=root.crt host=other.test", Ok("TLSv1.3")),
        ("sslmode=verify-full sslrootcert=root.crt host=other.test", Err("not valid for name")),
        ("sslmode=verify-full sslrootcert=root.crt", Ok("TLSv1.3")),
        ("sslmode=verify", Err("invalid sslmode value")),
        ("sslcrl=revoked.pem", Err("not supported")),
    ];
    check(&site, &server, &cases);
}

fn a_self_signed_certificate_can_be_its_own_root() {
    let site = Site::new();
    certify(&site, "server", None);
    certify(&site, "stranger", None);
    let server = serve_tls(&site, &["ssl_max_protocol_version=TLSv1.2"]);
    let cases = [
        ("sslmode=verify-full sslrootcert=server.crt channel_binding=require", Ok("TLSv1.2")),
        ("sslmode=verify-full sslrootcert=server.crt host=other.test", Err("not valid for name")),
        ("sslmode=verify-ca sslrootcert=stranger.crt", Err("UnknownIssuer")),
        ("sslmode=require ssl_min_protocol_version=TLSv1.3", Err("SSL error")),
    ];
    check(&site, &server, &cases);
}

fn a_certificate_of_an_older_version_is_served() {
    const VERSION_3: [u8; 5] = [0xA0, 3, 2, 1, 2];
    let site = Site::new();
    certify(&site, "server", None);
    let pem = fs::read_to_string(site.path("server.crt")).unwrap();
    let mut der =
        BASE64_STANDARD.decode(pem.lines().filter(|it| !it.starts_with('-')).collect::<String>()).unwrap();
    let version =
        der.windows(VERSION_3.len()).position(|bytes| bytes == VERSION_3).unwrap() + VERSION_3.len() - 1;
    der[version] = 0;
    let pem =
        format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(der));
    fs::write(site.path("server.crt"), pem).unwrap();
    assert_eq!(serve_tls(&site, &[]).connect().query("SHOW ssl").unwrap(), ["on"]);
}

fn tls_1_2_gets_a_cipher_that_never_wears_out() {
    let site = Site::new();
    certify(&site, "server", None);
    let server = serve_tls(&site, &["ssl_max_protocol_version=TLSv1.2"]);
    let given = format!("host=127.0.0.1 port={} user=postgres sslmode=require", server.port);
    let mut options = Options::parse(&given).unwrap();
    options.set("password", PASSWORD);
    let mut connection = Connection::open(&options).unwrap();
    let rows = connection.query("SELECT cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()").unwrap();
    assert!(rows[0][0].as_deref().unwrap().contains("CHACHA20"), "{rows:?}");
}

fn a_server_without_tls_serves_only_clients_that_allow_it() {
    let site = Site::new();
    let cases = [
        ("sslmode=prefer", Ok("")),
        ("sslmode=require", Err("server does not support SSL")),
        ("sslmode=prefer channel_binding=require", Err("channel binding is required")),
    ];
    check(&site, &site.serve(&[]), &cases);
}

fn top_needs_a_terminal() {
    let site = Site::new();
    let finished = site.run(&["top", "-h", site.path("").to_str().unwrap(), "-p", "1"]);
    assert!(
        finished.code == Some(1) && finished.errors.contains("top needs a terminal"),
        "{}",
        finished.errors
    );
}
