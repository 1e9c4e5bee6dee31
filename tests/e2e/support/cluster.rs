//! A control plane with the platforms' CRDs and the shipped manifests in it.

use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use nix::sys::signal::Signal;
use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};

use super::control_plane::ControlPlane;
use super::service::Service;
use super::{Generation, Guard, Kubectl, Process, Run, Scratch, binary, kustomize, until};

const REGISTRATIONS: [&str; 2] = [
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/upgrade-guard",
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/upgrade-guard",
];

/// Derefs to `operator`'s [`Kubectl`] in the namespace `default`.
pub struct Cluster {
    pub generation: Generation,
    operator: Kubectl,
    api_server_flags: String,
    api_server: Mutex<Option<Process>>,
    etcd: Mutex<Option<Process>>,
    _controller_manager: Option<Process>,
    service: Arc<Service>,
    pub plane: ControlPlane,
    _slot: Option<Slot>,
}

pub struct Builder {
    generation: Generation,
    crds: Option<&'static str>,
    api_server_flags: String,
    controller_manager: bool,
}

impl Builder {
    pub fn generation(self, generation: Generation) -> Self {
        Self { generation, ..self }
    }

    /// Only the CRDs whose names contain `part`, which is quicker.
    pub fn crds(mut self, part: &'static str) -> Self {
        self.crds = Some(part);
        self
    }

    pub fn no_crds(self) -> Self {
        Self { crds: None, ..self }
    }

    /// Keeps the log that [`Cluster::audit_log`] reads.
    pub fn audit_log(self) -> Self {
        self.api_server_flags("--audit-policy-file=audit-policy.yaml --audit-log-path=audit.log")
    }

    pub fn api_server_flags(mut self, flags: &str) -> Self {
        self.api_server_flags += &format!(" {flags}");
        self
    }

    /// Adds real garbage collection and namespace deletion.
    pub fn controller_manager(mut self) -> Self {
        self.controller_manager = true;
        self
    }

    /// Waits for its turn, so a test that needs a second API server takes a shared one.
    pub fn start(self) -> Cluster {
        self.start_in(Some(Slot::take()))
    }

    fn start_in(self, slot: Option<Slot>) -> Cluster {
        let plane = ControlPlane::new();
        let mut cluster = Cluster {
            generation: self.generation,
            operator: Kubectl::new(plane.kubeconfig.clone()),
            api_server_flags: self.api_server_flags,
            api_server: Mutex::default(),
            etcd: Mutex::new(Some(plane.start_etcd())),
            _controller_manager: None,
            service: Service::start(),
            plane,
            _slot: slot,
        };
        cluster.start_api_server();
        if let Some(part) = self.crds {
            cluster.install_crds(self.generation, part);
        }
        if self.controller_manager {
            cluster._controller_manager = Some(cluster.plane.start_controller_manager());
        }
        cluster
    }
}

fn guarded(generation: Generation) -> (Cluster, Guard) {
    let cluster = Cluster::builder().generation(generation).start_in(None);
    cluster.install("manifests");
    let guard = cluster.guard(&[]);
    (cluster, guard)
}

static SHARED: LazyLock<(Cluster, Guard)> = LazyLock::new(|| guarded(Generation::V1beta2));

impl Cluster {
    /// A cluster of one's own: every CRD, `v1beta2`, and nothing of the guard's.
    pub fn builder() -> Builder {
        Builder {
            generation: Generation::V1beta2,
            crds: Some(""),
            api_server_flags: String::new(),
            controller_manager: false,
        }
    }

