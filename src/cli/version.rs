//! `version`: this program's, and that of the guard in the cluster.

use anyhow::Result;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::apps::v1::Deployment;
use kube::{Api, ResourceExt};
use serde::Serialize;
use serde_json::json;

use super::{Outcome, terminal};
use crate::client::{ApiClient, ConnectArgs};
use crate::engine::model::text::printable;
use crate::install::VERSION_ANNOTATION;
use crate::webhook::tokens::split_url;

/// Of the webhook configuration, the Deployment, its container and, by default, its namespace.
const NAME: &str = "upgrade-guard";

#[derive(clap::Args)]
pub struct Args {
    /// Do not ask a cluster
    #[arg(long)]
    client: bool,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: VersionFormat,
    #[command(flatten)]
    connect: ConnectArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum VersionFormat {
    Text,
    Json,
}

#[derive(Serialize)]
struct InstalledGuard {
    /// Unknown for an image with no tag.
    version: Option<String>,
    /// Where it runs.
    place: String,
}

/// As with kubectl, the client's version is printed even if the cluster cannot be asked.
pub async fn run(args: Args) -> Result<Outcome> {
    let client = env!("CARGO_PKG_VERSION");
    let asked = match args.client {
        true => None,
        false => Some(async { installed(&args.connect.connect().await?).await }.await),
    };
    let answer = asked.as_ref().and_then(|answer| answer.as_ref().ok());
    if args.output == VersionFormat::Json {
        let mut json = json!({"client": {"version": client}});
        if let Some(installed) = answer {
            json["installed"] = serde_json::to_value(installed)?;
        }
        terminal::print_json(&json)?;
    } else {
        terminal::print(&format!("Client:    {client}\n"))?;
        match answer {
            Some(Some(InstalledGuard { version, place })) => {
                let line = format!("{} ({place})", version.as_deref().unwrap_or("unknown"));
                terminal::print(&format!("Installed: {}\n", printable(&line)))?;
            }
            Some(None) => terminal::print("Installed: none\n")?,
            None => {}
        }
    }
    asked.transpose().map(|_| Outcome::Clear)
}

async fn installed(cluster: &ApiClient) -> Result<Option<InstalledGuard>> {
    let configurations = Api::<ValidatingWebhookConfiguration>::all(cluster.client());
    let action = "get validatingwebhookconfigurations.admissionregistration.k8s.io";
    let configuration = cluster.call(action, configurations.get_opt(NAME)).await?;
    let first = configuration
        .iter()
        .flat_map(|configuration| configuration.webhooks.iter().flatten())
        .next();
    let address = first.map(|webhook| &webhook.client_config);
    if let Some(url) = address.and_then(|address| address.url.as_ref()) {
        let annotations = configuration.as_ref().map(ResourceExt::annotations);
        return Ok(Some(InstalledGuard {
            version: annotations
                .and_then(|annotations| annotations.get(VERSION_ANNOTATION))
                .cloned(),
            place: format!("outside the cluster, at {}", split_url(url).0),
        }));
    }

    let service = address.and_then(|address| address.service.as_ref());
    let namespace = service.map_or(NAME, |service| &service.namespace);
    let deployments = Api::<Deployment>::namespaced(cluster.client(), namespace);
    let deployment = cluster.call("get deployments.apps", deployments.get_opt(NAME));
    let Some(Deployment { spec, status, .. }) = deployment.await? else {
        return Ok(service.map(|_| InstalledGuard {
            version: None,
            place: format!("registered, but namespace {namespace} has no Deployment {NAME}"),
        }));
    };
    let spec = spec.unwrap_or_default();
    let containers = spec.template.spec.unwrap_or_default().containers;
    let container = containers
        .into_iter()
        .find(|container| container.name == NAME);
    let image = container
        .and_then(|container| container.image)
        .unwrap_or_default();
    let ready = status.and_then(|status| status.ready_replicas).unwrap_or(0);
    let replicas = spec.replicas.unwrap_or(1);
    let unregistered = service.map_or(", not registered as a webhook", |_| "");
    Ok(Some(InstalledGuard {
        version: tag(&image).map(str::to_owned),
        place: format!(
            "image {image} in namespace {namespace}, {ready} of {replicas} replicas ready{unregistered}"
        ),
    }))
}

fn tag(image: &str) -> Option<&str> {
    let name = image.split('@').next()?.rsplit('/').next()?;
    name.split_once(':').map(|(_, tag)| tag)
}

#[test]
fn a_registrys_port_and_a_digest_are_no_tag() {
    let images = [
        "a:5000/guard:1.2@sha256:ab",
        "a:5000/guard@sha256:ab",
        "guard:1.2",
    ];
    assert_eq!(images.map(tag), [Some("1.2"), None, Some("1.2")]);
}
