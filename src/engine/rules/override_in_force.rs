use super::{Action, Rule};
use crate::engine::decide::{Finding, Override, Sighting};
use crate::engine::facts::OverrideRequest;
use crate::engine::model::text;

pub static RULE: Rule = Rule {
    id: "override-in-force",
    default: Action::Warn,
    summary: "An object carries an override that has not expired.",
    page: "\
Until it expires, edits of the object that would be denied get a warning instead. Only scans report
this. An override that has expired is ignored, and is not reported.

**What to do:** nothing, if it is still needed. Otherwise remove the annotations.",
    judge: None,
    inspect: Some(inspect),
};

fn inspect(sighting: &Sighting) -> Vec<Finding> {
    let object = sighting.object;
    let in_force = object
        .override_request
        .iter()
        .filter_map(|request| Override::new(request, &sighting.settings, sighting.view.now).ok());
    let finding = |granted: Override| {
        let rules = granted.rules.map_or("its denials".into(), |rules| {
            text::list(rules.iter().map(|rule| rule.id), usize::MAX)
        });
        let keys = [
            OverrideRequest::REASON,
            OverrideRequest::UNTIL,
            OverrideRequest::RULES,
        ]
        .join("- ");
        Finding::new(
            &RULE,
            format!("{} overrides {rules} until {}", object.id, granted.until),
        )
        .detail("Reason", granted.reason)
        .detail(
            "To end it",
            format!("kubectl annotate {} {keys}-", text::target(&object.id)),
        )
    };
    in_force.map(finding).collect()
}
