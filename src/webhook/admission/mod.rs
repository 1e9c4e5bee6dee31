//! From a review to its answer.
//!
//! ```text
//! bytes ─▶ request ─▶ change ─▶ decide ─▶ fresh reads ─▶ reservation ─▶ record ─▶ answer
//! ```

mod answer;
mod fresh_reads;
mod record;
mod request;
mod reservations;
mod setup;
mod staleness;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use jiff::Timestamp;
use tokio::time::{Instant, timeout_at};

use crate::client::ApiClient;
use crate::engine::change::{Change, Deadline};
use crate::engine::decide::{Decision, Verdict, decide_among};
use crate::engine::findings::Finding;
use crate::engine::fleet::View;
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::rules::immutable_change;
use crate::engine::rules::pace::{Reservation, Slots};
use crate::records::{Metrics, Recorder};
use crate::webhook::cache::Cache;
use crate::webhook::scan::Scanner;
use answer::Answer;
use record::DecisionRecord;
pub use request::Malformed;
use request::Request;
use reservations::ReservationLease;
pub use setup::{FleetSource, Setup};

/// Which of the API server's two rounds of webhooks is calling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It comes before a provider's own webhook and a CRD's CEL rules, whose vaguer refusals would
    /// be shown in place of ours.
    Mutating,
    Validating,
}

/// Why a review gets no verdict.
#[derive(Debug, thiserror::Error)]
pub enum Unjudged {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error(
        "upgrade-guard cannot judge this edit, as it has not been able to read the Machines ({0}). \
         Repair that, or set mode: warn in a GuardPolicy to edit without the guard"
    )]
    NoMachines(String),
}

pub struct Guard {
    cache: Arc<Cache>,
    metrics: Metrics,
    /// `None` when judging from files.
    live: Option<Live>,
    now: Option<Timestamp>,
}

struct Live {
    cluster: ApiClient,
    recorder: Recorder,
    reservations: ReservationLease,
    scanner: Scanner,
}

impl Guard {
    pub fn is_ready(&self) -> bool {
        self.live.is_none() || self.cache.watches.is_ready()
    }

    pub fn policy(&self) -> Arc<PolicySet> {
        self.cache.policies.in_force()
    }

    /// Does the work that only one replica should do, until it is dropped.
    pub async fn lead(&self) {
        match &self.live {
            Some(live) => live.scanner.run().await,
            None => std::future::pending().await,
        }
    }

    /// Writes the records that are still in memory.
    pub async fn flush(&self) {
        if let Some(live) = &self.live {
            live.recorder.flush().await;
        }
    }

    /// Answers an `AdmissionReview` with another. Any call to the API server ends by `deadline`.
    pub async fn review(
        &self,
        phase: Phase,
        body: &[u8],
        deadline: Instant,
    ) -> Result<Vec<u8>, Unjudged> {
        let began = Instant::now();
        let request = Request::parse(body)?;
        let policy = self.policy();
        let answer = match phase {
            Phase::Mutating => self.refuse_early(&request, &policy)?,
            Phase::Validating if request.resource.group == GuardPolicy::GROUP => {
                // The first policy may come right behind its CRD, before discovery has found that.
                self.cache.watches.nudge();
                vet_policy(&request)?
            }
            Phase::Validating => self.judge(&request, &policy, deadline).await?,
        };
        let reply = answer.to_review(&request.uid);
        self.metrics.answered_in(began.elapsed());
        Ok(reply)
    }

