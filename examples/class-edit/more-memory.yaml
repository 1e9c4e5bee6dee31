# Gives the workers of production clusters 32 GiB in place of 16.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard, namespace: fleet}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereClusterTemplate, name: vcenter}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: kubeadm}
  workers:
    machineDeployments:
      - class: general
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: worker}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: worker}
  variables:
    - name: tier
      required: true
      schema:
        openAPIV3Schema: {type: string, enum: [dev, prod]}
  patches:
    - name: memory
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: VSphereMachineTemplate
            matchResources: {machineDeploymentClass: {names: [general]}}
          jsonPatches:
            - op: add
              path: /spec/template/spec/memoryMiB
              valueFrom:
                template: '{{ if eq .tier "prod" }}32768{{ else }}8192{{ end }}'
