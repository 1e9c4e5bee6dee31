//! Small fleets as YAML for [`super::Kubectl::load`], valid under the upstream CRDs too.
//! Load one again with other versions to move it on, as its controllers would.

use super::Generation;

pub fn release_image(version: &str) -> String {
    format!("quay.io/openshift-release-dev/ocp-release:{version}-multi")
}

/// HostedCluster `prod`, settled at `cluster`, and its NodePool `workers` of three nodes.
pub fn hosted(cluster: &str, pool_asks: &str, pool_runs: &str) -> String {
    hosted_cluster(cluster, cluster) + &node_pool("workers", pool_asks, pool_runs)
}

/// HostedCluster `prod`.
pub fn hosted_cluster(asks: &str, runs: &str) -> String {
    let (image, old_image, now) = (release_image(asks), release_image(runs), now());
    let partial = match asks == runs {
        true => String::new(),
        false => format!(
            "{{state: Partial, version: {asks}, image: '{image}', startedTime: '{now}', \
              completionTime: null, verified: false}}, "
        ),
    };
    format!(
        "---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {{name: prod}}
spec:
  release: {{image: '{image}'}}
  pullSecret: {{name: pull-secret}}
  etcd: {{managementType: Managed, managed: {{storage: {{type: PersistentVolume}}}}}}
  networking: {{networkType: OVNKubernetes}}
  platform: {{type: None}}
  secretEncryption: {{type: aescbc, aescbc: {{activeKey: {{name: etcd-key}}}}}}
  services:
    - {{service: APIServer, servicePublishingStrategy: {{type: LoadBalancer}}}}
    - {{service: OAuthServer, servicePublishingStrategy: {{type: Route}}}}
    - {{service: Konnectivity, servicePublishingStrategy: {{type: Route}}}}
    - {{service: Ignition, servicePublishingStrategy: {{type: Route}}}}
status:
  version:
    observedGeneration: 1
    availableUpdates: []
    desired: {{version: {asks}, image: '{image}'}}
    history: [{partial}{{state: Completed, version: {runs}, image: '{old_image}', verified: false,
      startedTime: '2024-06-03T08:00:00Z', completionTime: '2024-06-03T08:20:00Z'}}]
"
    )
}

/// A NodePool of HostedCluster `prod`.
pub fn node_pool(name: &str, asks: &str, runs: &str) -> String {
    let (image, now) = (release_image(asks), now());
    let updating = if asks == runs { "False" } else { "True" };
    format!(
        "---
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {{name: {name}}}
spec:
  clusterName: prod
  replicas: 3
  release: {{image: '{image}'}}
  management: {{upgradeType: Replace}}
  platform: {{type: AWS, aws: {{instanceType: m7i.xlarge, subnet: {{id: subnet-0123}}}}}}
status:
  version: {runs}
  replicas: 3
  conditions:
    - {{type: UpdatingVersion, status: '{updating}', reason: AsExpected, lastTransitionTime: '{now}'}}
"
    )
}

fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io";

impl Generation {
    /// Cluster `prod` with no topology: its KubeadmControlPlane `prod`, the MachineDeployment
    /// `workers`, one Machine each, and the VSphereMachineTemplate `small` that both use.
    /// Each pair is the version asked for and the version that runs.
    pub fn standalone(self, control_plane: (&str, &str), workers: (&str, &str)) -> String {
        [
            self.cluster(),
            self.template("small", "/dc0/host/a/Resources"),
            self.control_plane(control_plane.0, control_plane.1, "small"),
            self.machine("prod-0", None, control_plane.1),
            self.deployment("workers", workers.0, "small"),
            self.machine("workers-0", Some("workers"), workers.1),
        ]
        .concat()
    }

    /// A reference as this generation spells it.
    pub fn reference(self, group: &str, kind: &str, name: &str) -> String {
        match self {
            Self::V1beta1 => format!("{{apiVersion: {group}/v1beta1, kind: {kind}, name: {name}}}"),
            Self::V1beta2 => format!("{{apiGroup: {group}, kind: {kind}, name: {name}}}"),
        }
    }

