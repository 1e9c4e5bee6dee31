apiVersion: v2
name: upgrade-guard
description: Refuses harmful edits to machine pools in mid-upgrade, and explains why
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [admission-webhook, cluster-api, hypershift]
