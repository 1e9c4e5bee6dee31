- id: upgrade-guard
  name: upgrade-guard
  description: Plans what the commit does to machines. It needs a released upgrade-guard on the path.
  language: system
  # The shell's KUBECONFIG may be that of any cluster.
  entry: env -u KUBECONFIG upgrade-guard check --base-ref HEAD --fail-on must-change
  args: [-f, .]
  pass_filenames: false
  always_run: true
  verbose: true