    /// The `v1beta2` cluster that tests share, with the guard enforcing. Change nothing outside
    /// your own namespace.
    pub fn shared() -> &'static Self {
        &SHARED.0
    }

    /// The one replica in [`Self::shared`].
    pub fn shared_guard() -> &'static Guard {
        &SHARED.1
    }

    /// Like [`Self::shared`], with Cluster API `v1beta1`.
    pub fn shared_v1beta1() -> &'static Self {
        static IT: LazyLock<(Cluster, Guard)> = LazyLock::new(|| guarded(Generation::V1beta1));
        &IT.0
    }

    /// Like [`Self::shared`], with no guard installed.
    pub fn shared_unguarded() -> &'static Self {
        static IT: LazyLock<Cluster> = LazyLock::new(|| Cluster::builder().start_in(None));
        &IT
    }

    /// Kills the API server. etcd keeps running.
    pub fn stop_api_server(&self) {
        *self.api_server.lock() = None;
    }

    pub fn start_api_server(&self) {
        let mut process = self.plane.start_api_server(&self.api_server_flags);
        let answers = |path| self.request("GET", path, &Value::Null).code == 200;
        let ready = || answers("/readyz") && answers("/api/v1/namespaces/default");
        process.wait_until("the API server was ready", ready);
        *self.api_server.lock() = Some(process);
    }

    /// A copy of etcd's files, taken while it is suspended.
    pub fn snapshot_etcd(&self) -> Scratch {
        let (snapshot, mut etcd) = (Scratch::new(), self.etcd.lock());
        let etcd = etcd.as_mut().unwrap();
        etcd.signal(Signal::SIGSTOP);
        copy_etcd(&self.plane.scratch, &snapshot);
        etcd.signal(Signal::SIGCONT);
        snapshot
    }

    pub fn restore_etcd(&self, snapshot: &Scratch) {
        let mut etcd = self.etcd.lock();
        *etcd = None;
        std::fs::remove_dir_all(self.plane.scratch.path("etcd")).unwrap();
        copy_etcd(snapshot, &self.plane.scratch);
        *etcd = Some(self.plane.start_etcd());
    }

    pub fn audit_log(&self) -> Vec<Value> {
        let log = std::fs::read_to_string(self.plane.scratch.path("audit.log")).unwrap();
        log.lines().flat_map(serde_json::from_str).collect()
    }

    /// Applies a kustomization of this repository, and points its Service at this machine.
    pub fn install(&self, folder: &str) {
        for object in kustomize(folder) {
            let path = format!("{}?fieldManager=install&force=true", self.path(&object));
            self.request("APPLY", &path, &object).ok();
        }
        self.redirect_service();
    }

    /// There is no kubelet, so the installed Service has to lead to the replicas run here.
    pub fn redirect_service(&self) {
        let service = "/api/v1/namespaces/upgrade-guard/services/upgrade-guard";
        let local = json!({"spec": {"type": "ExternalName", "externalName": "localhost"}});
        self.request("PATCH", service, &local).ok();
        self.route_webhooks(|_| self.service.port);
    }

    /// Sets the port that each webhook entry calls, by its name: a replica's, to go round the
    /// balancer. The API server follows a moment later.
    pub fn route_webhooks(&self, port: impl Fn(&str) -> u16) {
        for path in REGISTRATIONS {
            let registration = self.request("GET", path, &Value::Null).ok();
            let webhooks = registration["webhooks"].as_array().unwrap().iter();
            let patch = webhooks.enumerate().map(|(index, webhook)| {
                let path = format!("/webhooks/{index}/clientConfig/service/port");
                let port = port(webhook["name"].as_str().unwrap());
                json!({"op": "add", "path": path, "value": port})
            });
            self.request("PATCH", path, &patch.collect()).ok();
        }
    }

    /// A kubeconfig with a ServiceAccount's token and namespace, and so with its RBAC alone.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> PathBuf {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        let request = json!({"spec": {"expirationSeconds": 86400}});
        let reply = self.request("POST", &path, &request).ok();
        let token = reply["status"]["token"].as_str().unwrap();
        let name = format!("{account}-{}", super::free_port());
        self.plane.write_kubeconfig(&name, token, namespace)
    }

    /// The installed Deployment's command, under its ServiceAccount, less its addresses and its
    /// shutdown delay.
    pub fn serve_command(&self) -> Command {
        let path = "/apis/apps/v1/namespaces/upgrade-guard/deployments/upgrade-guard";
        let deployment = self.request("GET", path, &Value::Null).ok();
        let pod = &deployment["spec"]["template"]["spec"];
        let account = pod["serviceAccountName"].as_str().unwrap();
        let arguments = pod["containers"][0]["args"].as_array().unwrap().iter();
        let arguments = arguments.map(|argument| argument.as_str().unwrap());
        let is_local = |flag: &str| flag.contains("listen=") || flag.contains("shutdown-delay=");
        let mut command = binary();
        command.env("KUBECONFIG", self.kubeconfig_of("upgrade-guard", account));
        command.args(arguments.filter(|argument| !is_local(argument)));
        command
    }

    /// Starts a replica behind the Service, and does not wait for it.
    pub fn spawn_guard(&self, serve: &mut Command) -> Guard {
        let guard = Guard::spawn(serve);
        self.service.add(guard.port, guard.probe_port);
        guard
    }

    /// Starts a replica with these extra flags, and waits until the API server reaches the guard.
    pub fn guard(&self, flags: &[&str]) -> Guard {
        let guard = self.spawn_guard(self.serve_command().args(flags)).ready();
        self.await_webhooks();
        guard
    }

    /// Waits until every entry has a `caBundle` and a path.
    pub fn await_webhooks(&self) {
        for path in REGISTRATIONS {
            until("a caBundle", || {
                let registration = self.request("GET", path, &Value::Null).ok();
                let mut webhooks = registration["webhooks"].as_array().unwrap().iter();
                webhooks.all(|webhook| {
                    let client = &webhook["clientConfig"];
                    client["caBundle"].is_string() && client["service"]["path"].is_string()
                })
            });
        }
        // The API server follows by a watch of its own, and gives no sign when it has.
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
}

fn copy_etcd(from: &Scratch, to: &Scratch) {
    let mut copy = Command::new("cp");
    copy.arg("-R")
        .args([from.path("etcd"), to.path("")])
        .run()
        .ok();
}

impl Deref for Cluster {
    type Target = Kubectl;

    fn deref(&self) -> &Kubectl {
        &self.operator
    }
}

/// The right to run an unshared control plane. Too many at once only starve one another.
struct Slot;

static SLOTS_TAKEN: Mutex<usize> = Mutex::new(0);
static SLOT_FREED: Condvar = Condvar::new();

impl Slot {
    fn take() -> Self {
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        let mut taken = SLOTS_TAKEN.lock();
        SLOT_FREED.wait_while(&mut taken, |taken| *taken >= (cores / 2).clamp(3, 4));
        *taken += 1;
        Self
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        *SLOTS_TAKEN.lock() -= 1;
        SLOT_FREED.notify_one();
    }
}