    async fn judge(
        &self,
        request: &Request<'_>,
        policy: &PolicySet,
        deadline: Instant,
    ) -> Result<Answer, Unjudged> {
        let Some(mut change) = request.change(policy, &self.cache)? else {
            let decision = Decision {
                mode: policy.settings_in(request.namespace()).mode,
                ..Decision::default()
            };
            return Ok(self.conclude(request, None, decision, None));
        };
        // Past this, a topology that is not rendered yet counts as one that may be replaced.
        let late = deadline - deadline.saturating_duration_since(Instant::now()) / 4;
        change.deadline = Deadline(Some(Arc::new(move || Instant::now() >= late)));
        let mut decision = self.decide(&change, policy);
        let mut doubt = None;
        if let Some(live) = &self.live {
            // The watch may be a moment behind the write that has just started an upgrade.
            let mut reads =
                fresh_reads::FreshReads::new(&live.cluster, &self.cache, policy, deadline);
            while reads.confirm(&decision.to_read, &mut change).await {
                decision = self.decide(&change, policy);
            }
            doubt = staleness::of(&self.cache, policy, &change).or(reads.failure());
            let would_pass_on_trust = decision.mode == Mode::Enforce
                && !decision.refuses()
                && decision.overridden.is_none()
                && !decision.to_read.is_empty();
            if would_pass_on_trust
                && doubt.is_some()
                && let Some(cause) = staleness::unread_machines(&self.cache, policy, &change)
            {
                return Err(Unjudged::NoMachines(cause));
            }
            if decision.reservation.is_some() && !decision.refuses() {
                // Boxed so that the many reviews that reserve nothing need not carry room for it.
                decision = Box::pin(self.reserve(live, &change, policy, deadline)).await;
            }
        }
        Ok(self.conclude(request, Some(&change), decision, doubt))
    }

    /// All else is left, unrecorded, to the validating phase, which sees the final object.
    fn refuse_early(&self, request: &Request, policy: &PolicySet) -> Result<Answer, Malformed> {
        let change = request.change(policy, &self.cache)?;
        let Some(change) = change.filter(|it| it.fields.iter().any(|field| field.immutable)) else {
            return Ok(Answer::default());
        };
        let decision = self.decide(&change, policy);
        let is_early =
            |finding: &Finding| finding.denies() && *finding.rule == immutable_change::RULE;
        if decision.refuses() && decision.findings.iter().any(is_early) {
            return Ok(self.conclude(request, Some(&change), decision, None));
        }
        Ok(Answer::default())
    }

    /// Decides again among the other edits that are starting rollouts, and takes a slot if it can.
    async fn reserve(
        &self,
        live: &Live,
        change: &Change,
        policy: &PolicySet,
        deadline: Instant,
    ) -> Decision {
        let decide = |stored: &[Reservation]| {
            self.decide_among(change, policy, |view| Slots::reserved(stored, view))
        };
        let cause =
            match timeout_at(deadline, live.reservations.reserve(change.dry_run, decide)).await {
                Ok(Ok(decision)) => return decision,
                Ok(Err(error)) => error.brief(),
                Err(_) => "the API server did not answer in time".to_owned(),
            };
        self.decide_among(change, policy, |_| Slots::unavailable(cause))
    }

    fn decide(&self, change: &Change, policy: &PolicySet) -> Decision {
        self.decide_among(change, policy, |_| Slots::default())
    }

    fn decide_among(
        &self,
        change: &Change,
        policy: &PolicySet,
        slots: impl FnOnce(&View) -> Slots,
    ) -> Decision {
        let of_server = || self.live.as_ref().map(|live| live.cluster.now());
        let now = self.now.or_else(of_server).unwrap_or_else(Timestamp::now);
        let fleet = self.cache.fleet();
        let view = View::new(&fleet, policy, now);
        decide_among(change, view, &slots(&view))
    }

    /// `doubt` says why the cache that the decision rests on may be out of date.
    fn conclude(
        &self,
        request: &Request,
        change: Option<&Change>,
        decision: Decision,
        doubt: Option<String>,
    ) -> Answer {
        let record = DecisionRecord::new(request, &decision, doubt.as_deref());
        record.log();
        record.count(&self.metrics);
        let is_clean = decision.verdict() == Verdict::Allow;
        if let Some((live, change)) = self.live.as_ref().zip(change).filter(|_| !is_clean) {
            record.record(&live.recorder, change);
        }
        let annotations = record.audit_annotations();
        Answer::new(decision, doubt.as_deref(), annotations)
    }
}

/// No mode, exemption or stored policy has a say here, so none can stand in the way of its own
/// repair.
fn vet_policy(request: &Request) -> Result<Answer, Malformed> {
    let Some(Err(invalid)) = request.new_spec()?.as_ref().map(GuardPolicy::read) else {
        return Ok(Answer::default());
    };
    let (policy, user) = (request.name(), &request.user_info.username);
    tracing::info!(%policy, user, error = %invalid, "refused an invalid policy");
    Ok(Answer::refusal(&format!(
        "GuardPolicy {policy} is invalid: {invalid}"
    )))
}
