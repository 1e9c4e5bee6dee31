//! A kubelet's request for a certificate.

use jiff::Timestamp;
use serde_json::Value;
use smol_str::SmolStr;
use x509_parser::prelude::{FromDer, X509CertificationRequest, parse_x509_pem};

use super::{condition, time};
use crate::engine::model::ObjectId;

const NODE_USER_PREFIX: &str = "system:node:";

#[derive(Clone, Debug, PartialEq)]
pub struct CertificateRequest {
    pub name: SmolStr,
    /// The node that it is for, or failing that the user who asked.
    pub node: SmolStr,
    pub purpose: Purpose,
    pub state: RequestState,
    pub created: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// For the kubelet's own port, which serves logs and terminals.
    Serving,
    /// For the kubelet's calls to the API server.
    Client,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestState {
    Unapproved,
    Unsigned,
    Issued,
}

impl CertificateRequest {
    /// Requests to other signers, and refused ones, say nothing about a kubelet that waits.
    pub(super) fn read(id: &ObjectId, object: &Value) -> Option<Self> {
        let spec = &object["spec"];
        let purpose = match spec["signerName"].as_str()? {
            "kubernetes.io/kubelet-serving" => Purpose::Serving,
            "kubernetes.io/kube-apiserver-client-kubelet" => Purpose::Client,
            _ => return None,
        };
        let is = |name| condition(object, name).is_some();
        let state = if is("Denied") || is("Failed") {
            return None;
        } else if !is("Approved") {
            RequestState::Unapproved
        } else if object["status"]["certificate"].is_null() {
            RequestState::Unsigned
        } else {
            RequestState::Issued
        };
        let user = spec["username"].as_str().unwrap_or(&id.name);
        // A node that is joining asks under a bootstrap identity, which others share.
        let node = user.strip_prefix(NODE_USER_PREFIX).map(SmolStr::from);
        Some(Self {
            name: id.name.clone(),
            node: node
                .or_else(|| subject_node(spec["request"].as_str()?))
                .unwrap_or_else(|| user.into()),
            purpose,
            state,
            created: time(&object["metadata"]["creationTimestamp"]),
        })
    }
}

fn subject_node(request: &str) -> Option<SmolStr> {
    let pem = data_encoding::BASE64.decode(request.as_bytes()).ok()?;
    let (_, pem) = parse_x509_pem(&pem).ok()?;
    let (_, request) = X509CertificationRequest::from_der(&pem.contents).ok()?;
    let subject = &request.certification_request_info.subject;
    let name = subject.iter_common_name().next()?.as_str().ok()?;
    name.strip_prefix(NODE_USER_PREFIX).map(SmolStr::from)
}
