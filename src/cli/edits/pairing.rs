//! Making a stored object comparable with its manifests: in their API version, and with the values
//! that a snapshot hides.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Manifest, StoredObjects};
use crate::cli::snapshot::redact;
use crate::engine::apply::{self, align, converted, round_trip};
use crate::engine::change::fields_between;
use crate::engine::facts::{Facts, Relation};
use crate::engine::model::ObjectId;
use crate::engine::model::text::list;
use crate::engine::profile::Role;
use crate::load::{Loaded, keep_settled};

fn api_version(object: &Value) -> &str {
    object["apiVersion"].as_str().unwrap_or_default()
}

impl StoredObjects {
    /// Brings the manifest's base and its stored object into the manifest's API version.
    pub(super) fn convert(&mut self, manifest: &mut Manifest, loaded: &mut Loaded) {
        let wanted = api_version(&manifest.value).to_owned();
        let is_other = |object: &Value| api_version(object) != wanted;
        let stored = self
            .objects
            .get_mut(&manifest.id)
            .filter(|object| is_other(object));
        if stored.is_none() && !manifest.base.as_ref().is_some_and(is_other) {
            return;
        }
        let mut convert = |object: &mut Value, like: &Value, is_manifest| {
            if let Some(done) = converted(object, &wanted) {
                return *object = done;
            }
            let own = api_version(object).to_owned();
            let fields = list(align(object, like, is_manifest), 3);
            manifest.uncompared = manifest.uncompared.take().or((!fields.is_empty()).then(|| {
                format!("only the provider can compare {fields} between {own} and {wanted}")
            }));
        };
        if let Some(base) = manifest.base.as_mut().filter(|base| is_other(base)) {
            convert(base, &manifest.value, true);
        }
        for object in manifest.base.iter_mut().chain([&mut manifest.value]) {
            round_trip(object)
                .into_iter()
                .for_each(|done| *object = done);
        }
        match (stored, &manifest.base) {
            (None, _) => return,
            (Some(stored), Some(base)) if self.are_manifests => stored.clone_from(base),
            // The commit is measured against its base, whatever else the stored object has.
            (Some(stored), Some(base)) if converted(stored, &wanted).is_none() => {
                align(stored, base, false);
            }
            (Some(stored), _) => convert(stored, &manifest.value, false),
        }
        self.refresh(&manifest.id, loaded);
    }

    /// Brings each class's templates into the API versions that its patches are written for.
    pub(super) fn convert_class_templates(&mut self, manifests: &[Manifest], loaded: &mut Loaded) {
        let edited = manifests
            .iter()
            .map(|manifest| (&manifest.id, &manifest.value));
        let mut wanted = HashMap::new();
        for (id, class) in self.objects.iter().chain(edited) {
            let kind = loaded.policy.profiles().kind_of(class);
            let of_class = kind.filter(|kind| kind.role == Role::Class);
            for reference in of_class
                .iter()
                .flat_map(|kind| kind.links.templates.select(class))
            {
                let template = ObjectId::referred_to(reference, &id.namespace);
                wanted.extend(template.map(|id| (id, api_version(reference).to_owned())));
            }
        }
        // A template that the commit edits is compared in its manifest's version.
        manifests
            .iter()
            .for_each(|manifest| drop(wanted.remove(&manifest.id)));
        for (id, version) in wanted {
            if let Some(done) = self
                .objects
                .get(&id)
                .and_then(|object| converted(object, &version))
            {
                self.objects.insert(id.clone(), done);
                self.refresh(&id, loaded);
            }
        }
    }

    /// Puts the values of `base` in place of the digests of them that a snapshot has. A Cluster's
    /// variables may also have the defaults of its class, which is among `classes`.
    pub(super) fn reveal(
        &mut self,
        (id, base): (&ObjectId, &Value),
        classes: &HashMap<&ObjectId, &Value>,
        loaded: &mut Loaded,
    ) {
        let Some(stored) = self
            .objects
            .get_mut(id)
            .filter(|object| redact::is_redacted(object))
        else {
            return;
        };
        let class = loaded
            .fleet
            .get(id)
            .and_then(|facts| facts.link(&Relation::Class));
        let variables = class.and_then(|class| classes.get(class)?["spec"].get("variables"));
        let defaulted = |variable: &Value| json!({"name": variable["name"], "value": default_of(&variable["schema"]["openAPIV3Schema"])});
        let defaults = variables.and_then(Value::as_array).into_iter().flatten();
        let defaults: Value = defaults.map(defaulted).collect();
        let defaults = json!({"spec": {"topology": {"variables": defaults}}});

        // Two values with one digest both stay hidden.
        let mut values = HashMap::<Value, Option<Value>>::new();
        for mut plain in [defaults, base.clone()] {
            let mut hidden = plain.clone();
            redact::redact_like(stored, &mut hidden);
            for (digest, value) in scalars(&mut hidden).into_iter().zip(scalars(&mut plain)) {
                if digest != value {
                    let known = values.entry(digest.take()).or_insert(Some(value.clone()));
                    known.take_if(|known| known != value);
                }
            }
        }
        for value in scalars(stored) {
            if let Some(Some(plain)) = values.get(value) {
                value.clone_from(plain);
            }
        }
        self.refresh(id, loaded);
    }

    /// How the stored object differs from `base`, in the fields that the base names and rules read.
    pub(super) fn drift(&self, manifest: &Manifest, base: &Value) -> Option<String> {
        let Manifest { id, kind, .. } = manifest;
        let Some(stored) = self.objects.get(id) else {
            return Some(format!("{id} is not stored"));
        };
        let synced = apply::with_difference(stored, &Value::Null, &apply::writable(base));
        let fields = fields_between(kind, stored, &synced).filter(|field| field.is_judged());
        let fields = list(fields.map(|field| field.path), 2);
        (!fields.is_empty()).then(|| format!("{id} differs in {fields}"))
    }

    fn refresh(&self, id: &ObjectId, loaded: &mut Loaded) {
        if let Some((known, object)) = loaded.fleet.get(id).zip(self.objects.get(id)) {
            let mut facts = Facts::read(&known.kind, object);
            keep_settled(&mut facts, known);
            loaded.fleet.insert(facts);
        }
    }
}

/// A variable's value when nothing in it is set.
fn default_of(schema: &Value) -> Value {
    let mut value = schema["default"].clone();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if (value.is_null() || value.is_object()) && value.get(name).is_none() {
            value[name] = default_of(property);
        }
    }
    value
}

fn scalars(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Object(fields) => fields.values_mut().flat_map(scalars).collect(),
        Value::Array(entries) => entries.iter_mut().flat_map(scalars).collect(),
        scalar => vec![scalar],
    }
}
