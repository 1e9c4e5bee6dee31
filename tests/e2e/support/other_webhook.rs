//! Another party's validating webhook, beside the guard's.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use data_encoding::BASE64;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::Kubectl;

pub const VAGUE: &str = "spec.template.spec field is immutable";

/// Registers a webhook that refuses every update of `resource` in the namespace with 422, at once.
pub fn register_provider(ns: &Kubectl, group: &str, resource: &str) {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let chain = vec![identity.cert.der().clone()];
    let key = identity.signing_key.serialize_der().try_into().unwrap();
    #[expect(deprecated, reason = "ring is the only provider")]
    let config = ServerConfig::builder().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(chain, key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            refuse(config.clone(), stream).ok();
        }
    });
    let address = json!({"url": url, "caBundle": BASE64.encode(identity.cert.pem().as_bytes())});
    register_webhook(ns, group, resource, address);
}

pub fn register_webhook(ns: &Kubectl, group: &str, resource: &str, address: Value) {
    ns.store(json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": format!("provider-{}", ns.namespace)},
        "webhooks": [{
            "name": "provider.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": address,
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.namespace}},
            "rules": [{
                "apiGroups": [group],
                "apiVersions": ["*"],
                "resources": [resource],
                "operations": ["UPDATE"],
            }],
        }],
    }));
}

fn refuse(config: Arc<ServerConfig>, stream: TcpStream) -> io::Result<()> {
    let connection = ServerConnection::new(config).unwrap();
    let mut stream = BufReader::new(StreamOwned::new(connection, stream));
    let head = (&mut stream).lines().map_while(Result::ok);
    let length = head
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())
        .last();
    let review: Value = serde_json::from_reader((&mut stream).take(length.unwrap_or(0)))?;
    let reply = json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "response": {
            "uid": review["request"]["uid"],
            "allowed": false,
            "status": {"code": 422, "reason": "Invalid", "message": VAGUE},
        },
    })
    .to_string();
    let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length";
    write!(stream.get_mut(), "{head}: {}\r\n\r\n{reply}", reply.len())
}