    pub fn cluster(self) -> String {
        let api = self.version();
        let group = "controlplane.cluster.x-k8s.io";
        let control_plane = self.reference(group, "KubeadmControlPlane", "prod");
        format!(
            "---
apiVersion: cluster.x-k8s.io/{api}
kind: Cluster
metadata: {{name: prod}}
spec: {{controlPlaneRef: {control_plane}}}
"
        )
    }

    /// A VSphereMachineTemplate.
    pub fn template(self, name: &str, resource_pool: &str) -> String {
        let api = self.version();
        format!(
            "---
apiVersion: {INFRASTRUCTURE}/{api}
kind: VSphereMachineTemplate
metadata: {{name: {name}}}
spec:
  template:
    spec:
      template: ubuntu-2404
      resourcePool: {resource_pool}
      network: {{devices: [{{networkName: vm-network}}]}}
"
        )
    }

    pub fn control_plane(self, asks: &str, runs: &str, template: &str) -> String {
        let api = self.version();
        let template = self.reference(INFRASTRUCTURE, "VSphereMachineTemplate", template);
        let machine_template = match self {
            Self::V1beta1 => format!("{{infrastructureRef: {template}}}"),
            Self::V1beta2 => format!("{{spec: {{infrastructureRef: {template}}}}}"),
        };
        format!(
            "---
apiVersion: controlplane.cluster.x-k8s.io/{api}
kind: KubeadmControlPlane
metadata: {{name: prod, labels: {{cluster.x-k8s.io/cluster-name: prod}}}}
spec:
  version: {asks}
  replicas: 1
  machineTemplate: {machine_template}
  kubeadmConfigSpec: {{format: cloud-config}}
status: {{version: {runs}, replicas: 1}}
"
        )
    }

    /// A MachineDeployment of one replica.
    pub fn deployment(self, name: &str, asks: &str, template: &str) -> String {
        let api = self.version();
        let template = self.reference(INFRASTRUCTURE, "VSphereMachineTemplate", template);
        format!(
            "---
apiVersion: cluster.x-k8s.io/{api}
kind: MachineDeployment
metadata: {{name: {name}, labels: {{cluster.x-k8s.io/cluster-name: prod}}}}
spec:
  clusterName: prod
  replicas: 1
  selector: {{matchLabels: {{cluster.x-k8s.io/deployment-name: {name}}}}}
  template:
    metadata: {{labels: {{cluster.x-k8s.io/deployment-name: {name}}}}}
    spec:
      clusterName: prod
      version: {asks}
      bootstrap: {{dataSecretName: join}}
      infrastructureRef: {template}
status: {{replicas: 1}}
"
        )
    }

    /// A Machine with a Node, of a MachineDeployment or else of the control plane.
    pub fn machine(self, name: &str, deployment: Option<&str>, runs: &str) -> String {
        let api = self.version();
        let infrastructure = self.reference(INFRASTRUCTURE, "VSphereMachine", name);
        let owner = match deployment {
            Some(name) => format!("cluster.x-k8s.io/deployment-name: {name}"),
            None => "cluster.x-k8s.io/control-plane-name: prod, cluster.x-k8s.io/control-plane: ''"
                .to_owned(),
        };
        format!(
            "---
apiVersion: cluster.x-k8s.io/{api}
kind: Machine
metadata: {{name: {name}, labels: {{cluster.x-k8s.io/cluster-name: prod, {owner}}}}}
spec:
  clusterName: prod
  version: {runs}
  bootstrap: {{dataSecretName: join}}
  infrastructureRef: {infrastructure}
status:
  phase: Running
  nodeRef: {{name: {name}}}
  nodeInfo: {{kubeletVersion: {runs}, architecture: amd64, operatingSystem: linux, osImage: '',
    bootID: '', machineID: '', systemUUID: '', kernelVersion: '', kubeProxyVersion: '',
    containerRuntimeVersion: ''}}
"
        )
    }
}
