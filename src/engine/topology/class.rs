//! A ClusterClass, in either API version.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde_json::{Map, Value};
use smol_str::SmolStr;

use super::patches::{self, Operation, Sources};
use super::{fingerprint, first_of, items, text};
use crate::engine::model::ObjectId;
use crate::engine::model::budget::{Budget, OverBudget, footprint};
use crate::engine::schema::ApiType;

/// Each kind of pool, with the key of its list under `workers` and its key under `builtin`.
pub const POOL_KINDS: [PoolKind; 2] = [
    PoolKind {
        kind: "MachineDeployment",
        list: "machineDeployments",
        builtin: "machineDeployment",
        selector: "machineDeploymentClass",
        name_label: "topology.cluster.x-k8s.io/deployment-name",
        rotates: true,
    },
    PoolKind {
        kind: "MachinePool",
        list: "machinePools",
        builtin: "machinePool",
        selector: "machinePoolClass",
        name_label: "topology.cluster.x-k8s.io/pool-name",
        rotates: false,
    },
];

/// How a topology spells one kind of pool.
#[derive(Debug, PartialEq)]
pub struct PoolKind {
    pub kind: &'static str,
    pub list: &'static str,
    pub builtin: &'static str,
    pub selector: &'static str,
    pub name_label: &'static str,
    /// A changed copy gets a new name, which replaces the machines. Otherwise it is edited in place.
    pub rotates: bool,
}

pub struct Class {
    pub infrastructure: ClassPart,
    pub control_plane: ClassPart,
    pub workers: Vec<ClassPart>,
    /// Each one's definition, by name.
    pub variables: Map<String, Value>,
    /// Classes with the same one define the same variables, for the same patches.
    pub variables_fingerprint: u64,
    /// Whether an extension defines variables too.
    pub has_discovery: bool,
    /// The versions that a cluster may ask for, if it lists any.
    pub versions: Vec<Value>,
    /// What stops every topology of the class.
    pub faults: BTreeSet<String>,
    pub is_v1beta1: bool,
    _memory: Budget,
}

/// The infrastructure cluster, the control plane, or a worker class.
pub struct ClassPart {
    pub holder: Holder,
    pub templates: Vec<TemplateRef>,
    pub metadata: Value,
    pub failure_domains: Value,
}

/// What a patch's selector calls a part.
pub enum Holder {
    InfrastructureCluster,
    ControlPlane,
    Workers(&'static PoolKind, SmolStr),
}

pub struct TemplateRef {
    pub id: ObjectId,
    pub api_version: SmolStr,
    pub slot: Slot,
    /// What the patches do to a copy of it, in order.
    pub operations: Vec<Rc<Operation>>,
}

/// What a template is named for.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Slot {
    InfrastructureCluster,
    ControlPlane,
    Machines,
    Bootstrap,
}

impl Class {
    /// `body` is a topology input's.
    pub fn read(
        namespace: &str,
        body: &Value,
        sources: &Sources,
        budget: &Budget,
    ) -> Result<Self, OverBudget> {
        let memory = budget.share();
        memory.hold(footprint(body))?;
        let workers = POOL_KINDS.iter().flat_map(|kind| {
            items(&body["workers"][kind.list])
                .iter()
                .map(move |worker| {
                    let holder = |key| first_of([&worker[key], &worker["template"][key]]);
                    let slots = [
                        (Slot::Machines, holder("infrastructure")),
                        (Slot::Bootstrap, holder("bootstrap")),
                    ];
                    let holder = Holder::Workers(kind, text(&worker["class"]).into());
                    ClassPart::read(holder, worker, &slots, namespace)
                })
        });
        let (infrastructure, plane) = (&body["infrastructure"], &body["controlPlane"]);
        let infrastructure_slots = [(Slot::InfrastructureCluster, infrastructure)];
        let plane_slots = [
            (Slot::ControlPlane, plane),
            (Slot::Machines, &plane["machineInfrastructure"]),
        ];
        // The inline definition comes first, and is the one that is kept.
        let variables = items(&body["variables"]).iter().rev();
        let mut class = Self {
            infrastructure: ClassPart::read(
                Holder::InfrastructureCluster,
                infrastructure,
                &infrastructure_slots,
                namespace,
            ),
            control_plane: ClassPart::read(Holder::ControlPlane, plane, &plane_slots, namespace),
            workers: workers.collect(),
            variables: variables
                .map(|own| (text(&own["name"]).into(), own.clone()))
                .collect(),
            variables_fingerprint: 0,
            has_discovery: items(&body["patches"])
                .iter()
                .any(patches::discovers_variables),
            versions: items(&body["kubernetesVersions"]).to_vec(),
            faults: BTreeSet::new(),
            is_v1beta1: text(&body["apiVersion"]).ends_with("/v1beta1"),
            _memory: budget.share(),
        };
        class.variables_fingerprint = fingerprint((&class.variables, class.has_discovery));
        for patch in items(&body["patches"]) {
            class.add(patch, &body["variables"], sources, &memory)?;
        }
        Ok(Self {
            _memory: memory,
            ..class
        })
    }

