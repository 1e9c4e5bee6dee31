//! The floor: an axum and rustls server that only parses the uid, and allows.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use axum::{Router, body::Bytes, routing::post};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use serde::Deserialize;

use crate::support::{Process, Scratch, free_port};

#[expect(deprecated, reason = "it is the guard's provider too")]
pub fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// A certificate for `localhost` and its key, which both servers use.
pub fn certificate() -> Scratch {
    let (scratch, made) = (
        Scratch::new(),
        rcgen::generate_simple_self_signed(["localhost".into()]).unwrap(),
    );
    scratch.write("tls.crt", made.cert.pem());
    scratch.write("tls.key", made.signing_key.serialize_pem());
    scratch
}

/// Starts it in a process of its own, and gives its port.
pub fn start(certificate: &Scratch) -> (Process, u16) {
    let port = free_port();
    let mut command = Command::new(std::env::current_exe().unwrap());
    let mut process = Process::start(
        command
            .args(["floor", &port.to_string()])
            .arg(certificate.path("")),
        &certificate.path("floor.log"),
    );
    process.wait_until("the floor listened", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    (process, port)
}

#[tokio::main]
pub async fn serve(port: u16, folder: &Path) {
    let chain = vec![CertificateDer::from_pem_file(folder.join("tls.crt")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(folder.join("tls.key")).unwrap();
    let config = rustls::ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .unwrap();
    let (acceptor, router) = (
        tokio_rustls::TlsAcceptor::from(Arc::new(config)),
        Router::new().route("/validate", post(allow)).with_state(()),
    );
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port))
        .await
        .unwrap();
    while let Ok((socket, _)) = listener.accept().await {
        let (acceptor, service) = (
            acceptor.clone(),
            TowerToHyperService::new(Router::clone(&router)),
        );
        tokio::spawn(async move {
            socket.set_nodelay(true).ok()?;
            let stream = TokioIo::new(acceptor.accept(socket).await.ok()?);
            hyper::server::conn::http1::Builder::new()
                .serve_connection(stream, service)
                .await
                .ok()
        });
    }
}

async fn allow(body: Bytes) -> String {
    #[derive(Deserialize)]
    struct Review {
        request: Request,
    }
    #[derive(Deserialize)]
    struct Request {
        uid: String,
    }
    let uid = serde_json::from_slice::<Review>(&body).unwrap().request.uid;
    format!(
        r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{{"uid":"{uid}","allowed":true}}}}"#
    )
}
