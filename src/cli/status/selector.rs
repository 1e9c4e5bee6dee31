//! `-l` on the command line, as kubectl spells it.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

use crate::engine::model::Labels;
use crate::engine::model::selector::{Operator, Requirement, Selector};

#[derive(Clone, Debug)]
pub struct LabelQuery(Selector);

impl LabelQuery {
    pub fn matches(&self, labels: &Labels) -> bool {
        self.0.selects(|key| labels.get(key))
    }
}

impl FromStr for LabelQuery {
    type Err = &'static str;

    fn from_str(mut text: &str) -> Result<Self, Self::Err> {
        static TERM: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?x) ^\s* (?: !\s*(?<absent>[\w./-]+) | (?<key>[\w./-]+)
                (?: \s*(?<sign>==|=|!=)\s*(?<value>[\w.-]*)
                  | \s+(?<word>in|notin)\s*\((?<values>[\w.,\s-]*)\) )? ) \s*(?<end>,|$)";
            Regex::new(pattern).expect("a test uses it")
        });
        let mut selector = Selector::default();
        loop {
            let found = TERM.captures(text).ok_or(
                "expected terms between commas, such as env=prod, tier!=gpu, canary, !canary or 'zone in (a,b)'",
            )?;
            let part = |name| found.name(name).map(|part| part.as_str());
            let values = part("value")
                .or(part("values"))
                .into_iter()
                .flat_map(|all| all.split(','));
            selector.match_expressions.push(Requirement {
                key: part("key").or(part("absent")).unwrap_or_default().into(),
                operator: match part("sign").or(part("word")) {
                    Some("!=" | "notin") => Operator::NotIn,
                    Some(_) => Operator::In,
                    None if part("absent").is_some() => Operator::DoesNotExist,
                    None => Operator::Exists,
                },
                values: values.map(|value| value.trim().to_owned()).collect(),
            });
            if part("end") != Some(",") {
                return Ok(Self(selector));
            }
            text = &text[found[0].len()..];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operator_selects_as_in_kubectl() {
        let labels = Labels::read(&serde_json::json!({"env": "prod", "a.io/b": ""}));
        let matches = |text: &str| text.parse::<LabelQuery>().unwrap().matches(&labels);
        for text in [
            "env=prod",
            "env == prod,a.io/b",
            "a.io/b=",
            "tier!=gpu",
            "!tier",
            "env in (dev, prod),env",
            "tier notin (a)",
        ] {
            assert!(matches(text), "{text}");
        }
        for text in [
            "env=dev",
            "env=prod,tier",
            "env!=prod",
            "!env",
            "tier=",
            "tier in (a)",
            "env notin (dev,prod)",
        ] {
            assert!(!matches(text), "{text}");
        }
        for text in [
            "",
            "env=prod,",
            "env prod",
            "!env=prod",
            "env in (a",
            "a=b=c",
        ] {
            assert!(text.parse::<LabelQuery>().is_err(), "{text}");
        }
    }
}
