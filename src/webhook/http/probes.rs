//! The routes of the plain port: liveness, readiness and metrics.

use std::sync::Arc;

use axum::Router;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;

use prometheus_client::encoding::prometheus_text;
use prometheus_client::registry::Registry;

const METRICS_FORMAT: &str = "text/plain; version=0.0.4; charset=utf-8";

/// `unready` says why the process should get no traffic, if it should not.
pub fn probes(
    metrics: Registry,
    unready: impl Fn() -> Option<&'static str> + Clone + Send + Sync + 'static,
) -> Router {
    let metrics = Arc::new(metrics);
    let readiness = move || match unready() {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(reason) => (
            StatusCode::SERVICE_UNAVAILABLE,
            format!("not ready: {reason}\n"),
        ),
    };
    Router::new()
        // Liveness does not depend on the API server: a restart would only empty the cache.
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(move || async move { readiness() }))
        .route("/metrics", get(move || async move { render(&metrics) }))
        .fallback(async || {
            (
                StatusCode::NOT_FOUND,
                "this port serves /healthz, /readyz and /metrics\n",
            )
        })
}

fn render(metrics: &Registry) -> Response {
    let mut text = String::new();
    match prometheus_text::encode(&mut text, metrics) {
        Ok(()) => {
            // To Prometheus 2, another spelling of a bucket's bound would be another series.
            let text = text.replace(r#"{le="1"}"#, r#"{le="1.0"}"#);
            ([(CONTENT_TYPE, METRICS_FORMAT)], text).into_response()
        }
        Err(_) => (
            StatusCode::INTERNAL_SERVER_ERROR,
            "cannot encode the metrics\n",
        )
            .into_response(),
    }
}
