# What holds the objects of standalone, and what does not.
objects:
  - {apiVersion: v1, kind: Namespace, metadata: {name: edge}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - &crd {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: machinedeployments.cluster.x-k8s.io}}
  - {<<: *crd, metadata: {name: machinepools.cluster.x-k8s.io}}
  - {<<: *crd, metadata: {name: kubeadmcontrolplanes.controlplane.cluster.x-k8s.io}}
