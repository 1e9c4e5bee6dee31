//! A ClusterClass, in either API version.

use serde_json::Value;
use smol_str::SmolStr;

use super::patches::ClassPatch;
use super::{first_of, items, text};
use crate::engine::model::ObjectId;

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
    workers: Vec<ClassPart>,
    pub patches: Vec<ClassPatch>,
    pub variables: Vec<Value>,
    /// The variables that extensions define.
    pub discovered: Vec<Value>,
    /// The versions that a cluster may ask for, if it lists any.
    pub versions: Vec<Value>,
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
    pub fn read(namespace: &str, body: &Value) -> Self {
        let part = |holder, part: &Value, slots: &[(Slot, &Value)]| {
            let template = |(slot, holder): &(Slot, &Value)| {
                let reference = first_of([&holder["templateRef"], &holder["ref"]]);
                Some(TemplateRef {
                    id: ObjectId::referred_to(reference, namespace)?,
                    api_version: text(&reference["apiVersion"]).into(),
                    slot: *slot,
                })
            };
            ClassPart {
                holder,
                templates: slots.iter().filter_map(template).collect(),
                metadata: first_of([&part["metadata"], &part["template"]["metadata"]]).clone(),
                failure_domains: failure_domains(part).clone(),
            }
        };
        let workers = POOL_KINDS.iter().flat_map(|kind| {
            items(&body["workers"][kind.list])
                .iter()
                .map(move |worker| {
                    let holder = |key| first_of([&worker[key], &worker["template"][key]]);
                    let slots = [
                        (Slot::Machines, holder("infrastructure")),
                        (Slot::Bootstrap, holder("bootstrap")),
                    ];
                    part(
                        Holder::Workers(kind, text(&worker["class"]).into()),
                        worker,
                        &slots,
                    )
                })
        });
        let (infrastructure, plane) = (&body["infrastructure"], &body["controlPlane"]);
        let plane_slots = [
            (Slot::ControlPlane, plane),
            (Slot::Machines, &plane["machineInfrastructure"]),
        ];
        Self {
            infrastructure: part(
                Holder::InfrastructureCluster,
                infrastructure,
                &[(Slot::InfrastructureCluster, infrastructure)],
            ),
            control_plane: part(Holder::ControlPlane, plane, &plane_slots),
            workers: workers.collect(),
            patches: items(&body["patches"])
                .iter()
                .map(ClassPatch::read)
                .collect(),
            variables: items(&body["variables"]).to_vec(),
            versions: items(&body["versions"]).to_vec(),
            discovered: items(&body["discovered"]).to_vec(),
        }
    }

    pub fn worker(&self, kind: &PoolKind, name: &str) -> Option<&ClassPart> {
        let is_it = |part: &&ClassPart| matches!(&part.holder, Holder::Workers(its, class) if *its == kind && class == name);
        self.workers.iter().find(is_it)
    }

    /// A sentence for each selector that matches none of the class's templates.
    pub fn idle_selectors(&self) -> Vec<String> {
        let parts = || {
            [&self.infrastructure, &self.control_plane]
                .into_iter()
                .chain(&self.workers)
        };
        let mut idle = Vec::new();
        for patch in &self.patches {
            for selector in patch.selectors() {
                if !parts().any(|part| part.templates.iter().any(|it| selector.matches(part, it))) {
                    idle.push(format!(
                        "patch {} selects {selector}, which matches no template of the class",
                        patch.name
                    ));
                }
            }
        }
        idle
    }
}

/// Of a worker class or a pool's entry.
pub fn failure_domains(part: &Value) -> &Value {
    first_of([&part["failureDomain"], &part["failureDomains"]])
}
