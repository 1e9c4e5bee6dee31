//! `preflight`: may this cluster's upgrade start, or this Juju model's migration?

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::time::{Instant, sleep};

use super::Outcome;
use super::flags::{self, SourceArgs};
use super::results::{self, Judged, Subject};
use super::source::pause_after;
use super::target::KindAndName;
use super::terminal::{self, Palette, Tone};
use crate::adapters::juju::{self, JujuVersion};
use crate::client::{ApiClient, Resource, Selection};
use crate::engine::decide::Verdict;
use crate::engine::findings::Finding;
use crate::engine::model::{GroupKind, Version};
use crate::engine::preflight::{self, ApiServers, Question};
use crate::engine::profile::Role;
use crate::load::{Loaded, Loader};
use {crate::files, crate::holds};

/// Without these a denial could go unseen.
const NEEDED: [(&str, &str); 3] = [
    ("", "Node"),
    ("apps", "DaemonSet"),
    ("coordination.k8s.io", "Lease"),
];

#[derive(clap::Args)]
pub struct Args {
    /// A cluster that is managed from this one, such as cluster/prod [default: this cluster]
    #[arg(value_name = "KIND/NAME", conflicts_with = "juju_status")]
    cluster: Option<KindAndName>,
    /// That cluster's namespace [default: the context's; with --state, any]
    #[arg(short, long, value_parser = flags::namespace, requires = "cluster")]
    namespace: Option<String>,
    /// The version to go to; for Juju, the target controller's [default: judge what runs now]
    #[arg(long, value_name = "VERSION", value_parser = version)]
    to: Option<JujuVersion>,
    /// The control plane's version; for Juju, the source controller's [default: ask the cluster]
    #[arg(long, value_name = "VERSION", value_parser = version)]
    from: Option<JujuVersion>,
    /// Judge a Juju model from the output of `juju status --format=json`; - is standard input
    #[arg(long, value_name = "FILE",
          conflicts_with_all = ["state", "policy", "kubeconfig", "context", "wait"])]
    juju_status: Option<PathBuf>,
    /// With --juju-status, name the agents that failed from the output of `juju debug-log`
    #[arg(long, value_name = "FILE", requires = "juju_status")]
    juju_log: Vec<PathBuf>,
    /// Block until nothing stands in the way
    #[arg(long)]
    wait: bool,
    /// Stop waiting after this long, such as 90s or 2h [default: never]
    #[arg(long, value_name = "DURATION", value_parser = flags::timeout, requires = "wait")]
    timeout: Option<Duration>,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: AnswerFormat,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum AnswerFormat {
    Text,
    Json,
}

fn version(text: &str) -> Result<JujuVersion, &'static str> {
    JujuVersion::parse(text).ok_or("expected a version, such as 1.32 or v1.32.4")
}

pub async fn run(args: Args) -> Result<Outcome> {
    let (judged, question) = match &args.juju_status {
        Some(path) => (judge_model(path, &args)?, "The migration".to_owned()),
        None => {
            let upgrade = args.to.as_ref().map(|to| format!("The upgrade to {to}"));
            (
                judge_cluster(&args).await?,
                upgrade.unwrap_or("An upgrade".to_owned()),
            )
        }
    };
    let (tone, answer) = match judged.verdict() {
        Verdict::Deny => (Tone::Bad, "must not start."),
        Verdict::Warn => (Tone::Caution, "may start, with warnings."),
        Verdict::Allow => (Tone::Good, "may start."),
    };
    let (mut judged, palette) = ([judged], Palette::detect());
    args.source.address(&mut judged);
    match args.output {
        AnswerFormat::Json => terminal::print_json(&results::json(&judged))?,
        AnswerFormat::Text => {
            let answer = palette.paint(tone, format_args!("{question} {answer}"));
            terminal::print(&format!("{}{answer}\n", results::text(&judged, palette)))?;
        }
    }
    Ok(results::outcome(&judged))
}

fn judge_model(path: &Path, args: &Args) -> Result<Judged> {
    let place = || path.display().to_string();
    let report = juju::ModelReport::read(&files::read_value(path)?).with_context(place)?;
    let mut log = juju::DebugLog::default();
    for path in &args.juju_log {
        log.add(&files::read_text(path)?)
            .with_context(|| path.display().to_string())?;
    }
    let migration = juju::Migration {
        source: args.from.as_ref(),
        target: args.to.as_ref(),
        log: &log,
    };
    let findings = juju::judge(&report, &migration).with_context(place)?;
    Ok(Judged::new(
        without_object("JujuModel", &report.model.name),
        findings,
    ))
}

async fn judge_cluster(args: &Args) -> Result<Judged> {
    let deadline = sleep(args.timeout.unwrap_or(Duration::MAX));
    let source = args.source.open().await?;
    let began = Instant::now();
    let (judged, gaps) = look(args, &source).await?;
    gaps.iter().for_each(terminal::warn);
    // Saved state does not change.
    if !args.wait || source.cluster().is_none() {
        return Ok(judged);
    }
    let mut latest = Ok(judged);
    tokio::select! {
        () = wait(args, &source, began, &mut latest) => {}
        () = deadline => {}
    }
    latest
}

