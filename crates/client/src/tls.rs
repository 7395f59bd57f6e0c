//! The client's side of TLS, and how far each `sslmode` trusts the server's certificate.
//!
//! In every mode the server must prove that it holds the certificate's key. Channel binding rests on that.

use std::fmt::Display;
use std::net::TcpStream;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::version::{TLS12, TLS13};
use rustls::{
    CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore, SignatureScheme,
    StreamOwned,
};
use stampede_base::sqlstate::CONNECTION_FAILURE;
use stampede_base::{Error, Result};

use crate::Options;
use crate::security::{Security, SslMode};

pub type TlsStream = StreamOwned<ClientConnection, TcpStream>;

/// The server must have agreed to TLS.
pub fn shake_hands(mut socket: TcpStream, options: &Options, security: &Security) -> Result<TlsStream> {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but needs no more than a C compiler"
    )]
    let provider = Arc::new(crypto::ring::default_provider());
    let verifier = Verifier {
        roots: Roots::read(options, security.mode)?,
        checks_name: security.mode == SslMode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    };
    let versions: &[_] = if security.allows_tls_1_2 { &[&TLS13, &TLS12] } else { &[&TLS13] };
    let builder =
        ClientConfig::builder_with_provider(provider).with_protocol_versions(versions).map_err(failed)?;
    let config =
        builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth();

    let name = match ServerName::try_from(options.get("host").unwrap_or_default()) {
        Ok(name) => name,
        Err(cause) if security.mode == SslMode::VerifyFull => return Err(failed(cause)),
        Err(_) => socket.peer_addr().map_err(failed)?.ip().into(),
    };
    let mut connection = ClientConnection::new(Arc::new(config), name).map_err(failed)?;
    while connection.is_handshaking() {
        connection.complete_io(&mut socket).map_err(failed)?;
    }
    Ok(StreamOwned::new(connection, socket))
}

/// What ties a login by SCRAM to this server's certificate.
pub fn channel_binding(stream: &TlsStream) -> Option<Vec<u8>> {
    stampede_wire::scram::channel_binding(stream.conn.peer_certificates()?.first()?)
}

fn failed(cause: impl Display) -> Error {
    Error::new(CONNECTION_FAILURE, format!("SSL error: {cause}"))
}

/// The certificates that the client trusts.
#[derive(Debug)]
struct Roots {
    certificates: Vec<CertificateDer<'static>>,
    store: RootCertStore,
}

impl Roots {
    /// As in libpq, a file that exists is used in the weaker modes too.
    fn read(options: &Options, mode: SslMode) -> Result<Option<Self>> {
        let path = options.file("sslrootcert", ".postgresql/root.crt").unwrap_or_default();
        if mode < SslMode::VerifyCa && !path.exists() {
            return Ok(None);
        }
        let certificates: Result<Vec<_>, _> =
            CertificateDer::pem_file_iter(&path).and_then(Iterator::collect);
        let certificates = certificates.map_err(|cause| {
            let message = format!("could not read root certificate file \"{}\": {cause}", path.display());
            Error::new(CONNECTION_FAILURE, message)
        })?;
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(certificates.iter().cloned());
        Ok(Some(Self { certificates, store }))
    }
}

#[derive(Debug)]
struct Verifier {
    roots: Option<Roots>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _revocation_status: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(own)?;
        if let Some(Roots { certificates, store }) = &self.roots {
            match verify_server_cert_signed_by_trust_anchor(
                &parsed,
                store,
                intermediates,
                now,
                self.algorithms.all,
            ) {
                // `openssl req -x509` marks a self-signed certificate as an authority. Its dates have been checked.
                Err(error) if is_authority(&error) && certificates.iter().any(|root| root == own) => {}
                Err(error) if is_authority(&error) => return Err(CertificateError::UnknownIssuer.into()),
                outcome => outcome?,
            }
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// Whether the complaint is that a server's certificate is also an authority's.
fn is_authority(error: &rustls::Error) -> bool {
    let rustls::Error::InvalidCertificate(CertificateError::Other(other)) = error else { return false };
    matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}