    /// Gives each of the patch's operations to the templates that it selects.
    fn add(
        &mut self,
        patch: &Value,
        variables: &Value,
        sources: &Sources,
        memory: &Budget,
    ) -> Result<(), OverBudget> {
        let name = text(&patch["name"]);
        memory.work(items(variables).len())?;
        let definitions = patches::read(patch, variables, sources);
        if definitions.is_empty() {
            self.faults.insert(format!(
                "patch {name} has neither definitions nor an extension that generates patches"
            ));
        }
        for (selector, operations) in definitions {
            let mut is_used = false;
            let parts = [&mut self.infrastructure, &mut self.control_plane];
            for part in parts.into_iter().chain(&mut self.workers) {
                memory.read(selector.unwrap_or(&Value::Null))?;
                for template in &mut part.templates {
                    if selector.is_none_or(|selector| selects(selector, &part.holder, template)) {
                        memory.hold(16 * operations.len())?;
                        template.operations.extend(operations.iter().cloned());
                        is_used = true;
                    }
                }
            }
            if let Some(selector) = selector.filter(|_| !is_used) {
                let (kind, api_version) = (text(&selector["kind"]), text(&selector["apiVersion"]));
                self.faults.insert(format!("patch {name} selects {kind} of {api_version}, which matches no template of the class"));
            }
        }
        Ok(())
    }

    pub fn templates(&self) -> impl Iterator<Item = &TemplateRef> {
        let parts = [&self.infrastructure, &self.control_plane].into_iter();
        parts.chain(&self.workers).flat_map(|part| &part.templates)
    }

    pub fn worker(&self, kind: &PoolKind, name: &str) -> Option<&ClassPart> {
        let is_named = |part: &&ClassPart| matches!(&part.holder, Holder::Workers(own, class) if class == name && *own == kind);
        self.workers.iter().find(is_named)
    }

    /// Its definition, which is null if there is none.
    pub fn variable(&self, name: &str) -> &Value {
        self.variables.get(name).unwrap_or(&Value::Null)
    }

    /// An inline patch is given none of the variables that only an extension defines.
    pub fn shows_inline(&self, name: &str) -> bool {
        !self.has_discovery || name == "builtin" || self.variable(name)["from"] == "inline"
    }
}

impl ClassPart {
    fn read(holder: Holder, part: &Value, slots: &[(Slot, &Value)], namespace: &str) -> Self {
        let template = |(slot, holder): &(Slot, &Value)| {
            let reference = first_of([&holder["templateRef"], &holder["ref"]]);
            Some(TemplateRef {
                id: ObjectId::referred_to(reference, namespace)?,
                api_version: text(&reference["apiVersion"]).into(),
                slot: *slot,
                operations: Vec::new(),
            })
        };
        Self {
            holder,
            templates: slots.iter().filter_map(template).collect(),
            metadata: first_of([&part["metadata"], &part["template"]["metadata"]]).clone(),
            failure_domains: failure_domains(part).clone(),
        }
    }

    pub fn template(&self, slot: Slot) -> Option<&TemplateRef> {
        self.templates.iter().find(|template| template.slot == slot)
    }
}

impl TemplateRef {
    /// Whether Cluster API makes one object of it and edits that, where a copy is replaced.
    pub fn is_edited_in_place(&self) -> bool {
        matches!(self.slot, Slot::InfrastructureCluster | Slot::ControlPlane)
    }

    /// The kind of what Cluster API makes of it.
    pub fn generated_kind(&self) -> &str {
        match self.is_edited_in_place() {
            true => self.id.kind.kind.trim_end_matches("Template"),
            false => &self.id.kind.kind,
        }
    }

    pub fn generated_type(&self) -> ApiType {
        ApiType {
            api_version: self.api_version.to_string(),
            kind: self.generated_kind().into(),
        }
    }
}

fn selects(selector: &Value, holder: &Holder, template: &TemplateRef) -> bool {
    let resources = &selector["matchResources"];
    selector["kind"] == *template.id.kind.kind
        && selector["apiVersion"] == *template.api_version
        && match holder {
            Holder::InfrastructureCluster => resources["infrastructureCluster"] == true,
            Holder::ControlPlane => resources["controlPlane"] == true,
            Holder::Workers(kind, class) => items(&resources[kind.selector]["names"])
                .iter()
                .map(text)
                .any(|name| {
                    name == class
                        || name
                            .strip_prefix('*')
                            .is_some_and(|end| class.ends_with(end))
                        || name
                            .strip_suffix('*')
                            .is_some_and(|start| class.starts_with(start))
                }),
        }
}

/// Of a worker class or a pool's entry.
pub fn failure_domains(part: &Value) -> &Value {
    first_of([&part["failureDomain"], &part["failureDomains"]])
}
