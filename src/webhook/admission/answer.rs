//! What a decision becomes in each mode, and how the API server is told.

use std::collections::BTreeMap;

use serde::Serialize;

use super::request::{API_VERSION, KIND};
use crate::engine::decide::{Decision, Verdict};
use crate::engine::findings::message::{one_line, warning};
use crate::engine::policy::Mode;
use crate::engine::rules::immutable_change;

const LONGEST_REFUSAL: usize = 2000;

pub type AuditAnnotations = BTreeMap<&'static str, String>;

/// The default allows in silence.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    #[serde(rename = "status", skip_serializing_if = "Option::is_none")]
    denial: Option<Denial>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: AuditAnnotations,
}

#[derive(Serialize)]
struct Denial {
    code: u16,
    reason: &'static str,
    message: String,
    /// The platform would refuse the edit too.
    #[serde(skip)]
    is_of_fixed_field: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AnsweredReview<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: Response<'a>,
}

#[derive(Serialize)]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(flatten)]
    answer: &'a Answer,
}

impl Answer {
    /// `cautions` say what the decision had to do without.
    pub fn new(
        decision: Decision,
        cautions: impl Iterator<Item = String>,
        audit_annotations: AuditAnnotations,
    ) -> Self {
        let mut answer = Self {
            audit_annotations,
            ..Self::default()
        };
        let decision = decision.into_answer();
        match decision.verdict() {
            _ if decision.mode == Mode::Audit => return answer,
            Verdict::Deny => {
                let mut denials = decision.findings.iter().filter(|finding| finding.denies());
                answer.denial = Some(Denial {
                    is_of_fixed_field: denials
                        .any(|finding| *finding.rule == immutable_change::RULE),
                    ..Denial::new(decision.denial())
                });
            }
            _ => answer.warnings = decision.warnings(),
        }
        answer
            .warnings
            .extend(cautions.map(|caution| warning(&caution)));
        answer
    }

    pub fn refusal(reason: &str) -> Self {
        let denial = Some(Denial::new(one_line(reason, LONGEST_REFUSAL)));
        Self {
            denial,
            ..Self::default()
        }
    }

    /// After a refused dry run, Argo CD reports Synced for a commit that it never applied. With a
    /// warning it goes on to the real write, which is refused and retried.
    pub fn spare_argo_cd_diff(&mut self) {
        if let Some(denial) = self.denial.take_if(|denial| !denial.is_of_fixed_field) {
            let headline = denial.message.lines().next().unwrap_or_default();
            (self.warnings).insert(0, warning(&format!("A sync would be refused: {headline}")));
        }
    }

    pub fn to_review(&self, uid: &str) -> Vec<u8> {
        let review = AnsweredReview {
            api_version: API_VERSION,
            kind: KIND,
            response: Response {
                uid,
                allowed: self.denial.is_none(),
                answer: self,
            },
        };
        serde_json::to_vec(&review).expect("texts and numbers always serialise")
    }
}

impl Denial {
    /// Never 409 or 422: on those, `kubectl apply --force` and Flux delete and recreate the object.
    fn new(message: String) -> Self {
        Self {
            code: 403,
            reason: "Forbidden",
            message,
            is_of_fixed_field: false,
        }
    }
}
