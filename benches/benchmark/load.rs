//! Full load over TLS, on 16 kept-alive HTTP/1.1 connections.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper_util::rt::TokioIo;
use rustls::pki_types::{CertificateDer, pem::PemObject};

use crate::support::Scratch;
use crate::{floor, quantile, usage};

const CONNECTIONS: usize = 16;

/// A server, the reviews that it is sent in turn, and what each answer must hold.
pub struct Load<'a> {
    pub pid: u32,
    pub port: u16,
    pub reviews: &'a [Bytes],
    pub expected: &'a str,
}

pub struct Measured {
    /// The server's CPU time for one review, in microseconds.
    pub cpu: f64,
    pub p99: f64,
}

impl Load<'_> {
    /// The client keeps to one thread, and so leaves the server a core.
    #[tokio::main(flavor = "current_thread")]
    pub async fn run(&self, certificate: &Scratch, requests: usize) -> Measured {
        let mut roots = rustls::RootCertStore::empty();
        roots
            .add(CertificateDer::from_pem_file(certificate.path("tls.crt")).unwrap())
            .unwrap();
        let connector = tokio_rustls::TlsConnector::from(Arc::new(
            rustls::ClientConfig::builder_with_provider(floor::provider())
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_root_certificates(roots)
                .with_no_client_auth(),
        ));
        let before = usage::cpu(self.pid);
        // A lone review would be timed with the handshakes of the idle connections.
        let connections = (0..CONNECTIONS.min(requests))
            .map(|first| self.connection(&connector, (first..requests).step_by(CONNECTIONS)));
        let waits = futures::future::join_all(connections)
            .await
            .into_iter()
            .flatten()
            .collect();
        let cpu = (usage::cpu(self.pid) - before) / requests as f64;
        Measured {
            cpu,
            p99: quantile(waits, 0.99),
        }
    }

    async fn connection(
        &self,
        connector: &tokio_rustls::TlsConnector,
        numbers: impl Iterator<Item = usize>,
    ) -> Vec<f64> {
        let socket = tokio::net::TcpStream::connect(("127.0.0.1", self.port))
            .await
            .unwrap();
        socket.set_nodelay(true).unwrap();
        let stream = connector
            .connect("localhost".try_into().unwrap(), socket)
            .await
            .unwrap();
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream))
            .await
            .unwrap();
        tokio::spawn(connection);
        let mut waits = Vec::new();
        for number in numbers {
            let request = http::Request::post("/validate?timeout=5s")
                .header("host", "localhost")
                .header("content-type", "application/json");
            let request = request
                .body(Full::new(self.reviews[number % self.reviews.len()].clone()))
                .unwrap();
            let sent = Instant::now();
            sender.ready().await.unwrap();
            let answer = sender
                .send_request(request)
                .await
                .unwrap()
                .collect()
                .await
                .unwrap()
                .to_bytes();
            waits.push(sent.elapsed().as_secs_f64() * 1e6);
            let answer = str::from_utf8(&answer).unwrap();
            assert!(
                answer.contains(self.expected),
                "{answer} lacks {}",
                self.expected
            );
        }
        waits
    }
}
