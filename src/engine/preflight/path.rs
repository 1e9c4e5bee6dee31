//! The legal way from one minor to a later one.

use crate::engine::model::Version;

/// Further than any real upgrade; it bounds the answer to a mistyped version.
const MOST_MINORS: u32 = 20;

/// How many minors a kubelet may trail by: a policy's limit, or else Kubernetes' own.
#[derive(Clone, Copy)]
pub struct Skew(pub Option<u32>);

impl Skew {
    pub fn limit(self, kubelet: &Version) -> u32 {
        self.0.unwrap_or(kubelet.supported_lag())
    }

    pub fn leaves_behind(self, kubelet: &Version, control_plane: &Version) -> bool {
        control_plane.minors_ahead_of(kubelet) > Some(self.limit(kubelet).into())
    }
}

/// The steps from `from` to `to`, with nodes catching up as seldom as the skew policy allows.
pub fn steps(from: &Version, oldest_kubelet: &Version, to: &Version, skew: Skew) -> Vec<String> {
    let minors = to.minors_ahead_of(from).unwrap_or(0);
    let minors = u32::try_from(minors).unwrap_or(0);
    let (mut control_plane, mut nodes) = (from.clone(), oldest_kubelet.clone());
    let mut steps = Vec::new();
    for step in 1..=minors.min(MOST_MINORS) {
        let next = Version::parse(&from.minor_after(step)).filter(|_| step < minors);
        let next = next.unwrap_or_else(|| to.clone());
        if skew.leaves_behind(&nodes, &next) {
            steps.push(format!("nodes to {control_plane}"));
            nodes = control_plane;
        }
        steps.push(format!("control plane to {next}"));
        control_plane = next;
    }
    steps.push(match minors > MOST_MINORS {
        true => format!("and so on, to {to}"),
        false => format!("nodes to {to}"),
    });
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(from: &str, kubelet: &str, to: &str) -> String {
        let [from, kubelet, to] = [from, kubelet, to].map(|text| Version::parse(text).unwrap());
        let steps = steps(&from, &kubelet, &to, Skew(None)).join(", ");
        steps.replace("control plane to ", "")
    }

    #[test]
    fn nodes_catch_up_only_when_they_must() {
        assert_eq!(
            path("1.29.4", "1.29.4", "1.32.1"),
            "1.30, 1.31, 1.32.1, nodes to 1.32.1"
        );
        assert_eq!(
            path("1.29.4", "1.28.2", "1.32"),
            "1.30, 1.31, nodes to 1.31, 1.32, nodes to 1.32"
        );
        assert_eq!(
            path("1.31.4", "1.28.2", "1.32"),
            "nodes to 1.31.4, 1.32, nodes to 1.32"
        );
    }

    #[test]
    fn kubelets_before_1_25_may_lag_by_two_minors_only() {
        assert_eq!(
            path("1.24.0", "1.24.0", "1.29"),
            "1.25, 1.26, nodes to 1.26, 1.27, 1.28, 1.29, nodes to 1.29"
        );
    }

    #[test]
    fn a_mistyped_target_gets_a_bounded_answer() {
        assert!(path("1.31", "1.31", "1.4000000000").ends_with("1.51, and so on, to 1.4000000000"));
    }
}
