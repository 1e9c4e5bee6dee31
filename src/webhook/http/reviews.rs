//! The routes of the TLS port: from a request to the admission handler and back, always in time.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use bytes::Bytes;
use futures::FutureExt;
use http::StatusCode;
use http::header::{CONTENT_TYPE, HeaderValue};
use jiff::SignedDuration;
use prometheus_client::registry::Registry;
use tokio::runtime::Handle;
use tokio::time::{Instant, timeout_at};

use super::body::Budget;
use super::limits::{DEFAULT_TIMEOUT, MAX_TIMEOUT};
use super::rejection::{Rejection, Rejections};
use crate::webhook::admission::{Caller, Guard, Phase, Unjudged};
use crate::webhook::tokens::Token;

/// The time kept back from the handler, so that it can still answer when its fresh read times out.
const TIME_TO_ANSWER: Duration = Duration::from_millis(200);

/// With no `tokens`, as when the fleet comes from files, every caller counts as the API server.
pub fn reviews(guard: Arc<Guard>, tokens: &[Arc<Token>], metrics: &mut Registry) -> Router {
    let intake = Arc::new(Intake::new(metrics));
    let route = |phase: Phase| {
        let (intake, guard) = (intake.clone(), guard.clone());
        let token = tokens.iter().find(|token| token.phase() == phase).cloned();
        post(move |request: Request| async move {
            let uri = request.uri().clone();
            let judge = move |body: Bytes, deadline| async move {
                if !guard.is_ready() {
                    return Err(Rejection::Unready);
                }
                let caller = match token {
                    Some(token) => token.caller(uri.path()).await,
                    None => Caller::ApiServer,
                };
                let answer = guard.review(phase, caller, &body, deadline).await;
                answer.map_err(|cause| match cause {
                    Unjudged::Malformed(_) => Rejection::Malformed(cause.to_string()),
                    Unjudged::NoMachines(_) => Rejection::Unread(cause.to_string()),
                })
            };
            intake.answer(request, judge).await
        })
    };
    let mut router = Router::new();
    for phase in [Phase::Validating, Phase::Mutating] {
        router = router
            .route(phase.path(), route(phase))
            .route(&format!("{}/{{token}}", phase.path()), route(phase));
    }
    router
        // The API server calls this until a replica has set the path.
        .route("/", route(Phase::Validating))
        .method_not_allowed_fallback(async || {
            (StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview\n")
        })
        .fallback(async || {
            (
                StatusCode::NOT_FOUND,
                "reviews go to /validate and /immutable\n",
            )
        })
}

struct Intake {
    budget: Budget,
    rejections: Rejections,
}

impl Intake {
    fn new(metrics: &mut Registry) -> Self {
        Self {
            budget: Budget::new(),
            rejections: Rejections::new(metrics),
        }
    }

    async fn answer<F>(&self, request: Request, judge: impl FnOnce(Bytes, Instant) -> F) -> Response
    where
        F: Future<Output = Result<Vec<u8>, Rejection>> + Send + 'static,
    {
        match self.verdict(request, judge).await {
            Ok(json) => (
                [(CONTENT_TYPE, HeaderValue::from_static("application/json"))],
                json,
            )
                .into_response(),
            Err(rejection) => self.rejections.respond(&rejection),
        }
    }

    async fn verdict<F>(
        &self,
        request: Request,
        judge: impl FnOnce(Bytes, Instant) -> F,
    ) -> Result<Vec<u8>, Rejection>
    where
        F: Future<Output = Result<Vec<u8>, Rejection>> + Send + 'static,
    {
        let deadline = Instant::now() + time_allowed(request.uri().query());
        let (body, share) = self.budget.read(request.into_body(), deadline).await?;
        // The handler shares nothing that a panic could leave half-written: it only reads the cache.
        let judging = AssertUnwindSafe(judge(body, deadline - TIME_TO_ANSWER))
            .catch_unwind()
            .map(|caught| caught.unwrap_or(Err(Rejection::Panic)));
        let judging =
            timeout_at(deadline, judging).map(|ended| ended.unwrap_or(Err(Rejection::Timeout)));
        let Some(share) = share else {
            return judging.await;
        };
        // A large review would stall the small ones on its worker. The thread keeps the share, as
        // it keeps the memory, even when the request has given up on it.
        let thread = tokio::task::spawn_blocking(move || {
            let _share = share;
            Handle::current().block_on(judging)
        });
        match timeout_at(deadline, thread).await {
            Ok(joined) => joined.unwrap_or(Err(Rejection::Panic)),
            Err(_) => Err(Rejection::Timeout),
        }
    }
}

/// The time in which to answer. The API server rounds its `?timeout=` up to a second, so it may
/// wait almost a second less than it says.
fn time_allowed(query: Option<&str>) -> Duration {
    let stated = query
        .and_then(|query| {
            query
                .split('&')
                .find_map(|pair| pair.strip_prefix("timeout="))
        })
        .and_then(|text| text.parse::<SignedDuration>().ok())
        .filter(SignedDuration::is_positive)
        .map_or(DEFAULT_TIMEOUT, |stated| {
            stated.unsigned_abs().min(MAX_TIMEOUT)
        });
    stated
        .saturating_sub(Duration::from_secs(1))
        .max(stated / 2)
}

#[cfg(test)]
mod tests {
    use super::super::limits::{MAX_BODY, SMALL_BODY};
    use super::*;

    fn request(timeout: &str, length: usize) -> Request {
        Request::post(format!("/validate?timeout={timeout}"))
            .body(vec![b' '; length].into())
            .unwrap()
    }

    #[test]
    fn the_answer_is_due_before_the_api_server_can_have_given_up() {
        for (query, millis) in [
            (Some("timeout=5s"), 4_000),
            (Some("a=b&timeout=3s"), 2_000),
            (Some("timeout=1s"), 500),
            (Some("timeout=1m0s"), 29_000),
            (Some("timeout=-1s"), 9_000),
            (Some("timeout=soon"), 9_000),
            (None, 9_000),
        ] {
            assert_eq!(
                time_allowed(query),
                Duration::from_millis(millis),
                "{query:?}"
            );
        }
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_request_and_gives_back_its_memory() {
        let intake = Intake::new(&mut Registry::default());
        for length in [SMALL_BODY, MAX_BODY] {
            let failed = intake
                .answer(request("30s", length), async |_, _| panic!("a bug"))
                .await;
            assert_eq!(failed.status(), StatusCode::INTERNAL_SERVER_ERROR);
            let next = intake
                .answer(request("30s", length), async |_, _| Ok(Vec::new()))
                .await;
            assert_eq!(next.status(), StatusCode::OK);
        }
    }

    #[tokio::test]
    async fn a_handler_that_hangs_is_answered_for() {
        let intake = Intake::new(&mut Registry::default());
        for length in [SMALL_BODY, SMALL_BODY + 1] {
            let response = intake
                .answer(request("1s", length), |_, _| std::future::pending())
                .await;
            assert_eq!(response.status(), StatusCode::GATEWAY_TIMEOUT);
        }
    }
}
