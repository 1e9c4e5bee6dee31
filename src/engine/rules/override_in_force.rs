use super::{Action, DenialSort, Override, Rule, ScanContext};
use crate::engine::findings::{Finding, Remedy};
use crate::engine::model::text;

pub static RULE: Rule = Rule {
    id: "override-in-force",
    default: Action::Warn,
    sort: DenialSort::MustChange,
    summary: "An object carries an override that has not expired.",
    page: "\
Until it expires, edits of the object that would be denied get a warning instead. Only scans report
this. An override that has expired is ignored, and is not reported.

**What to do:** nothing, if it is still needed. Otherwise remove the annotations.",
};

pub(super) fn inspect(scan: &ScanContext) -> Vec<Finding> {
    let object = scan.object;
    let in_force = object
        .override_request
        .iter()
        .filter_map(|request| Override::new(request, &scan.settings, scan.view.now).ok());
    let finding = |granted: Override| {
        let rules = granted.rules.map_or("its denials".into(), |rules| {
            text::list(rules.iter().map(|rule| rule.id), usize::MAX)
        });
        Finding::new(
            &RULE,
            format!("{} overrides {rules} until {}", object.id, granted.until),
        )
        .detail("Reason", granted.reason)
        .remedy(Remedy::EndOverride(object.id.clone()))
    };
    in_force.map(finding).collect()
}
