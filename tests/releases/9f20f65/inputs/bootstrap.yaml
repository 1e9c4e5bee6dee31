apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: solo, namespace: default, uid: solo}
spec:
  version: v1.31.2
  kubeadmConfigSpec:
    preKubeadmCommands: [login --token hunter2]
    mounts: [[/dev/sdb, /data]]
    kubeletConfig: {containerLogMaxFiles: 5}
status: {version: v1.30.6, initialized: true}
