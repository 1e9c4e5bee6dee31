use super::{Action, DenialSort, Rule};
use crate::engine::facts::evidence::Node;
use crate::engine::findings::{Detail, Finding, Remedy};
use crate::engine::fleet::View;
use crate::engine::model::text;

pub static RULE: Rule = Rule {
    id: "unhealthy-nodes",
    default: Action::Warn,
    sort: DenialSort::WillWait,
    summary: "An upgrade would start with nodes that are NotReady or cordoned.",
    page: "\
An upgrade drains each node and waits for its pods to run elsewhere. A node that is NotReady or
cordoned takes none, and counts against every disruption budget, so the upgrade is likely to stall.

The rule knows only the Nodes of the cluster that the guard runs in, or that `preflight` is pointed
at. During a Calico migration, `migration-in-progress` names those nodes too. For a Juju model,
`preflight` reports under this rule the agents that fail Juju's prechecks, as a denial.

**What to do:** uncordon, reboot, replace or remove each node first.",
};

const MOST_NAMED: usize = 10;

pub fn look(view: &View, cluster: &str) -> Option<Finding> {
    let nodes = find(view);
    let situation = format!("In {cluster}, {}", summary(&nodes)?);
    let finding = Finding::new(&RULE, situation)
        .refusal("an upgrade cannot start yet")
        .caution("an upgrade is likely to stall");
    Some(finding.details(details("Node", &nodes, view)))
}

pub(super) fn find<'a>(view: &View<'a>) -> Vec<&'a Node> {
    let is_unhealthy = |node: &&Node| !node.is_ready || node.is_cordoned;
    view.nodes().filter(is_unhealthy).collect()
}

/// `a is NotReady and b is cordoned`, if there is any.
pub(super) fn summary(nodes: &[&Node]) -> Option<String> {
    let each = nodes
        .iter()
        .map(|node| format!("{} is {}", node.name, ailment(node)));
    (!nodes.is_empty()).then(|| text::list(each, 2))
}

/// One line for each node, with its remedy.
pub(super) fn details(label: &'static str, nodes: &[&Node], view: &View) -> Vec<Detail> {
    let line = |node: &&Node| {
        let remedy = match (node.is_ready, node.readiness_since) {
            (true, _) => String::new(),
            (false, None) => ": reboot, replace or remove it".to_owned(),
            (false, Some(since)) => format!(
                " (for {}): reboot, replace or remove it",
                text::duration(view.now.duration_since(since))
            ),
        };
        format!("{} is {}{remedy}", node.name, ailment(node))
    };
    let mut details = Detail::some_of(label, nodes.iter().map(line), MOST_NAMED);
    let cordoned = nodes.iter().take(MOST_NAMED).filter(|node| node.is_ready);
    details.extend(cordoned.map(|node| {
        let arguments = format!("uncordon {}", text::shell_quote(&node.name));
        Detail::Remedy(Remedy::Kubectl {
            label: "Next",
            arguments,
        })
    }));
    details
}

fn ailment(node: &Node) -> &'static str {
    match (node.is_ready, node.is_cordoned) {
        (true, _) => "cordoned",
        (false, false) => "NotReady",
        (false, true) => "NotReady and cordoned",
    }
}
