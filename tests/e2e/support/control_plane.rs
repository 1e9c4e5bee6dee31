//! etcd, `kube-apiserver` and `kube-controller-manager` on loopback.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use super::{Process, Scratch, free_port, tool};

const AUDIT_POLICY: &str = "
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, users: ['system:apiserver']}
  - {level: Metadata}
";

/// The files and addresses of one control plane, from which each of its programs can be started.
pub struct ControlPlane {
    pub scratch: Scratch,
    pub port: u16,
    pub etcd_url: String,
    /// For `operator`, in `system:masters`.
    pub kubeconfig: PathBuf,
}

impl ControlPlane {
    pub fn new() -> Self {
        let mut plane = Self {
            scratch: Scratch::new(),
            port: free_port(),
            etcd_url: format!("http://127.0.0.1:{}", free_port()),
            kubeconfig: PathBuf::new(),
        };
        let serving = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let secret = || {
            let bytes = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new());
            format!("{:x}", u128::from_le_bytes(bytes.unwrap().expose()))
        };
        let (operator, manager) = (secret(), secret());
        let tokens = format!(
            "{operator},operator,1,system:masters\n\
             {manager},system:kube-controller-manager,2\n"
        );
        let files = &plane.scratch;
        files.write("tls.crt", serving.cert.pem());
        files.write("tls.key", serving.signing_key.serialize_pem());
        let accounts = rcgen::KeyPair::generate().unwrap();
        files.write("accounts.key", accounts.serialize_pem());
        files.write("accounts.pub", accounts.public_key_pem());
        files.write("tokens.csv", tokens);
        files.write("audit-policy.yaml", AUDIT_POLICY);
        plane.kubeconfig = plane.write_kubeconfig("operator", &operator, "default");
        plane.write_kubeconfig("manager", &manager, "default");
        plane
    }

    pub fn write_kubeconfig(&self, name: &str, token: &str, namespace: &str) -> PathBuf {
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": {
                "server": format!("https://127.0.0.1:{}", self.port),
                "certificate-authority": self.scratch.path("tls.crt"),
            }}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {
                "cluster": "test", "user": name, "namespace": namespace,
            }}],
        });
        let file = format!("{name}.kubeconfig");
        self.scratch.write(&file, config.to_string())
    }

    pub fn start_etcd(&self) -> Process {
        let flags = format!(
            "--data-dir=etcd --unsafe-no-fsync --heartbeat-interval=20 --election-timeout=200
             --listen-client-urls={0} --advertise-client-urls={0}
             --listen-peer-urls=http://127.0.0.1:{1}",
            self.etcd_url,
            free_port(),
        );
        self.start("etcd", &flags)
    }

    pub fn start_api_server(&self, extra_flags: &str) -> Process {
        let flags = format!(
            "--etcd-servers={} --bind-address=127.0.0.1 --secure-port={}
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
             --service-cluster-ip-range=127.96.0.0/24
             --tls-cert-file=tls.crt --tls-private-key-file=tls.key
             --token-auth-file=tokens.csv --authorization-mode=RBAC
             --service-account-issuer=https://kubernetes.default.svc
             --service-account-key-file=accounts.pub
             --service-account-signing-key-file=accounts.key
             --enable-priority-and-fairness=false {extra_flags}",
            self.etcd_url, self.port,
        );
        self.start("kube-apiserver", &flags)
    }

    /// Only namespace deletion and garbage collection, each under its own ServiceAccount.
    pub fn start_controller_manager(&self) -> Process {
        let flags = "--kubeconfig=manager.kubeconfig --secure-port=0 --leader-elect=false
                     --controllers=namespace,garbagecollector --use-service-account-credentials";
        self.start("kube-controller-manager", flags)
    }

    fn start(&self, program: &str, flags: &str) -> Process {
        let mut command = Command::new(tool(program));
        command.args(flags.split_whitespace());
        // Trades memory for CPU.
        command
            .env("GOGC", "400")
            .current_dir(self.scratch.path(""));
        Process::start(&mut command, &self.scratch.path(&format!("{program}.log")))
    }
}
