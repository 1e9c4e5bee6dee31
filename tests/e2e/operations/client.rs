//! A TLS client that sends what a test tells it to, and guards that need no cluster.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};

use crate::support::{Guard, Process, Scratch, binary, fixtures, objects};

const SERVICE: &str = "upgrade-guard.upgrade-guard.svc";

pub struct Ca(CertifiedIssuer<'static, KeyPair>);

/// A certificate and its key, as PEM.
pub struct Pair {
    pub cert: String,
    pub key: String,
}

impl Ca {
    pub fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn issue(&self) -> Pair {
        self.issue_until(2100)
    }

    pub fn issue_until(&self, year: i32) -> Pair {
        let key = KeyPair::generate().unwrap();
        let mut params =
            CertificateParams::new([SERVICE.to_owned(), "127.0.0.1".to_owned()]).unwrap();
        params.not_after = rcgen::date_time_ymd(year, 1, 1);
        Pair {
            cert: params.signed_by(&key, &self.0).unwrap().pem(),
            key: key.serialize_pem(),
        }
    }
}

/// The settings with which the API server would call: a `caBundle`, and maybe a certificate.
#[derive(Clone)]
pub struct Client(Arc<ClientConfig>);

impl Client {
    pub fn trusting(ca_pem: &str) -> Self {
        Self::with(ca_pem, None)
    }

    pub fn with(ca_pem: &str, own: Option<&Pair>) -> Self {
        let certificates = |pem: &str| {
            CertificateDer::pem_slice_iter(pem.as_bytes())
                .flatten()
                .collect::<Vec<_>>()
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates(ca_pem));
        #[expect(deprecated, reason = "the guard is built with ring")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots);
        Self(Arc::new(match own {
            Some(pair) => {
                let key = PrivateKeyDer::from_pem_slice(pair.key.as_bytes()).unwrap();
                config
                    .with_client_auth_cert(certificates(&pair.cert), key)
                    .unwrap()
            }
            None => config.with_no_client_auth(),
        }))
    }

    pub fn connect(&self, port: u16) -> io::Result<Connection> {
        let mut socket = TcpStream::connect(("127.0.0.1", port))?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(Duration::from_secs(60)))?;
        socket.set_write_timeout(Some(Duration::from_secs(60)))?;
        let mut tls = ClientConnection::new(self.0.clone(), SERVICE.try_into().unwrap()).unwrap();
        tls.complete_io(&mut socket)?;
        Ok(Connection(BufReader::new(StreamOwned::new(tls, socket))))
    }
}

pub struct Connection(BufReader<StreamOwned<ClientConnection, TcpStream>>);

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: String,
}

impl Connection {
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.0.get_mut().write_all(bytes.as_ref())?;
        self.0.get_mut().flush()
    }

    /// The head of a POST, with the body left to the caller.
    pub fn begin(&mut self, path: &str, length: usize) -> io::Result<()> {
        self.send(format!(
            "POST {path} HTTP/1.1\r\nHost: {SERVICE}\r\nContent-Length: {length}\r\n\r\n"
        ))
    }

    pub fn post(&mut self, path: &str, body: &str) -> io::Result<Response> {
        self.begin(path, body.len())?;
        // The server may answer, and hang up, before it has been sent everything.
        let sent = self.send(body);
        self.receive().map_err(|error| sent.err().unwrap_or(error))
    }

    pub fn receive(&mut self) -> io::Result<Response> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let head = head.to_lowercase();
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "));
        let mut body = String::new();
        (&mut self.0)
            .take(length.map_or(0, |length| length.parse().unwrap()))
            .read_to_string(&mut body)?;
        Ok(Response {
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            head,
            body,
        })
    }

    /// Asks about [`harmful_review`], and asserts the verdict.
    #[track_caller]
    pub fn assert_answers(&mut self) {
        self.post("/validate", &harmful_review("").to_string())
            .unwrap()
            .assert_denied();
    }
}

impl Response {
    #[track_caller]
    pub fn assert_denied(&self) {
        assert_eq!(self.status, 200, "{self:#?}");
        let review: Value = serde_json::from_str(&self.body).unwrap();
        assert_eq!(review["response"]["allowed"], false, "{review:#}");
        assert!(self.body.contains("[pool-upgrading]"), "{review:#}");
    }
}

