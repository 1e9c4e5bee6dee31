//! The legal way from one minor to a later one.

use crate::engine::findings::Detail;
use crate::engine::model::Version;
use crate::engine::policy::Settings;
use crate::engine::rules::version_skew::Skew;
use crate::engine::rules::version_skew::kubelets::Component;
use crate::engine::rules::version_skip;

/// Further than any real upgrade; it bounds the answer to a mistyped version.
const MOST_STOPS: usize = 20;

/// A numbered line for each step, with nodes catching up as seldom as their skew allows.
pub fn lines(from: &Version, oldest: &Component, to: &Version, settings: &Settings) -> Vec<Detail> {
    let steps = steps(from, oldest.clone(), to, settings)
        .into_iter()
        .zip(1..);
    steps
        .map(|(step, number)| Detail::new("Path", format!("{number}. {step}")))
        .collect()
}

fn steps(from: &Version, mut nodes: Component, to: &Version, settings: &Settings) -> Vec<String> {
    let (mut control_plane, mut steps) = (from.clone(), Vec::new());
    for next in version_skip::stops(from, to)
        .chain([to.clone()])
        .take(MOST_STOPS)
    {
        let skew = nodes.limit(&next, settings).skew(&nodes.version, &next);
        if matches!(skew, Some(Skew::Behind { .. })) {
            steps.push(format!("nodes to {control_plane}"));
            nodes.version = control_plane;
        }
        steps.push(format!("control plane to {next}"));
        control_plane = next;
    }
    steps.push(match control_plane == *to {
        true => format!("nodes to {to}"),
        false => format!("and so on, to {to}"),
    });
    steps
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::policy::PolicySet;

    fn path(from: &str, kubelet: &str, to: &str) -> String {
        let [from, version, to] = [from, kubelet, to].map(|text| Version::parse(text).unwrap());
        let nodes = Component {
            name: String::new(),
            version,
            is_hosted: false,
        };
        let steps = steps(&from, nodes, &to, &PolicySet::defaults().settings_in(""));
        steps.join(", ").replace("control plane to ", "")
    }

    #[test]
    fn nodes_catch_up_only_when_they_must() {
        for (from, kubelet, to, steps) in [
            (
                "1.29.4",
                "1.29.4",
                "1.32.1",
                "1.30, 1.31, 1.32.1, nodes to 1.32.1",
            ),
            (
                "1.29.4",
                "1.28.2",
                "1.32",
                "1.30, 1.31, nodes to 1.31, 1.32, nodes to 1.32",
            ),
            (
                "1.31.4",
                "1.28.2",
                "1.32",
                "nodes to 1.31.4, 1.32, nodes to 1.32",
            ),
            // Kubelets before 1.25 may lag by two minors only.
            (
                "1.24.0",
                "1.24.0",
                "1.29",
                "1.25, 1.26, nodes to 1.26, 1.27, 1.28, 1.29, nodes to 1.29",
            ),
            (
                "4.14.9",
                "4.14",
                "4.17.3",
                "4.15, 4.16, nodes to 4.16, 4.17.3, nodes to 4.17.3",
            ),
            (
                "4.15.9",
                "4.15",
                "4.17.3",
                "4.16, nodes to 4.16, 4.17.3, nodes to 4.17.3",
            ),
            (
                "3.7",
                "3.7",
                "3.10",
                "3.9, nodes to 3.9, 3.10, nodes to 3.10",
            ),
        ] {
            assert_eq!(path(from, kubelet, to), steps);
        }
    }

    #[test]
    fn a_mistyped_target_gets_a_bounded_answer() {
        assert!(path("1.31", "1.31", "1.4000000000").ends_with("1.51, and so on, to 1.4000000000"));
    }
}