/// Keeps `latest` up to date until it holds no denial. An API server that is down, as it may well
/// be in mid-migration, is a reason to go on waiting.
async fn wait(args: &Args, source: &Loader, mut began: Instant, latest: &mut Result<Judged>) {
    let mut shown = Vec::new();
    loop {
        let news = match latest {
            Ok(judged) if judged.verdict() != Verdict::Deny => return,
            Ok(judged) => judged
                .findings
                .iter()
                .filter(|finding| finding.denies())
                .map(waiting_for)
                .collect(),
            Err(error) => vec![(String::new(), format!("trying again: {error:#}"))],
        };
        let (gist, lines): (Vec<_>, Vec<_>) = news.into_iter().unzip();
        if gist != shown {
            lines.iter().for_each(terminal::note);
            shown = gist;
        }
        pause_after(began).await;
        began = Instant::now();
        *latest = look(args, source).await.map(|(judged, _)| judged);
    }
}

/// The text by which two answers are compared, and the text to print when they differ. The first
/// leaves out how long it has taken.
fn waiting_for(finding: &Finding) -> (String, String) {
    let gist = format!("{}{:?}", finding.headline(), finding.nodes_done());
    (gist, format!("waiting: {}", finding.message()))
}

/// Judges the cluster once, and says what it could not read.
async fn look(args: &Args, source: &Loader) -> Result<(Judged, Vec<String>)> {
    let own_holds = std::env::var(holds::UID_VARIABLE).unwrap_or_default();
    let question = Question {
        to: args.to.as_ref().map(|to| &to.release),
        from: args.from.as_ref().map(|from| &from.release),
        own_holds: own_holds.split_whitespace().collect(),
    };
    let (mut judged, gaps) = match &args.cluster {
        Some(name) => look_at_managed(name, args, source, &question).await?,
        None => look_at_own(args, source, &question).await?,
    };
    args.source.address(std::slice::from_mut(&mut judged));
    Ok((judged, gaps))
}

async fn look_at_managed(
    name: &KindAndName,
    args: &Args,
    source: &Loader,
    question: &Question<'_>,
) -> Result<(Judged, Vec<String>)> {
    let of_context = source.cluster().map(ApiClient::default_namespace);
    let namespace = args.namespace.as_deref().or(of_context);
    let mut loaded = source.load(namespace).await?;
    // A limit on rollouts counts the clusters of every namespace.
    if source.cluster().is_some()
        && loaded
            .policies
            .iter()
            .any(|policy| policy.spec.limits.clusters_at_once.is_some())
    {
        loaded = source.load(None).await?;
    }
    if loaded.is_partial && loaded.narrowed_to.as_deref() != namespace {
        bail!("{}", loaded.gaps.join("\n       "));
    }
    let view = loaded.view(args.source.now());
    let named = name.find(&loaded.fleet, namespace)?;
    let Some(cluster) = view
        .cluster_of(named)
        .filter(|_| named.role() != Role::Pool)
    else {
        bail!(
            "{} is not a cluster; name the cluster that it belongs to",
            named.id
        );
    };
    let findings = preflight::judge_managed(&view, cluster, question)?;
    Ok((Judged::new(Subject::of(cluster), findings), loaded.gaps))
}

async fn look_at_own(
    args: &Args,
    source: &Loader,
    question: &Question<'_>,
) -> Result<(Judged, Vec<String>)> {
    let mut servers = ApiServers::default();
    let mut loaded = match source.cluster() {
        Some(cluster) => {
            let mut loaded = source.load(None).await?;
            ask_api_servers(cluster, &mut servers, &mut loaded).await?;
            let is_unread = |&(group, kind): &(&str, &str)| {
                !loaded.fleet.has_listed(&GroupKind::new(group, kind))
            };
            if loaded.is_partial || NEEDED.iter().any(is_unread) {
                bail!("{}", loaded.gaps.join("\n       "));
            }
            loaded
        }
        None => {
            source
                .load_each(&[], |_, object| servers.note(object))
                .await?
        }
    };
    let view = loaded.view(args.source.now());
    let local = view.local_cluster();
    if source.cluster().is_none() && local.is_none() && view.nodes().next().is_none() {
        bail!(
            "the state has no Nodes; save it with `upgrade-guard snapshot`, or name a cluster in it as KIND/NAME"
        );
    }
    let findings = preflight::judge_own(&view, &servers, question)?;
    let subject = local.map_or_else(|| without_object("Cluster", "local"), Subject::of);

    // The likely cause is the wrong context, which the findings would hide.
    if local.is_none() && question.from.is_none() && question.to.is_some_and(|to| to.major() >= 4) {
        loaded.gaps.push("this cluster has no ClusterVersion; its Kubernetes versions are shown as the OpenShift releases that ship them".to_owned());
    }
    Ok((Judged::new(subject, findings), loaded.gaps))
}

async fn ask_api_servers(
    cluster: &ApiClient,
    servers: &mut ApiServers,
    loaded: &mut Loaded,
) -> Result<()> {
    let client = cluster.client();
    let answer = cluster
        .call("read /version", client.apiserver_version())
        .await?;
    servers.answered = Version::parse(&answer.git_version);
    let pods = Resource {
        group: String::new(),
        version: "v1".to_owned(),
        kind: "Pod".to_owned(),
        plural: "pods".to_owned(),
        namespaced: true,
    };
    let selection = Selection {
        namespace: Some(ApiServers::NAMESPACE.to_owned()),
        labels: Some(format!("component={}", ApiServers::COMPONENT)),
        fields: None,
    };
    match cluster
        .list(&pods, &selection, |pod| servers.note(&pod))
        .await
    {
        Err(error) if error.is_forbidden() => loaded.gaps.push(error.to_string()),
        listed => drop(listed?),
    }
    Ok(())
}

/// Something that no object stands for.
fn without_object(kind: &str, name: &str) -> Subject {
    Subject {
        api_version: String::new(),
        kind: kind.to_owned(),
        namespace: String::new(),
        name: name.to_owned(),
    }
}
