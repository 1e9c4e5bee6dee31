name: upgrade-guard
description: Plans what a pull request does to machines, and keeps one comment up to date with the plan.
branding: {icon: shield, color: blue}
inputs:
  paths:
    description: Files or folders of manifests, one a line. With no kustomizations either, the whole repository.
  kustomizations:
    description: Folders to build with kustomize, one a line.
  fail-on:
    description: The denials that fail the step. With `any`, those that only have to wait do too.
    default: must-change
  flags:
    description: More flags for `upgrade-guard check`, such as `--state FILE`. They are split at white space.
  base-ref:
    description: The commit to compare with. By default it is the one that the pull request would be merged into.
  name:
    description: Tells this step's comment from those of other steps in the same pull request.
    default: plan
  version:
    description: The release to run, such as v0.2.0. By default it is this action's own.
  sha256:
    description: The digest of the release's archive. By default it is read from the release's SHA256SUMS.
  token:
    description: A token that may write to pull requests.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_KUSTOMIZATIONS: ${{ inputs.kustomizations }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FLAGS: ${{ inputs.flags }}
        INPUT_BASE_REF: ${{ inputs.base-ref }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_TOKEN: ${{ inputs.token }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
