//! `scripts/tool`, against a local server that is laid out like the projects' releases.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::support::{Output, Run, Scratch, repository};

const ARCH: &str = if cfg!(target_arch = "aarch64") {
    "arm64"
} else {
    "amd64"
};
const PROGRAM: &str = "#!/bin/sh\necho fetched\n";

/// A machine with the usual shell tools, no conda and no Kubernetes programs.
struct Machine {
    scratch: Scratch,
    mirror: String,
}

impl Machine {
    fn new() -> Self {
        let scratch = Scratch::new();
        fs::create_dir(scratch.path("bin")).unwrap();
        let basics =
            "awk bash chmod curl cut dirname gzip mkdir mktemp mv rm sha256sum tar tr uname";
        for name in basics.split(' ') {
            let lookup = format!("command -v {name}");
            let found = Command::new("sh").args(["-c", &lookup]).run().ok();
            symlink(found.trim_end(), scratch.path("bin").join(name)).unwrap();
        }
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mirror = format!("http://{}", listener.local_addr().unwrap());
        let site = scratch.path("site");
        std::thread::spawn(move || serve(&listener, &site));
        Self { scratch, mirror }
    }

    fn publish(&self, path: &str, content: impl AsRef<[u8]>) {
        self.scratch.write(&format!("site/{path}"), content);
    }

    fn publish_kubectl(&self, minor: &str, checksum_of: &str) {
        let folder = format!("dl.k8s.io/release/v{minor}.9/bin/linux/{ARCH}");
        let stable = format!("dl.k8s.io/release/stable-{minor}.txt");
        self.publish(&stable, format!("v{minor}.9"));
        self.publish(&format!("{folder}/kubectl"), PROGRAM);
        self.publish(
            &format!("{folder}/kubectl.sha256"),
            sha256(checksum_of.as_bytes()),
        );
    }

    fn tool(&self, name: &str, variables: &[(&str, &str)]) -> Output {
        let mut command = Command::new(repository("scripts/tool"));
        command.env_clear().env("PATH", self.scratch.path("bin"));
        command.env("UPGRADE_GUARD_TOOLS", self.scratch.path("tools"));
        command.env("UPGRADE_GUARD_MIRROR", &self.mirror);
        command.envs(variables.iter().copied()).arg(name).run()
    }
}

fn serve(listener: &TcpListener, site: &Path) {
    for mut stream in listener.incoming().flatten() {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let path = head[0].split(' ').nth(1).unwrap();
        let (status, body) = match fs::read(site.join(&path[1..])) {
            Ok(body) => ("200 OK", body),
            Err(_) => ("404 Not Found", Vec::new()),
        };
        write!(stream, "HTTP/1.0 {status}\r\n\r\n").unwrap();
        stream.write_all(&body).unwrap();
    }
}

fn sha256(bytes: &[u8]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    data_encoding::HEXLOWER.encode(digest.as_ref())
}

#[test]
fn fetches_a_program_once() {
    let machine = Machine::new();
    machine.publish_kubectl("1.34", PROGRAM);
    let path = machine.tool("kubectl", &[]).ok();
    assert_eq!(Command::new(path.trim_end()).run().ok(), "fetched\n");

    fs::remove_dir_all(machine.scratch.path("site")).unwrap();
    assert_eq!(machine.tool("kubectl", &[]).ok(), path);
}

#[test]
fn unpacks_an_archive_that_a_list_vouches_for() {
    let machine = Machine::new();
    let name = format!("etcd-v3.5.21-linux-{ARCH}");
    machine.scratch.write(&format!("{name}/etcd"), PROGRAM);
    let mut tar = Command::new("tar");
    tar.current_dir(machine.scratch.path(""));
    tar.args(["-czf", "etcd.tar.gz", &name]).run().ok();
    let archive = fs::read(machine.scratch.path("etcd.tar.gz")).unwrap();
    let sums = format!("0000  other.zip\n{}  {name}.tar.gz\n", sha256(&archive));
    let folder = "github.com/etcd-io/etcd/releases/download/v3.5.21";
    machine.publish(&format!("{folder}/{name}.tar.gz"), archive);
    machine.publish(&format!("{folder}/SHA256SUMS"), sums);

    let path = machine.tool("etcd", &[]).ok();
    assert_eq!(Command::new(path.trim_end()).run().ok(), "fetched\n");
}

#[test]
fn keeps_nothing_of_a_download_with_the_wrong_checksum() {
    let machine = Machine::new();
    machine.publish_kubectl("1.34", "something else");
    let output = machine.tool("kubectl", &[]);
    assert_eq!(output.code, Some(1));
    assert!(
        output.stderr.contains("kubectl has checksum"),
        "{output:#?}"
    );
    let kept = fs::read_dir(machine.scratch.path("tools/kubernetes-1.34"));
    assert_eq!(kept.unwrap().count(), 0);
}

#[test]
fn names_the_address_that_failed() {
    let output = Machine::new().tool("kubectl", &[]);
    assert_eq!(output.code, Some(1));
    assert!(
        output.stderr.contains("stable-1.34.txt; install kubectl"),
        "{output:#?}"
    );
}

#[test]
fn prefers_what_is_installed_unless_a_minor_is_asked_for() {
    let machine = Machine::new();
    machine.publish_kubectl("1.30", PROGRAM);
    let assets = machine.scratch.path("assets");
    fs::create_dir(&assets).unwrap();
    symlink("/bin/sh", assets.join("kubectl")).unwrap();
    symlink("/bin/sh", machine.scratch.path("bin/kubectl")).unwrap();
    let assets = ("KUBEBUILDER_ASSETS", assets.to_str().unwrap());
    let older = ("UPGRADE_GUARD_KUBERNETES", "1.30");

    let found = |variables: &[_]| machine.tool("kubectl", variables).ok();
    assert!(found(&[]).ends_with("/bin/kubectl\n"));
    assert!(found(&[assets]).ends_with("/assets/kubectl\n"));
    assert!(found(&[assets, older]).ends_with("/tools/kubernetes-1.30/kubectl\n"));
}
