//! Our explanation is the one shown, ahead of a provider's webhook and a CRD's own rule.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use data_encoding::BASE64;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::NODE_POOL;
use crate::support::*;

const VAGUE: &str = "spec.template.spec field is immutable";

/// Registers a webhook that refuses every template update in the namespace with 422, at once.
fn register_provider(ns: &Kubectl) {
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
    ns.store(json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "provider"},
        "webhooks": [{
            "name": "provider.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"url": url, "caBundle": BASE64.encode(identity.cert.pem().as_bytes())},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.namespace}},
            "rules": [{
                "apiGroups": ["infrastructure.cluster.x-k8s.io"],
                "apiVersions": ["*"],
                "resources": ["vspheremachinetemplates"],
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

#[test]
fn a_forced_apply_shows_our_message_and_deletes_nothing() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace("competitor");
    let template = |pool| cluster.generation.template("small", pool);
    let uid = || ns.get("vspheremachinetemplate/small")["metadata"]["uid"].take();
    ns.apply("", &template("/a")).ok();
    register_provider(&ns);
    eventually("the provider's webhook", || {
        let label = ns.kubectl("label vspheremachinetemplate/small a=b --dry-run=server");
        label.when(|it| it.stderr.contains(VAGUE))
    });
    let original = uid();

    for _ in 0..3 {
        let message = ns
            .apply("--force", &template("/b"))
            .denied("immutable-change");
        assert!(!message.contains(VAGUE), "{message}");
    }
    assert_eq!(uid(), original);

    // A controller goes round the guard, which shows what the provider's answer alone would do.
    ns.as_user(CONTROLLER)
        .apply("--force", &template("/b"))
        .ok();
    assert_ne!(uid(), original);
}

/// Under the upstream CRD a CEL rule refuses the first edit with 422, and nothing the second.
#[test]
fn hypershift_fields_are_explained_whether_or_not_their_crd_enforces_them() {
    let ns = Cluster::shared().namespace("competitor-cel");
    ns.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.33"));
    let in_place = json!({"spec": {"management": {"upgradeType": "InPlace"}}});
    let message = ns.patch(NODE_POOL, &in_place).denied("immutable-change");
    assert!(message.contains("upgradeType"), "{message}");

    let other = json!({"spec": {"networking": {"networkType": "Other"}}});
    let message = ns
        .patch("hostedcluster/prod", &other)
        .denied("immutable-change");
    assert!(message.contains("networkType"), "{message}");
}
