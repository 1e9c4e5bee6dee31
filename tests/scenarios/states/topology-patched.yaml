# The class of `topology` with a control plane template, bootstrap templates and patches of each sort.
objects:
  - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: KubeadmControlPlaneTemplate
    metadata: {name: kubeadm, namespace: prod}
    spec: {template: {spec: {kubeadmConfigSpec: {clusterConfiguration: {imageRepository: registry.example}}}}}
  - apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
    kind: KubeadmConfigTemplate
    metadata: {name: join, namespace: prod}
    spec: {template: {spec: {preKubeadmCommands: [swapoff -a]}}}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: VSphereMachineTemplate
    metadata: {name: worker-copy, namespace: prod}
    spec: {template: {spec: {template: ubuntu, numCPUs: 2}}}
given:
  ClusterClass/standard:
    spec.controlPlane.templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: kubeadm}
    spec.workers.machineDeployments.0.bootstrap.templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: join}
    spec.variables:
      - {name: size, schema: {openAPIV3Schema: {type: string, default: small}}}
      - {name: registryPassword, schema: {openAPIV3Schema: {type: string}}}
      - {name: dnsTag, schema: {openAPIV3Schema: {type: string}}}
      - {name: owner, schema: {openAPIV3Schema: {type: string}}}
    spec.patches:
      - name: size
        definitions:
          - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, matchResources: {machineDeploymentClass: {names: ["work*"]}}}
            jsonPatches: [{op: add, path: /spec/template/spec/folder, valueFrom: {template: "/vm/{{ .size | lower }}"}}]
      - name: tier
        definitions:
          - selector: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, matchResources: {machineDeploymentClass: {names: ["*"]}}}
            jsonPatches:
              - {op: add, path: /spec/template/spec/preKubeadmCommands/-, valueFrom: {template: 'tier {{ .builtin.machineDeployment.metadata.labels.tier | default "none" }}'}}
              - {op: add, path: /spec/template/spec/preKubeadmCommands/-, valueFrom: {template: 'site {{ .builtin.cluster.metadata.labels.site | default "none" }}'}}
              - {op: add, path: /spec/template/spec/preKubeadmCommands/-, valueFrom: {template: "login {{ .registryPassword }}"}}
      - name: dns
        enabledIf: "{{ if .dnsTag }}true{{ end }}"
        definitions:
          - selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}
            jsonPatches: [{op: add, path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/dns, valueFrom: {template: "imageTag: {{ .dnsTag }}"}}]
