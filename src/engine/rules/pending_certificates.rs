use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::{Action, DenialSort, Rule};
use crate::engine::facts::evidence::{CertificateRequest, Evidence, Purpose, RequestState};
use crate::engine::findings::{Detail, Finding, Remedy};
use crate::engine::fleet::View;
use crate::engine::model::text;

pub static RULE: Rule = Rule {
    id: "pending-certificates",
    default: Action::Warn,
    sort: DenialSort::WillWait,
    summary: "An upgrade would start while kubelets wait for their certificates.",
    page: "\
Kubernetes never approves a kubelet's serving certificate by itself. While the request is pending the
node stays Ready, but its logs and terminals fail. Without its client certificate a node cannot join,
or drops out. Whatever keeps these requests waiting will do the same to the nodes of an upgrade.

A node counts once it has waited five minutes, and until a later request of its own is issued. The
rule knows only the cluster that the guard runs in, or that `preflight` is pointed at.

**What to do:** read each request before you approve it. Whoever holds a bootstrap token can ask for a
client certificate in any node's name, and a kubelet can ask for a serving certificate for any address.
A kubelet watches a request for 15 minutes and then sends another, so approve the newest. If the newest
is older than that, the kubelet has stopped asking. A node that has just got its client certificate asks
for its serving one next. Then fix the approver. The guard never approves a request.",
};

const GRACE: SignedDuration = SignedDuration::from_mins(5);
/// A kubelet watches its request for 15 minutes, and sends another within one more.
const WATCHED_FOR: SignedDuration = SignedDuration::from_mins(16);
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
    Some(finding.details(approval(named, view.now)))
}

/// One node's wait for one certificate. A kubelet keeps asking, so it has many requests.
struct Wait<'a> {
    since: Timestamp,
    /// The only one that the kubelet may still watch.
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
    fn is_watched(&self, now: Timestamp) -> bool {
        self.latest
            .created
            .is_none_or(|created| now.duration_since(created) <= WATCHED_FOR)
    }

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
            RequestState::Unapproved if self.is_watched(now) => "is not approved",
            RequestState::Unapproved => {
                "is not approved, and its kubelet has stopped asking: restart it, or delete the request if the node is gone"
            }
            _ => "is approved but not signed, so check the signer",
        };
        let length = text::duration(now.duration_since(self.since));
        format!(
            "{node} has waited {length} for a {certificate} certificate, without which {effect}; {name} {state}"
        )
    }
}

fn approval(waits: &[Wait], now: Timestamp) -> Vec<Detail> {
    let requests = waits
        .iter()
        .filter(|wait| wait.is_watched(now))
        .map(|wait| wait.latest);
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
    let kubectl = |label, verb| {
        let arguments = format!("{verb} {}", names.join(" "));
        Detail::Remedy(Remedy::Kubectl { label, arguments })
    };
    vec![
        Detail::new(
            "First",
            "check that the user, the subject and the addresses are those of your own nodes:",
        ),
        kubectl("First", "describe csr"),
        kubectl("Then", "certificate approve"),
    ]
}
