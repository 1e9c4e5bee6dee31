//! A proxy in front of a real API server, which counts a program's requests and can mistreat them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::{StreamExt, future, stream};
use http::header::{DATE, HOST, RETRY_AFTER};
use http::{Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use jiff::fmt::rfc2822::DateTimePrinter;
use jiff::{SignedDuration, Timestamp};
use parking_lot::{Mutex, MutexGuard};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use super::Scratch;
use super::api::{block_on, client};

#[derive(Default)]
pub struct Treatment {
    /// The requests so far, as `GET /path?query`.
    pub requests: Vec<String>,
    /// Requests for this resource get 429.
    pub throttled: Option<&'static str>,
    /// Responses to this many of the first requests send nothing more, and never end.
    pub silenced: usize,
    /// How far the API server's clock seems to be ahead of this machine's.
    pub clock_ahead: SignedDuration,
}

pub struct Relay {
    /// Leads through the relay, with the rights of the kubeconfig that it was started with.
    pub kubeconfig: PathBuf,
    treatment: Arc<Mutex<Treatment>>,
    listening: JoinHandle<()>,
    _scratch: Scratch,
}

impl Relay {
    pub fn start(kubeconfig: &Path) -> Self {
        let (client, treatment) = (client(kubeconfig), Arc::<Mutex<Treatment>>::default());
        let listener = block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let config = json!({
            "current-context": "relay",
            "clusters": [{"name": "relay", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}}],
            "contexts": [{"name": "relay", "context": {"cluster": "relay"}}],
        });
        let shared = treatment.clone();
        let accept = async move {
            while let Ok((connection, _)) = listener.accept().await {
                let (client, shared) = (client.clone(), shared.clone());
                let service = hyper::service::service_fn(move |request| {
                    forward(client.clone(), shared.clone(), request)
                });
                tokio::spawn(
                    http1::Builder::new().serve_connection(TokioIo::new(connection), service),
                );
            }
        };
        let scratch = Scratch::new();
        Self {
            kubeconfig: scratch.write("kubeconfig", config.to_string()),
            treatment,
            listening: block_on(future::lazy(|_| tokio::spawn(accept))),
            _scratch: scratch,
        }
    }

    pub fn treatment(&self) -> MutexGuard<'_, Treatment> {
        self.treatment.lock()
    }

    /// The requests that arrive in the next 30 seconds.
    pub fn requests_in_half_a_minute(&self) -> Vec<String> {
        let before = self.treatment().requests.len();
        std::thread::sleep(std::time::Duration::from_secs(30));
        self.treatment().requests[before..].to_vec()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.listening.abort();
    }
}

type Body = StreamBody<stream::BoxStream<'static, kube::Result<Frame<bytes::Bytes>>>>;

async fn forward(
    client: kube::Client,
    treatment: Arc<Mutex<Treatment>>,
    request: Request<Incoming>,
) -> anyhow::Result<Response<Body>> {
    let (mut head, body) = request.into_parts();
    let (number, throttled) = {
        let mut treatment = treatment.lock();
        treatment
            .requests
            .push(format!("{} {}", head.method, head.uri));
        let throttled = treatment
            .throttled
            .is_some_and(|ending| head.uri.path().ends_with(ending));
        (treatment.requests.len(), throttled)
    };
    if throttled {
        let refusal = Response::builder().status(429).header(RETRY_AFTER, "1");
        return Ok(refusal.body(StreamBody::new(stream::empty().boxed()))?);
    }
    head.headers.remove(HOST);
    let body = body.collect().await?.to_bytes();
    let (mut head, body) =
        (client.send(Request::from_parts(head, body.into())).await?).into_parts();
    let date = Timestamp::now() + treatment.lock().clock_ahead;
    let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&date)?;
    head.headers.insert(DATE, date.parse()?);
    let frames = stream::unfold(body, move |mut body| {
        let treatment = treatment.clone();
        async move {
            let frame = body.frame().await;
            if number <= treatment.lock().silenced {
                future::pending::<()>().await;
            }
            Some((frame?, body))
        }
    });
    Ok(Response::from_parts(head, StreamBody::new(frames.boxed())))
}