/// A scale of a NodePool in mid-upgrade, with `padding` as an annotation of both objects.
pub fn harmful_review(padding: &str) -> Value {
    let mut old = objects(&fixtures::node_pool("workers", "4.15.33", "4.15.14")).remove(0);
    old["metadata"]["namespace"] = "clusters".into();
    old["metadata"]["annotations"] = json!({"note": padding});
    let mut new = old.clone();
    new["spec"]["replicas"] = 4.into();
    json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "request": {
            "uid": "1",
            "kind": {"group": "hypershift.openshift.io", "version": "v1beta1", "kind": "NodePool"},
            "resource": {"group": "hypershift.openshift.io", "version": "v1beta1", "resource": "nodepools"},
            "namespace": "clusters",
            "name": "workers",
            "operation": "UPDATE",
            "userInfo": {"username": "operator"},
            "object": new,
            "oldObject": old,
        },
    })
}

/// By the user `made-up`.
pub fn update_review(resource: &str, old: &Value, new: &Value) -> String {
    let (group, version) = old["apiVersion"].as_str().unwrap().split_once('/').unwrap();
    let request = json!({
        "uid": "1", "operation": "UPDATE", "userInfo": {"username": "made-up"},
        "resource": {"group": group, "version": version, "resource": resource},
        "namespace": old["metadata"]["namespace"], "name": old["metadata"]["name"],
        "oldObject": old, "object": new,
    });
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
        .to_string()
}

/// A `/scale` of the NodePool `workers`. It shows no version, so only the cache can refuse it.
pub fn scale_review(namespace: &str) -> Value {
    let scale = |replicas: u32| {
        json!({
            "apiVersion": "autoscaling/v1",
            "kind": "Scale",
            "metadata": {"namespace": namespace, "name": "workers"},
            "spec": {"replicas": replicas},
        })
    };
    let mut review = harmful_review("");
    let request = &mut review["request"];
    request["kind"] = json!({"group": "autoscaling", "version": "v1", "kind": "Scale"});
    request["subResource"] = "scale".into();
    request["namespace"] = namespace.into();
    (request["oldObject"], request["object"]) = (scale(3), scale(4));
    review
}

/// The files of a guard that judges from `--state` and serves a mounted certificate.
pub struct Offline {
    pub files: Scratch,
    pub ca: Ca,
}

impl Offline {
    pub fn new() -> Self {
        let offline = Self {
            files: Scratch::new(),
            ca: Ca::new("first"),
        };
        let state = fixtures::hosted("4.15.33", "4.15.33", "4.15.14");
        offline.files.write(
            "state.yaml",
            state.replace("metadata: {", "metadata: {namespace: clusters, "),
        );
        offline.mount(&offline.ca.issue());
        offline
    }

    pub fn mount(&self, pair: &Pair) {
        self.files.write("tls.crt", &pair.cert);
        self.files.write("tls.key", &pair.key);
    }

    pub fn tls_flags(&self) -> [String; 2] {
        [("cert", "tls.crt"), ("key", "tls.key")]
            .map(|(flag, file)| format!("--tls-{flag}={}", self.files.path(file).display()))
    }

    pub fn command(&self) -> Command {
        let mut command = binary();
        command.current_dir(self.files.path(""));
        command.args([
            "serve",
            "--state=state.yaml",
            "--tls-cert=tls.crt",
            "--tls-key=tls.key",
        ]);
        command
    }

    pub fn start(&self, flags: &[&str]) -> Guard {
        Guard::spawn(self.command().args(flags)).ready()
    }

    pub fn connect(&self, guard: &Guard) -> Connection {
        Client::trusting(&self.ca.pem())
            .connect(guard.port)
            .unwrap()
    }
}

/// Asserts that `serve` exits 2 in place of serving, and returns what it printed.
#[track_caller]
pub fn fails_to_start(serve: &mut Command) -> String {
    let scratch = Scratch::new();
    let mut process = Process::start(
        serve.arg("--probe-listen=127.0.0.1:0"),
        &scratch.path("log"),
    );
    assert_eq!(process.wait().code(), Some(2));
    process.log()
}

/// The lines of the guard's log with this message.
pub fn logged(guard: &Guard, message: &str) -> Vec<Value> {
    guard
        .log()
        .into_iter()
        .filter(|line| line["message"] == message)
        .collect()
}
