//! Which other objects an object names.

use serde_json::Value;
use smol_str::SmolStr;

use super::Reader;
use crate::engine::model::{GroupKind, ObjectId};
use crate::engine::profile::{FieldPath, KindProfile, Link};

#[derive(Clone, Debug, PartialEq)]
pub enum Relation {
    Cluster,
    ControlPlane,
    Class,
    Owner,
    /// To itself, under the other name by which pools may link to it.
    Alias,
    /// With the worker class that a class names it for.
    Template(Option<Box<PartName>>),
}

/// A pool in a cluster's topology, or a worker class in a class.
#[derive(Clone, Debug, PartialEq)]
pub struct PartName {
    /// The pools' kind: each kind has names of its own.
    pub pool: SmolStr,
    pub name: SmolStr,
}

pub fn read(kind: &KindProfile, id: &ObjectId, reader: &Reader) -> Vec<(Relation, ObjectId)> {
    let links = &kind.links;
    let single = [
        (Relation::Cluster, &links.cluster),
        (Relation::ControlPlane, &links.control_plane),
        (Relation::Class, &links.class),
        (Relation::Owner, &links.owner),
    ];
    let single = single.into_iter().filter_map(|(relation, ways)| {
        Some((
            relation,
            ways.iter().find_map(|link| resolve(link, id, reader))?,
        ))
    });
    let templates = links
        .templates
        .locate(reader.object)
        .into_iter()
        .filter_map(|(place, reference)| {
            let part = part_names(kind, &place, reader.object).and_then(|mut names| names.pop());
            Some((
                Relation::Template(part.map(Box::new)),
                template_named(reference, links.template_group.as_deref(), &id.namespace)?,
            ))
        });
    let alias = reader
        .text(&kind.known_as, "other name")
        .filter(|name| *name != id.name);
    let alias = alias.map(|name| {
        (
            Relation::Alias,
            ObjectId::new(id.kind.clone(), &id.namespace, &name),
        )
    });
    let merged = kind.effects.selects.iter().flat_map(|selects| {
        let names = selects
            .merged
            .select(reader.object)
            .into_iter()
            .filter_map(Value::as_str);
        let kind = GroupKind::new(&selects.group, &selects.kind);
        names.map(move |name| {
            (
                Relation::Template(None),
                ObjectId::new(kind.clone(), &id.namespace, name),
            )
        })
    });
    single.chain(alias).chain(templates).chain(merged).collect()
}

/// The parts that `field` of `object` concerns: none if its entry is absent, `None` for the whole.
pub fn part_names(kind: &KindProfile, field: &FieldPath, object: &Value) -> Option<Vec<PartName>> {
    // Of parts within parts, the innermost says it best.
    let depth = kind
        .parts
        .iter()
        .filter_map(|part| part.each.depth_in(field))
        .max()?;
    let Some(entry) = field.ancestor_in(object, depth).map(Reader::new) else {
        return Some(Vec::new());
    };
    let mut names = Vec::new();
    for part in kind
        .parts
        .iter()
        .filter(|part| part.each.depth_in(field) == Some(depth))
    {
        if entry.holds(&part.unless) {
            return None;
        }
        let named = |name: &str| PartName {
            pool: part.pool.clone(),
            name: name.into(),
        };
        names.extend(
            entry
                .values(&part.name)
                .iter()
                .filter_map(|name| name.as_str().map(named)),
        );
    }
    Some(names)
}

fn resolve(link: &Link, from: &ObjectId, reader: &Reader) -> Option<ObjectId> {
    if !reader.meets(link.when.as_ref()) {
        return None;
    }
    if let Some(reference) = link.reference.select(reader.object).first() {
        return ObjectId::referred_to(reference, &from.namespace);
    }
    let name = reader.text(&link.name, "link to another object")?;
    let namespace = reader.text(&link.namespace, "link to another namespace");
    let (namespace, name) = name
        .split_once('/')
        .unwrap_or((namespace.as_ref().unwrap_or(&from.namespace), &name));
    Some(ObjectId::new(
        GroupKind {
            group: link.group.clone(),
            kind: link.kind.clone(),
        },
        namespace,
        name,
    ))
}

fn template_named(reference: &Value, group: Option<&str>, namespace: &str) -> Option<ObjectId> {
    ObjectId::referred_to(reference, namespace).or_else(|| {
        let kind = GroupKind::new(group?, reference["kind"].as_str()?);
        Some(ObjectId::new(kind, namespace, reference["name"].as_str()?))
    })
}

impl ObjectId {
    /// What a reference in `namespace` points to. Its API version is no part of that:
    /// controllers rewrite it.
    pub fn referred_to(reference: &Value, namespace: &str) -> Option<Self> {
        let field = |name: &str| reference[name].as_str().filter(|text| !text.is_empty());
        let group = field("apiGroup")
            .or(field("group"))
            .or(field("apiVersion").map(GroupKind::group_of))?;
        Some(Self::new(
            GroupKind::new(group, field("kind")?),
            namespace,
            field("name")?,
        ))
    }
}
