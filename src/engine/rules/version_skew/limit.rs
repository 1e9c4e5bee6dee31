//! How far nodes may be from their control plane.

use crate::engine::model::{Version, text};
use crate::engine::policy::Settings;

#[derive(Clone, Copy)]
pub struct SkewLimit {
    /// A policy's limit, or else the platform's. With neither, Kubernetes' own applies.
    minors_behind: Option<u32>,
    patch_ahead: bool,
}

/// A distance that is past the limit.
pub enum Skew {
    Ahead,
    Behind { minors: u32, limit: u32 },
}

impl SkewLimit {
    pub(super) fn new(by_platform: Option<u32>, patch_ahead: bool, settings: &Settings) -> Self {
        let minors_behind = settings.max_minor_skew.or(by_platform);
        Self {
            minors_behind,
            patch_ahead,
        }
    }

    pub fn skew(self, nodes: &Version, control_plane: &Version) -> Option<Skew> {
        let Ok(minors) = u32::try_from(control_plane.minors_ahead_of(nodes)?) else {
            return Some(Skew::Ahead);
        };
        if !self.patch_ahead && nodes > control_plane && !control_plane.is_met_by(nodes) {
            return Some(Skew::Ahead);
        }
        let limit = self.minors_behind.unwrap_or(nodes.supported_lag());
        (minors > limit).then_some(Skew::Behind { minors, limit })
    }
}

impl Skew {
    pub(super) fn words(&self) -> String {
        match self {
            Self::Ahead => "ahead of".into(),
            Self::Behind { minors, .. } => {
                format!("{} behind", text::count(*minors as usize, "minor"))
            }
        }
    }

    pub(super) fn why(&self) -> String {
        match self {
            Self::Ahead => {
                "nodes that are newer than their control plane are not supported, and may not join"
                    .into()
            }
            Self::Behind { limit, .. } => format!(
                "nodes may trail their control plane by at most {}",
                text::count(*limit as usize, "minor")
            ),
        }
    }
}
