# Cluster API's Tinkerbell provider.
name: cluster-api-tinkerbell
controllers:
  - system:serviceaccount:capt-system:capt-controller-manager

kinds:
  - kind: TinkerbellMachineTemplate
    extends: wholly-fixed-template
    # A whole workflow, with the files that it writes.
    secrets: [inherited, "spec.template.spec.{templateOverride,templateInline}"]
