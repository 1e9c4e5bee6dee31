//! The ways in which a request gets no verdict. The API server counts each as a failed call and
//! applies the failure policy, after retrying those that carry `Retry-After`.

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::{HeaderValue, RETRY_AFTER};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

use super::limits::{MAX_BODY, MAX_JUDGED};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Rejection {
    #[error("{0}")]
    Malformed(String),
    #[error("the review is larger than the limit of {} MiB", MAX_BODY >> 20)]
    TooLong,
    #[error("the review holds so many JSON values that judging it would take over {} MiB", MAX_JUDGED >> 20)]
    TooManyValues,
    #[error("upgrade-guard is busy with other large reviews; try again")]
    Busy,
    #[error("the review's body did not arrive within the request's timeout")]
    SlowClient,
    #[error("upgrade-guard could not judge the review within the request's timeout")]
    Timeout,
    #[error("upgrade-guard failed on this review, which is a bug; its log has the details")]
    Panic,
    #[error("upgrade-guard is not ready: it is still reading the cluster")]
    Unready,
    #[error("{0}")]
    Unread(String),
}

impl Rejection {
    const REASONS: [&str; 8] = [
        "malformed",
        "too_large",
        "busy",
        "slow_client",
        "timeout",
        "panic",
        "unready",
        "unread_kind",
    ];

    fn status_and_reason(&self) -> (StatusCode, &'static str) {
        match self {
            Self::Malformed(_) => (StatusCode::BAD_REQUEST, "malformed"),
            Self::TooLong | Self::TooManyValues => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Self::Busy => (StatusCode::TOO_MANY_REQUESTS, "busy"),
            Self::SlowClient => (StatusCode::REQUEST_TIMEOUT, "slow_client"),
            Self::Timeout => (StatusCode::GATEWAY_TIMEOUT, "timeout"),
            Self::Panic => (StatusCode::INTERNAL_SERVER_ERROR, "panic"),
            Self::Unready => (StatusCode::SERVICE_UNAVAILABLE, "unready"),
            // The API server would put its own words in place of a 503's.
            Self::Unread(_) => (StatusCode::INTERNAL_SERVER_ERROR, "unread_kind"),
        }
    }
}

/// Counts rejections by reason, and turns them into responses.
pub struct Rejections(Family<[(&'static str, &'static str); 1], Counter>);

impl Rejections {
    pub fn new(metrics: &mut Registry) -> Self {
        let counts = Family::<_, Counter>::default();
        // A series that appears at 1 shows no increase, and its alert would miss the first case.
        for reason in Rejection::REASONS {
            counts.get_or_create_owned(&[("reason", reason)]);
        }
        metrics.register(
            "requests_rejected",
            "Requests that got no verdict",
            counts.clone(),
        );
        Self(counts)
    }

    pub fn respond(&self, rejection: &Rejection) -> Response {
        let (status, reason) = rejection.status_and_reason();
        self.0.get_or_create(&[("reason", reason)]).inc();
        tracing::warn!(reason, error = %rejection, "a request got no verdict");
        let mut response = (status, format!("{rejection}\n")).into_response();
        if matches!(rejection, Rejection::Busy | Rejection::Unready) {
            response
                .headers_mut()
                .insert(RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}
