//! Finding the cluster the way kubectl does, and putting a deadline on every call to it.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow};
use http::header::{CONNECTION, HeaderValue};
use jiff::Timestamp;
use kube::client::ClientBuilder;
use kube::config::{KubeConfigOptions, Kubeconfig};
use tower::util::MapResponseLayer;

use super::Error;
use super::clock::ServerClock;
use super::object::parse_object;

/// How long one call may take. The client has no deadline of its own.
const DEADLINE: Duration = Duration::from_secs(20);
const CONNECT_DEADLINE: Duration = Duration::from_secs(5);

/// The flags that choose a cluster.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct ConnectArgs {
    /// Kubeconfig file [default: $KUBECONFIG, ~/.kube/config, then the pod's ServiceAccount]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// Kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

impl ConnectArgs {
    /// Builds a client. Nothing is sent yet, so this succeeds while the API server is down.
    pub async fn connect(&self) -> anyhow::Result<ApiClient> {
        let mut config = self.config().await?;
        config.connect_timeout = Some(CONNECT_DEADLINE);
        let server = config.cluster_url.to_string();
        let builder = ClientBuilder::try_from(config)
            .with_context(|| format!("cannot use the kubeconfig's credentials for {server}"))?;
        let clock = ServerClock::default();
        let observed = clock.clone();
        let set_clock = MapResponseLayer::new(move |response: http::Response<_>| {
            observed.observe(response.headers());
            response
        });
        Ok(ApiClient {
            client: builder.with_layer(&set_clock).build(),
            clock,
            server: server.trim_end_matches('/').into(),
            keeps_managed_fields: false,
            hangs_up: false,
        })
    }

    async fn config(&self) -> anyhow::Result<kube::Config> {
        let kubeconfig = match &self.kubeconfig {
            Some(path) => Kubeconfig::read_from(path).map_err(|error| {
                anyhow!("--kubeconfig {}: {}", path.display(), first_line(&error))
            })?,
            None => {
                match Kubeconfig::read() {
                    Ok(kubeconfig) => kubeconfig,
                    Err(error) => {
                        let in_pod = kube::Config::incluster().ok();
                        return in_pod.filter(|_| self.context.is_none()).with_context(|| {
                        let cause = first_line(&error);
                        format!("no cluster to talk to ({cause}); pass --kubeconfig or set KUBECONFIG")
                    });
                    }
                }
            }
        };
        let contexts: Vec<_> = kubeconfig
            .contexts
            .iter()
            .map(|context| &*context.name)
            .collect();
        let wanted = self
            .context
            .as_ref()
            .or(kubeconfig.current_context.as_ref());
        if !wanted.is_some_and(|name| contexts.contains(&name.as_str())) {
            let problem = match wanted {
                Some(name) => format!("no context {name:?}"),
                None => "no current context".to_owned(),
            };
            anyhow::bail!("the kubeconfig has {problem}; pass --context with one of {contexts:?}");
        }
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..KubeConfigOptions::default()
        };
        kube::Config::from_custom_kubeconfig(kubeconfig, &options)
            .await
            .map_err(|error| anyhow!("cannot use the kubeconfig: {}", first_line(&error)))
    }
}

/// A YAML error goes on to quote the lines around the fault, which may hold a token.
fn first_line(error: &impl std::fmt::Display) -> String {
    let text = error.to_string();
    text.lines().next().unwrap_or_default().to_owned()
}

/// A connection to one API server. Cheap to clone.
#[derive(Clone)]
pub struct ApiClient {
    client: kube::Client,
    clock: ServerClock,
    server: std::sync::Arc<str>,
    keeps_managed_fields: bool,
    hangs_up: bool,
}

impl ApiClient {
    /// The bare client, for typed calls. Wrap each in [`ApiClient::call`].
    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    /// The same connection, but what it gets and lists keeps its `metadata.managedFields`.
    pub fn keeping_managed_fields(mut self) -> Self {
        self.keeps_managed_fields = true;
        self
    }

    /// The same, but it closes the connection that has carried a list or a schema. That has grown
    /// its buffers to almost a megabyte, and a watch would take it over and keep them for ever.
    pub fn hanging_up(mut self) -> Self {
        self.hangs_up = true;
        self
    }

    /// Marks a request as the last of a long read.
    pub(super) fn finish_with(&self, request: &mut http::Request<Vec<u8>>) {
        if self.hangs_up {
            let close = HeaderValue::from_static("close");
            request.headers_mut().insert(CONNECTION, close);
        }
    }

    pub fn parse(&self, json: &str) -> serde_json::Result<serde_json::Value> {
        match self.keeps_managed_fields {
            true => serde_json::from_str(json),
            false => parse_object(json),
        }
    }

    /// The API server's time, to about two seconds. Until it has answered a call, any call, this
    /// is the local time.
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub fn server(&self) -> &str {
        &self.server
    }

    /// The namespace of the kubeconfig context, or of the pod.
    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// Runs one call under the deadline. `action` completes "cannot …" in the error, and is best
    /// worded as the RBAC permission that the call needs: `list leases.coordination.k8s.io`.
    pub async fn call<T>(
        &self,
        action: &str,
        call: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, Error> {
        match tokio::time::timeout(DEADLINE, call).await {
            Ok(result) => result.map_err(|error| self.explain(action, error)),
            Err(_) => Err(Error::unreachable(
                action,
                &self.server,
                format!("no answer in {}s", DEADLINE.as_secs()),
            )),
        }
    }

    /// Sends a request that [`super::Resource::requests`] built, and discards the reply.
    pub async fn send(
        &self,
        action: &str,
        request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<(), Error> {
        let call = async {
            self.client
                .request_text(request.map_err(kube::Error::BuildRequest)?)
                .await
        };
        self.call(action, call).await.map(drop)
    }

    pub fn explain(&self, action: &str, error: kube::Error) -> Error {
        Error::from_client(action, &self.server, error)
    }
}
