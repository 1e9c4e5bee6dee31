//! From a review to its answer.
//!
//! ```text
//! bytes ─▶ request ─▶ change ─▶ decide ─▶ fresh reads ─▶ reservation ─▶ record ─▶ answer
//! ```

mod answer;
mod fresh_reads;
mod record;
mod renders;
mod request;
mod reservations;
mod setup;
mod staleness;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout_at};

use crate::client::ApiClient;
use crate::engine::change::{Change, Deadline};
use crate::engine::decide::{Decision, decide_among};
use crate::engine::fleet::{Fleet, View};
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::profile::Role;
use crate::engine::rules::immutable_change;
use crate::engine::rules::pace::Slots;
use crate::records::{Metrics, Recorder};
use crate::webhook::cache::Cache;
use crate::webhook::scan::Scanner;
use answer::Answer;
use fresh_reads::FreshReads;
use record::DecisionRecord;
use renders::Renders;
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

impl Phase {
    /// The start of the path on which it calls.
    pub fn path(self) -> &'static str {
        match self {
            Self::Mutating => "/immutable",
            Self::Validating => "/validate",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    ApiServer,
    /// It has no token, so its review may be made up. It learns no variable, reserves nothing and
    /// is not recorded.
    Anonymous,
}

const NO_TOKEN: &str = "the call carried no token to show that it came from the API server";

/// One call, from its request to its answer.
struct Review<'a> {
    request: Request<'a>,
    caller: Caller,
    policy: Arc<PolicySet>,
    /// Any call to the API server ends by then.
    deadline: Instant,
    /// Rendering ends by then, which leaves time for fresh reads.
    render_deadline: Instant,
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
    anonymous_reviews: Counter,
    renders: Renders,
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
        caller: Caller,
        body: &[u8],
        deadline: Instant,
    ) -> Result<Vec<u8>, Unjudged> {
        let began = Instant::now();
        let review = Review {
            request: Request::parse(body)?,
            caller,
            policy: self.policy(),
            deadline,
            render_deadline: deadline - deadline.saturating_duration_since(began) / 4,
        };
        let mut answer = match phase {
            Phase::Mutating => self.refuse_early(&review).await?,
            Phase::Validating if review.request.resource.group == GuardPolicy::GROUP => {
                // The first policy may come right behind its CRD, before discovery has found that.
                self.cache.watches.nudge();
                vet_policy(&review)?
            }
            Phase::Validating => self.judge(&review).await?,
        };
        if review.request.is_argo_cd_diff() {
            answer.spare_argo_cd_diff();
        }
        let reply = answer.to_review(&review.request.uid);
        match caller {
            Caller::ApiServer => self.metrics.answered_in(began.elapsed()),
            Caller::Anonymous => drop(self.anonymous_reviews.inc()),
        }
        Ok(reply)
    }

    /// What is asked for, or `None` where no rule applies to it.
    fn change(&self, review: &Review) -> Result<Option<Change>, Malformed> {
        let Some(mut change) = review.request.change(&review.policy, &self.cache)? else {
            return Ok(None);
        };
        let late = review.render_deadline;
        change.deadline = Deadline(Some(Arc::new(move || Instant::now() >= late)));
        change.rendering.schemas = self.cache.transitions.generated();
        // Rendering the caller's class with a stored Cluster would test a guess at its variables.
        change.renders_nothing = review.caller == Caller::Anonymous;
        Ok(Some(change))
    }

    async fn judge(&self, review: &Review<'_>) -> Result<Answer, Unjudged> {
        let policy = &*review.policy;
        let Some(mut change) = self.change(review)? else {
            let decision = Decision {
                mode: policy.settings_in(review.request.namespace()).mode,
                ..Decision::default()
            };
            return Ok(self.conclude(review, None, decision, None));
        };
        let mut decision = self.decide(review, &change, |_| Slots::default()).await;
        let mut stale_because = None;
        if let Some(live) = &self.live {
            // The watch may be a moment behind the write that has just started an upgrade.
            let mut reads = FreshReads::new(&live.cluster, &self.cache, policy, review.deadline);
            while reads.read(&decision.to_read, &mut change).await {
                decision = self.decide(review, &change, |_| Slots::default()).await;
            }
            stale_because = staleness::of(&self.cache, policy, &change).or(reads.failure());
            let would_pass_on_trust = decision.mode == Mode::Enforce
                && !review.request.is_argo_cd_diff()
                && !decision.refuses()
                && decision.overridden.is_none()
                && !decision.to_read.is_empty();
            if would_pass_on_trust
                && stale_because.is_some()
                && let Some(cause) = staleness::unread_machines(&self.cache, policy, &change)
            {
                return Err(Unjudged::NoMachines(cause));
            }
            if decision.reservation.is_some() && !decision.refuses() {
                // Boxed so that the many reviews that reserve nothing need not carry room for it.
                decision = Box::pin(self.reserve(&live.reservations, review, &change)).await;
            }
        }
        Ok(self.conclude(review, Some(&change), decision, stale_because))
    }

    /// All else is left, unrecorded, to the validating phase, which sees the final object.
    async fn refuse_early(&self, review: &Review<'_>) -> Result<Answer, Malformed> {
        let Some(change) = self
            .change(review)?
            .filter(immutable_change::may_be_refused)
        else {
            return Ok(Answer::default());
        };
        let decision = self.decide(review, &change, |_| Slots::default()).await;
        if decision.refuses()
            && decision
                .findings
                .iter()
                .any(immutable_change::platform_refuses_too)
        {
            return Ok(self.conclude(review, Some(&change), decision, None));
        }
        Ok(Answer::default())
    }

    /// Decides again among the other edits that are starting rollouts, and takes a slot if it can.
    async fn reserve(
        &self,
        lease: &ReservationLease,
        review: &Review<'_>,
        change: &Change,
    ) -> Decision {
        let attempts = async {
            let _turn = lease.turn(change.dry_run).await;
            loop {
                let stored = lease.read().await?;
                let slots = |view: &View| Slots::reserved(&stored.reservations, view);
                let decision = self.decide(review, change, slots).await;
                let takes_slots = !change.dry_run && !decision.refuses();
                let Some(new) = decision.reservation.as_ref().filter(|_| takes_slots) else {
                    return Ok(decision);
                };
                match lease.add(stored, new).await {
                    Err(error) if error.is_conflict() => {}
                    written => return written.map(|()| decision),
                }
            }
        };
        let cause = if review.caller == Caller::Anonymous && !change.dry_run {
            NO_TOKEN.to_owned()
        } else {
            match timeout_at(review.deadline, attempts).await {
                Ok(Ok(decision)) => return decision,
                Ok(Err(error)) => error.brief(),
                Err(_) => "the API server did not answer in time".to_owned(),
            }
        };
        self.decide(review, change, |_| Slots::unavailable(cause))
            .await
    }

    async fn decide(
        &self,
        review: &Review<'_>,
        change: &Change,
        slots: impl FnOnce(&View) -> Slots,
    ) -> Decision {
        let decide = |fleet: &Fleet| {
            let of_server = || self.live.as_ref().map(|live| live.cluster.now());
            let now = self.now.or_else(of_server).unwrap_or_else(Timestamp::now);
            let view = View::new(fleet, &review.policy, now);
            decide_among(change, view, &slots(&view))
        };
        let queue = {
            let fleet = self.cache.fleet();
            match self.renders.queue_for(change, &fleet) {
                Some(queue) => queue,
                None => return decide(&fleet),
            }
        };
        // A review that gets no turn in time renders nothing, and its answer says so.
        let _turn = timeout_at(review.render_deadline, queue.turn(&change.id.namespace)).await;
        // Neither the other reviews of this worker nor the watches have to wait for the render.
        block_in_place(|| decide(&self.cache.snapshot()))
    }

    fn conclude(
        &self,
        review: &Review,
        change: Option<&Change>,
        decision: Decision,
        stale_because: Option<String>,
    ) -> Answer {
        let record = DecisionRecord::new(&review.request, &decision, stale_because.as_deref());
        if review.caller == Caller::ApiServer {
            record.log();
            record.count(&self.metrics);
            if let Some((live, change)) = self.live.as_ref().zip(change) {
                record.record(&live.recorder, change, live.cluster.now());
            }
        }
        let annotations = record.audit_annotations();
        let stale = stale_because.map(|cause| {
            format!("upgrade-guard judged from its cache, which may be stale: {cause}")
        });
        let may_render = |change: &&Change| {
            matches!(
                change.kind.role,
                Role::Class | Role::Template | Role::Cluster
            )
        };
        let unrendered = change
            .filter(may_render)
            .filter(|_| review.caller == Caller::Anonymous);
        let unrendered =
            unrendered.map(|_| format!("upgrade-guard rendered no topology, as {NO_TOKEN}"));
        Answer::new(decision, stale.into_iter().chain(unrendered), annotations)
    }
}

/// No mode or exemption has a say here, so no policy can stand in the way of its own repair.
fn vet_policy(review: &Review) -> Result<Answer, Malformed> {
    let request = &review.request;
    let check = |object: &_| GuardPolicy::read(object)?.check_order(review.policy.policies());
    let Some(Err(invalid)) = request.new_spec()?.as_ref().map(check) else {
        return Ok(Answer::default());
    };
    let (policy, user) = (request.name(), &request.user_info.username);
    if review.caller == Caller::ApiServer {
        tracing::info!(%policy, user, error = %invalid, "refused an invalid policy");
    }
    Ok(Answer::refusal(&format!(
        "GuardPolicy {policy} is invalid: {invalid}"
    )))
}
