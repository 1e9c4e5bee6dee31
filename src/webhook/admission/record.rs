//! What one decision leaves behind, in every mode: a log line, metrics, audit annotations, Events,
//! the record of refusals and the queue.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;

use super::answer::AuditAnnotations;
use super::request::Request;
use crate::engine::change::Change;
use crate::engine::decide::{Decision, Verdict};
use crate::engine::findings::{Finding, Waiver};
use crate::engine::model::DenialSort;
use crate::engine::model::text::shorten;
use crate::engine::policy::Mode;
use crate::records::{DecisionLabels, Entry, Fate, Metrics, Queued, Recorder};

const LONGEST_REASON: usize = 256;

pub struct DecisionRecord<'a> {
    request: &'a Request<'a>,
    decision: &'a Decision,
    stale_because: Option<&'a str>,
    /// The worst finding of each rule, with its headline.
    findings: Vec<(&'a Finding, String)>,
}

impl<'a> DecisionRecord<'a> {
    pub fn new(
        request: &'a Request<'a>,
        decision: &'a Decision,
        stale_because: Option<&'a str>,
    ) -> Self {
        let mut findings: Vec<(&Finding, String)> = Vec::new();
        for finding in &decision.findings {
            if findings.iter().all(|(worse, _)| worse.rule != finding.rule) {
                findings.push((finding, finding.headline()));
            }
        }
        Self {
            request,
            decision,
            stale_because,
            findings,
        }
    }

    pub fn log(&self) {
        let request = self.request;
        tracing::info!(
            verdict = self.decision.verdict().as_str(),
            mode = self.decision.mode.as_str(),
            rules = self.rules(),
            user = request.user_info.username,
            operation = request.operation.as_str(),
            group = &*request.resource.group,
            resource = &*request.resource.resource,
            subresource = request.sub_resource(),
            namespace = request.namespace(),
            name = request.name(),
            dry_run = request.is_dry_run(),
            uid = &*request.uid,
            finding = self.headline(),
            r#override = self.overridden(),
            unreadable = self.decision.unreadable,
            stale = self.stale_because,
            "decision"
        );
    }

    pub fn count(&self, metrics: &Metrics) {
        metrics.decided(&DecisionLabels {
            rule: self
                .findings
                .first()
                .map_or("none", |(worst, _)| worst.rule.id),
            verdict: self.decision.verdict().as_str(),
            mode: self.decision.mode.as_str(),
            dry_run: self.request.is_dry_run(),
        });
        for (finding, _) in &self.findings {
            metrics.found(finding.rule.id, finding.action.as_str());
            if self.fate(finding) == Some(Fate::Overridden) && !self.request.is_dry_run() {
                metrics.overridden(finding.rule.id);
            }
        }
        if self.decision.unreadable.is_some() {
            metrics.unreadable.inc();
        }
        if self.stale_because.is_some() {
            metrics.unconfirmed.inc();
        }
    }

    /// A dry run is only a question, unless a ServiceAccount's is denied: Flux gets no further.
    pub fn record(&self, recorder: &Recorder, change: &Change, now: Timestamp) {
        let stops_a_relay = change.user.service_account().is_some()
            && self.decision.verdict() == Verdict::Deny
            && !self.request.is_argo_cd_diff();
        if change.dry_run && !stops_a_relay {
            return;
        }
        self.update_queue(recorder, change, now);
        if self.findings.is_empty() {
            return;
        }
        let (id, resource) = (&change.id, &self.request.resource);
        let object = ObjectReference {
            api_version: Some(format!("{}/{}", resource.group, resource.version)),
            kind: Some(id.kind.kind.to_string()),
            namespace: Some(id.namespace.to_string()).filter(|name| !name.is_empty()),
            name: Some(id.name.to_string()),
            uid: self.request.metadata("uid").map(str::to_owned),
            ..ObjectReference::default()
        };
        let overridden = self.overridden();
        for (finding, headline) in &self.findings {
            if let Some(fate) = self.fate(finding) {
                let (user, rule, time) = (&change.user.username, finding.rule.id, Timestamp::now());
                recorder.record(&Entry {
                    object: &object,
                    user,
                    rule,
                    fate,
                    headline,
                    overridden: overridden.as_deref().filter(|_| fate == Fate::Overridden),
                    time,
                });
            }
        }
    }

    /// A Start is queued only if the same edit will pass later.
    fn update_queue(&self, recorder: &Recorder, change: &Change, now: Timestamp) {
        let decision = self.decision;
        let denials = || decision.findings.iter().filter(|finding| finding.denies());
        let will_wait = denials().all(|finding| finding.sort == DenialSort::WillWait);
        let obstacle = denials().next().filter(|_| decision.refuses());
        if obstacle.map_or(change.dry_run, |_| !will_wait) {
            return;
        }
        for (cluster, asks) in &decision.starts {
            let queued = obstacle.map(|finding| Queued {
                asks: asks.clone(),
                since: now,
                rule: finding.rule.id.to_owned(),
                waits_for: finding.situation.clone(),
            });
            recorder.queue(cluster, queued, now);
        }
    }

    pub fn audit_annotations(&self) -> AuditAnnotations {
        let Some(headline) = self.headline().or(self.decision.unreadable.as_deref()) else {
            return AuditAnnotations::new();
        };
        let annotations = [
            ("verdict", Some(self.decision.verdict().as_str().to_owned())),
            ("mode", Some(self.decision.mode.as_str().to_owned())),
            ("rules", self.rules()),
            ("finding", Some(headline.to_owned())),
            ("override", self.overridden()),
        ];
        annotations
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .collect()
    }

    /// `None` for a warning about an edit that is refused anyway.
    fn fate(&self, finding: &Finding) -> Option<Fate> {
        let enforced = self.decision.mode == Mode::Enforce;
        match (finding.denies(), enforced) {
            (true, true) => Some(Fate::Refused),
            (true, false) => Some(Fate::WouldRefuse),
            (false, true) if self.decision.verdict() == Verdict::Deny => None,
            (false, _) if finding.waiver == Some(Waiver::Override) => Some(Fate::Overridden),
            (false, _) => Some(Fate::Warned),
        }
    }

    fn headline(&self) -> Option<&str> {
        self.findings.first().map(|(_, headline)| headline.as_str())
    }

    fn rules(&self) -> Option<String> {
        let ids: Vec<_> = self
            .findings
            .iter()
            .map(|(finding, _)| finding.rule.id)
            .collect();
        (!ids.is_empty()).then(|| ids.join(","))
    }

    fn overridden(&self) -> Option<String> {
        let granted = self.decision.overridden.as_ref()?;
        Some(format!(
            "{} (until {})",
            shorten(&granted.reason, LONGEST_REASON),
            granted.until
        ))
    }
}
