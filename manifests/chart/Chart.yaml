apiVersion: v2
name: upgrade-guard
description: Refuses harmful edits to machine pools in mid-upgrade, and explains why
# scripts/generate copies both from Cargo.toml.
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
keywords: [admission-webhook, cluster-api, hypershift]
