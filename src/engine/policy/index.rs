//! Finding the scopes that cover an object without trying each.
//!
//! A scope is filed under the rarest thing that it demands, such as a namespace or a label. An object
//! is tried only against the scopes filed under something that it has.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::scope::{LabelOperator, Placement, PolicyScope, WILDCARDS};
use crate::engine::model::Labels;

#[derive(Hash)]
enum Clue<'a> {
    Anything,
    Namespace(&'a str),
    NamespaceStart(&'a str),
    NamespaceEnd(&'a str),
    NamespaceKey(&'a str),
    NamespaceLabel(&'a str, &'a str),
    Label(&'a str, &'a str),
    ClusterLabel(&'a str, &'a str),
}

impl Clue<'_> {
    /// Two clues that share a key cost only a wasted try.
    fn key(self) -> u64 {
        FixedState::default().hash_one(self)
    }
}

#[derive(Clone, Debug)]
pub struct ScopeIndex(HashMap<u64, Vec<usize>>);

impl ScopeIndex {
    pub fn new<'a>(scopes: impl Iterator<Item = &'a PolicyScope>) -> Self {
        let demands: Vec<_> = scopes.map(demands).collect();
        let mut uses = HashMap::<u64, usize>::default();
        for key in demands.iter().flatten().flatten() {
            *uses.entry(*key).or_default() += 1;
        }
        let mut filed = HashMap::<_, Vec<_>>::default();
        for (position, demands) in demands.into_iter().enumerate() {
            let commonness = |keys: &Vec<u64>| keys.iter().map(|key| uses[key]).max();
            let rarest = demands.into_iter().min_by_key(commonness);
            for key in rarest.unwrap_or_else(|| vec![Clue::Anything.key()]) {
                filed.entry(key).or_default().push(position);
            }
        }
        Self(filed)
    }

    /// The positions of the scopes that may cover `place`, each once.
    pub fn candidates(&self, place: &Placement) -> Vec<usize> {
        let mut found = Vec::new();
        let mut look = |clue: Clue| found.extend(self.0.get(&clue.key()).into_iter().flatten());
        look(Clue::Anything);
        look(Clue::Namespace(place.namespace));
        let cuts = (0..=place.namespace.len()).map(|at| place.namespace.split_at_checked(at));
        for (start, end) in cuts.flatten() {
            look(Clue::NamespaceStart(start));
            look(Clue::NamespaceEnd(end));
        }
        for (key, value) in place.labels_of_namespace() {
            look(Clue::NamespaceKey(key));
            look(Clue::NamespaceLabel(key, value));
        }
        for (key, value) in place.labels.into_iter().flat_map(Labels::iter) {
            look(Clue::Label(key, value));
        }
        for (key, value) in place.cluster_labels.into_iter().flat_map(Labels::iter) {
            look(Clue::ClusterLabel(key, value));
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// What `scope` demands. Each demand is a list of clues, of which a covered object has at least one.
fn demands(scope: &PolicyScope) -> Vec<Vec<u64>> {
    let of_name = |name: &String| {
        let ends = name.split_once(WILDCARDS).zip(name.rsplit_once(WILDCARDS));
        match ends {
            Some(((start, _), (_, end))) if end.len() > start.len() => Clue::NamespaceEnd(end),
            Some(((start, _), _)) => Clue::NamespaceStart(start),
            None => Clue::Namespace(name),
        }
        .key()
    };
    let names = scope.namespaces.iter();
    let mut demands: Vec<Vec<_>> = names.map(|it| it.iter().map(of_name).collect()).collect();
    for (key, value) in &scope.match_labels {
        demands.push(vec![Clue::Label(key, value).key()]);
    }
    for (key, value) in &scope.cluster_labels {
        demands.push(vec![Clue::ClusterLabel(key, value).key()]);
    }
    let Some(selector) = &scope.namespace_selector else {
        return demands;
    };
    for (key, value) in &selector.match_labels {
        demands.push(vec![Clue::NamespaceLabel(key, value).key()]);
    }
    for it in &selector.match_expressions {
        let of_value = |value: &String| Clue::NamespaceLabel(&it.key, value).key();
        match it.operator {
            LabelOperator::In => demands.push(it.values.iter().map(of_value).collect()),
            LabelOperator::Exists => demands.push(vec![Clue::NamespaceKey(&it.key).key()]),
            LabelOperator::NotIn | LabelOperator::DoesNotExist => {}
        }
    }
    demands
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Nine scopes for each team, one of each form.
    fn scopes(teams: usize) -> Vec<PolicyScope> {
        let of_team = |team: usize| {
            let name = format!("t{team}x");
            let expression = |it: Value| json!({"namespaceSelector": {"matchExpressions": [it]}});
            [
                json!({"namespaces": ["elsewhere", format!("{name}-{name}")]}),
                json!({"namespaces": [format!("{name}-*")]}),
                json!({"namespaces": [format!("t*-{name}")]}),
                json!({"namespaces": ["*"], "matchLabels": {"all": "yes", "team": name}}),
                json!({"clusterLabels": {"all": "yes", "team": name}}),
                json!({"namespaceSelector": {"matchLabels": {"team": name}}}),
                json!({"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": format!("{name}-{name}")}}}),
                expression(json!({"key": "team", "operator": "In", "values": ["other", name]})),
                expression(json!({"key": name, "operator": "Exists"})),
            ]
        };
        let all = (0..teams).flat_map(of_team);
        all.map(|it| serde_json::from_value(it).unwrap()).collect()
    }

    #[test]
    fn among_many_scopes_an_object_is_tried_against_just_those_that_cover_it() {
        let scopes = scopes(200);
        let labels = Labels::read(&json!({"all": "yes", "team": "t17x", "t17x": ""}));
        let place = Placement {
            namespace: "t17x-t17x",
            labels: Some(&labels),
            namespace_labels: Some(&labels),
            cluster_labels: Some(&labels),
        };
        let covering = (0..scopes.len()).filter(|at| scopes[*at].covers(&place));
        let covering: Vec<_> = covering.collect();
        assert_eq!(covering, Vec::from_iter(17 * 9..18 * 9));
        assert_eq!(ScopeIndex::new(scopes.iter()).candidates(&place), covering);
    }
}
