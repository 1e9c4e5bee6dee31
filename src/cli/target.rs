//! `KIND/NAME` on the command line.

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, bail};

use crate::engine::facts::Facts;
use crate::engine::fleet::Fleet;
use crate::engine::model::text;

/// The kind may be singular, plural or its initials (`md`), and may have its group after a dot.
#[derive(Clone, Debug)]
pub struct KindAndName {
    kind: String,
    name: String,
}

impl FromStr for KindAndName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/') {
            Some((kind, name)) if !kind.is_empty() && !name.is_empty() => Ok(Self {
                kind: kind.to_ascii_lowercase(),
                name: name.to_owned(),
            }),
            _ => Err("expected KIND/NAME, such as machinedeployment/workers"),
        }
    }
}

impl fmt::Display for KindAndName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

impl KindAndName {
    /// The one cluster, control plane or pool that it names, in `namespace` or in any.
    pub fn find<'a>(&self, fleet: &'a Fleet, namespace: Option<&str>) -> Result<&'a Facts> {
        let groups = fleet.iter().filter(|facts| facts.machine_group().is_some());
        let mut found: Vec<_> = groups.filter(|group| self.is(group, namespace)).collect();
        found.sort_by_key(|facts| &facts.id);
        match found.as_slice() {
            [one] => Ok(one),
            [] => {
                let place = namespace.map(|name| format!(" in namespace {name}"));
                let place = place.unwrap_or_default();
                bail!("there is no cluster, control plane or pool {self}{place}")
            }
            _ => {
                let choices = text::list(found.iter().map(|facts| text::target(&facts.id)), 3);
                bail!("{self} names more than one object: {choices}")
            }
        }
    }

    /// Whether it names `facts`, in `namespace` or in any.
    pub fn is(&self, facts: &Facts, namespace: Option<&str>) -> bool {
        let own = &facts.id.namespace;
        let (word, group) = self.kind.split_once('.').unwrap_or((&self.kind, ""));
        let kind = &facts.id.kind.kind;
        let spellings = || {
            let initials: String = kind.chars().filter(char::is_ascii_uppercase).collect();
            [
                kind.to_string(),
                format!("{kind}s"),
                facts.kind.resource.to_string(),
                initials,
            ]
        };
        facts.id.name == self.name
            && (own.is_empty() || namespace.is_none_or(|namespace| own == namespace))
            && facts.id.kind.group.starts_with(group)
            && spellings()
                .iter()
                .any(|spelling| spelling.eq_ignore_ascii_case(word))
    }
}
