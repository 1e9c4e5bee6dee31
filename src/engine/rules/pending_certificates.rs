use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::{Action, Rule};
use crate::engine::facts::evidence::{CertificateRequest, Evidence, Purpose, RequestState};
use crate::engine::findings::{Detail, Finding, Remedy};
use crate::engine::fleet::View;
use crate::engine::model::text;

pub static RULE: Rule = Rule {
    id: "pending-certificates",
    default: Action::Warn,
    summary: "An upgrade would start while kubelets wait for their certificates.",
    page: "\
Kubernetes never approves a kubelet's serving certificate by itself. While the request is pending the
node stays Ready, but its logs and terminals fail. Without its client certificate a node cannot join,
or drops out. Whatever keeps these requests waiting will do the same to the nodes of an upgrade.

A node counts once it has waited five minutes, and until a later request of its own is issued. The
rule knows only the cluster that the guard runs in, or that `preflight` is pointed at.

**What to do:** check that each request comes from a node of yours, approve it, and mend the approver.
The guard never approves one.",
};

const GRACE: SignedDuration = SignedDuration::from_mins(5);
const MOST_NAMED: usize = 10;

pub fn look(view: &View, cluster: &str) -> Option<Finding> {
    let waits = waits(view);
    let mut nodes: Vec<_> = waits.iter().map(|wait| &wait.latest.node).collect();
    nodes.dedup();
    let verb = match nodes.len() {
        0 => return None,
        1 => "waits for a kubelet certificate",
        _ => "wait for kubelet certificates",
    };
    let named = &waits[..waits.len().min(MOST_NAMED)];
    let lines = waits.iter().map(|wait| wait.line(view.now));
    let finding = Finding::new(
        &RULE,
        format!("In {cluster}, {} {verb}", text::list(nodes, 3)),
    )
    .refusal("an upgrade cannot start yet")
    .caution("upgraded nodes are likely to wait too")
    .details(Detail::some_of("Waiting", lines, MOST_NAMED));
    Some(finding.details(approval(named)))
}

/// One node's wait for one certificate. A kubelet keeps asking, so it has many requests.
struct Wait<'a> {
    since: Timestamp,
    /// The one that the kubelet still watches.
    latest: &'a CertificateRequest,
}

fn waits<'a>(view: &View<'a>) -> Vec<Wait<'a>> {
    let mut by_node: BTreeMap<_, Vec<&CertificateRequest>> = BTreeMap::new();
    for evidence in view.evidence() {
        if let Evidence::Certificate(request) = evidence {
            let key = (&request.node, request.purpose);
            by_node.entry(key).or_default().push(request);
        }
    }
    let wait = |mut requests: Vec<&'a CertificateRequest>| {
        let is_issued = |request: &&CertificateRequest| request.state == RequestState::Issued;
        requests.sort_by_key(|request| (request.created, is_issued(request)));
        let unanswered = requests.rsplit(is_issued).next()?;
        let since = unanswered.iter().find_map(|request| request.created)?;
        let latest = unanswered.last()?;
        (view.now.duration_since(since) > GRACE).then_some(Wait { since, latest })
    };
    by_node.into_values().filter_map(wait).collect()
}

impl Wait<'_> {
    fn line(&self, now: Timestamp) -> String {
        let CertificateRequest {
            name,
            node,
            purpose,
            state,
            ..
        } = self.latest;
        let (certificate, effect) = match purpose {
            Purpose::Serving => ("serving", "its logs and terminals fail"),
            Purpose::Client => ("client", "it cannot join, or will drop out"),
        };
        let state = match state {
            RequestState::Unapproved => "is not approved",
            _ => "is approved but not signed, so check the signer",
        };
        let length = text::duration(now.duration_since(self.since));
        format!(
            "{node} has waited {length} for a {certificate} certificate, without which {effect}; {name} {state}"
        )
    }
}

fn approval(waits: &[Wait]) -> Vec<Detail> {
    let requests = waits.iter().map(|wait| wait.latest);
    // Whoever asks chooses the name, and kubectl would take one that starts with a dash for a flag.
    let names: Vec<_> = requests
        .filter(|request| {
            request.state == RequestState::Unapproved && !request.name.starts_with('-')
        })
        .map(|request| text::shell_quote(&request.name))
        .collect();
    if names.is_empty() {
        return Vec::new();
    }
    vec![
        Detail::new(
            "Next",
            "check that the requests come from your own nodes, then run",
        ),
        Detail::Remedy(Remedy::Kubectl {
            label: "Next",
            arguments: format!("certificate approve {}", names.join(" ")),
        }),
    ]
}
