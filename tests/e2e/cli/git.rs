//! `--base-ref` in real repositories, and the steps for CI that are built on it.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{failure, shell};
use crate::support::*;

/// A scratch folder whose `repo` has the example's earlier revision in `clusters`, on `main`.
struct Repository(Scratch);

impl Repository {
    fn new() -> Self {
        let repository = Self(Scratch::new());
        for file in ["class.yaml", "shop.yaml"] {
            let text =
                fs::read(crate::support::repository("examples/pull-request/before").join(file));
            repository
                .0
                .write(&format!("repo/clusters/{file}"), text.unwrap());
        }
        repository
            .0
            .write(".gitconfig", "[user]\nname = a\nemail = a@example.com\n");
        repository
            .run("git init -qb main && git add -A && git commit -qm first")
            .ok();
        repository
    }

    fn command(&self, script: &str) -> std::process::Command {
        let mut shell = shell(script, &self.0.path("repo"), &self.0.path("no-kubeconfig"));
        shell
            .env("HOME", self.0.path(""))
            .env("no_proxy", "127.0.0.1");
        shell
    }

    fn run(&self, script: &str) -> Output {
        self.command(script).run()
    }

    /// The line of totals.
    #[track_caller]
    fn plan(&self, flags: &str) -> String {
        let comment = self
            .run(&format!("upgrade-guard check {flags} -o markdown"))
            .ok();
        let first = comment.lines().next().unwrap().split(';').next().unwrap();
        first
            .trim_start_matches("### upgrade-guard: this ")
            .to_owned()
    }
}

const MORE_MEMORY: &str = "sed -i s/8192/16384/ */shop.yaml";
const WORKERS: &str = "replaces 33 machines in 1 cluster";

#[test]
fn files_may_move_and_folders_may_come_and_go() {
    let repository = Repository::new();
    assert_eq!(
        repository.plan("-f clusters --base-ref HEAD"),
        "replaces no machine"
    );
    repository
        .run(&format!("git mv clusters fleet && {MORE_MEMORY}"))
        .ok();
    let untouched =
        "cksum .git/index; git --no-optional-locks status --porcelain; git worktree list";
    let before = repository.run(untouched).ok();
    for paths in [
        "-f .",
        "-f fleet",
        "-f fleet/class.yaml -f ./fleet/shop.yaml",
        "-f $PWD/fleet",
    ] {
        assert_eq!(
            repository.plan(&format!("{paths} --base-ref main")),
            WORKERS,
            "{paths}"
        );
    }
    assert_eq!(repository.run(untouched).ok(), before);

    repository
        .run("git commit -qam move && mkdir new && sed s/shop/lab/ fleet/shop.yaml >new/lab.yaml")
        .ok();
    assert_eq!(
        repository.plan("-f new --base-ref HEAD"),
        "replaces no machine"
    );
    repository.run("rm -r fleet").ok();
    assert_eq!(
        repository.plan("-f fleet --base-ref HEAD"),
        "deletes 36 machines in 1 cluster"
    );
    let annotations = repository
        .run("upgrade-guard check -f fleet --base-ref HEAD -o sarif")
        .ok();
    assert!(
        !annotations.contains("upgrade-guard-") && !annotations.contains("file://"),
        "{annotations}"
    );
}

#[test]
fn what_others_have_added_to_the_base_branch_is_not_deleted() {
    let repository = Repository::new();
    let elsewhere = "git branch mine && sed s/shop/lab/ clusters/shop.yaml >clusters/lab.yaml && git add -A && git commit -qm lab";
    repository
        .run(&format!(
            "{elsewhere} && git switch -q mine && {MORE_MEMORY}"
        ))
        .ok();
    assert_eq!(repository.plan("-f clusters --base-ref main"), WORKERS);
}

#[test]
fn the_same_kustomization_is_built_in_the_old_tree() {
    let repository = Repository::new();
    repository.0.write(
        "repo/clusters/kustomization.yaml",
        "resources: [class.yaml, shop.yaml]\n",
    );
    repository.0.write(
        "repo/prod/kustomization.yaml",
        "{namespace: prod, resources: [../clusters]}\n",
    );
    repository
        .run(&format!(
            "git add -A && git commit -qm overlay && {MORE_MEMORY}"
        ))
        .ok();
    assert_eq!(repository.plan("-k prod --base-ref HEAD"), WORKERS);
    repository.run("git mv prod production").ok();
    assert_eq!(repository.plan("-k production --base-ref HEAD"), WORKERS);

    repository
        .run("sed -i s/v1.33.4/v1.35.0/ clusters/shop.yaml")
        .ok();
    let sarif = repository
        .run("upgrade-guard check -k production --base-ref HEAD -o sarif")
        .stdout;
    let sarif: Value = serde_json::from_str(&sarif).unwrap();
    let location = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        location["artifactLocation"]["uri"],
        "production/kustomization.yaml"
    );
}

#[test]
fn a_broken_file_fails_only_the_commit_that_breaks_it_and_never_passes_for_harmless() {
    let repository = Repository::new();
    repository.run("echo '  - : [' >>clusters/shop.yaml").ok();
    let broken = repository.run("upgrade-guard check -f . --base-ref HEAD");
    assert!(failure(broken).contains("shop.yaml:15"));
    let unsure = "may replace machines, through files that could not be judged";
    repository.run("git commit -qam break").ok();
    assert_eq!(repository.plan("-f . --base-ref HEAD"), unsure);
    repository.run("git checkout HEAD^ -- clusters").ok();
    assert_eq!(repository.plan("-f . --base-ref HEAD"), unsure);

    assert_eq!(repository.plan("-f clusters --base /dev/null"), unsure);

    for (flags, cause) in [
        ("-f . --base-ref nowhere", "no such commit"),
        ("-f . --base-ref=--all", "no such commit"),
        ("-f typo --base-ref HEAD", "typo: No such file"),
        ("-f . --base typo", "--base typo: no such file"),
        ("-f - --base-ref HEAD", "standard input is not in Git"),
        ("-f .. --base-ref HEAD", "not a git repository"),
    ] {
        let error = failure(repository.run(&format!("upgrade-guard check {flags}")));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_edit_that_only_another_tool_can_render_never_passes_for_harmless() {
    let repository = Repository::new();
    for (file, text) in [
        (
            "clusters/kustomization.yaml",
            "resources: [class.yaml, shop.yaml]\n",
        ),
        ("apps/kustomization.yaml", "resources: [release.yaml]\n"),
        (
            "apps/release.yaml",
            "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}}\n",
        ),
    ] {
        repository.0.write(&format!("repo/{file}"), text);
    }
    repository.run("git add -A && git commit -qm more").ok();
    for (edit, total) in [
        (
            "echo 'namespace: a' >>apps/kustomization.yaml",
            "replaces no machine",
        ),
        (
            "sed -i 's/name: a/name: b/' apps/release.yaml",
            "replaces no machine, unless through what is not guarded: HelmRelease",
        ),
        (
            "sed -i 's/, shop.yaml//' clusters/kustomization.yaml",
            "may replace machines, through files that could not be judged",
        ),
    ] {
        repository.run(edit).ok();
        assert_eq!(repository.plan("-f . --base-ref HEAD"), total);
    }
}

#[test]
fn the_hook_stops_a_commit_that_must_change() {
    let repository = Repository::new();
    let hooks = fs::read_to_string(crate::support::repository(".pre-commit-hooks.yaml")).unwrap();
    let hook = &objects(&hooks)[0][0];
    let words =
        [&hook["entry"], &hook["args"][0], &hook["args"][1]].map(|word| word.as_str().unwrap());
    repository.0.write(
        "repo/.git/hooks/pre-commit",
        format!("#!/bin/sh\n{}\n", words.join(" ")),
    );
    let commit = repository.run(&format!(
        "chmod +x .git/hooks/pre-commit && {MORE_MEMORY} && git commit -qam more"
    ));
    assert!(
        commit.succeeded() && commit.stderr.contains(WORKERS),
        "{commit:#?}"
    );
    let commit =
        repository.run("sed -i s/v1.33.4/v1.35.0/ clusters/shop.yaml && git commit -qam skip");
    assert!(
        !commit.succeeded() && commit.stderr.contains("[version-skip]"),
        "{commit:#?}"
    );
}

/// A stand-in for the comment calls of GitHub and GitLab, which starts with a stranger's comment.
/// Returns its address and the comments.
fn code_host() -> (String, Arc<Mutex<Vec<Value>>>) {
    let planted = "<!-- upgrade-guard: plan -->\n### upgrade-guard";
    let planted = json!({"id": 0, "body": planted, "user": {"type": "User"}, "author_association": "NONE", "author": {"id": 2}});
    let (listener, comments) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        Arc::new(Mutex::new(vec![planted])),
    );
    let (address, kept) = (
        format!("http://{}", listener.local_addr().unwrap()),
        comments.clone(),
    );
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
            while stream.read_line(&mut head).unwrap() > 2 {}
            let length = head
                .lines()
                .find_map(|line| line.strip_prefix("Content-Length: "));
            let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
            stream.read_exact(&mut body).unwrap();
            let form = percent_encoding::percent_decode(&body)
                .decode_utf8_lossy()
                .replace('+', " ");
            let text = serde_json::from_slice(&body)
                .map_or(json!(form.strip_prefix("body=")), |sent: Value| {
                    sent["body"].clone()
                });
            let (mut comments, words) = (kept.lock(), head.split(' ').collect::<Vec<_>>());
            let (status, reply) = match (words[0], words[1].rsplit('/').next().unwrap()) {
                _ if !head.contains(" writer\r\n") => (403, json!({})),
                ("GET", "user") => (200, json!({"id": 1})),
                ("GET", _) => (200, json!(*comments)),
                ("POST", _) => {
                    let id = comments.len();
                    comments.push(json!({"id": id, "body": text, "user": {"type": "Bot"}, "author": {"id": 1}}));
                    (201, json!({}))
                }
                (_, id) => {
                    comments[id.parse::<usize>().unwrap()]["body"] = text;
                    (200, json!({}))
                }
            };
            write!(stream.get_mut(), "HTTP/1.0 {status} OK\r\n\r\n{reply}").unwrap();
        }
    });
    (address, comments)
}

/// Makes a release whose program runs the built binary, and returns its archive for linux-amd64.
fn release(origin: &Repository) -> String {
    let version = env!("CARGO_PKG_VERSION");
    let folder = origin
        .0
        .path(&format!("host/owner/guard/releases/download/v{version}"));
    let program = format!(
        "#!/bin/sh\nexec '{}' \"$@\"\n",
        env!("CARGO_BIN_EXE_upgrade-guard")
    );
    let program = origin.0.write("program", program);
    let builds = ["amd64", "arm64"].map(|arch| format!("linux-{arch}={}", program.display()));
    let mut script = std::process::Command::new(repository("scripts/release"));
    script
        .arg(&folder)
        .arg("example.com/guard")
        .args(builds)
        .run()
        .ok();
    format!(
        "{}/upgrade-guard-{version}-linux-amd64.tar.gz",
        folder.display()
    )
}

fn read_yaml(path: impl AsRef<Path>) -> Value {
    objects(&fs::read_to_string(repository("").join(path)).unwrap()).remove(0)
}

#[test]
fn the_action_checks_its_download_and_keeps_one_comment() {
    let (origin, (address, comments)) = (Repository::new(), code_host());
    release(&origin);
    let event = origin.0.write(
        "event.json",
        json!({"pull_request": {"number": 7, "head": {"sha": "1"}}}).to_string(),
    );
    let action = read_yaml("action.yml");
    let step = &action["runs"]["steps"][0];
    // As on GitHub, the runner has only the merge commit.
    let run = |edit: &str, with: Value| {
        let merge = "git commit -qam edit --allow-empty && git switch -qC merge main && git merge -q --no-ff -m merge mine";
        let checkout = "rm -rf ../runner && git clone -q --depth 1 file://$PWD ../runner";
        origin
            .run(&format!(
                "git switch -qC mine main && {edit} && {merge} && {checkout}"
            ))
            .ok();
        let mut runner = origin.command(&format!(
            "cd ../runner && {}",
            step["run"].as_str().unwrap()
        ));
        for (variable, expression) in step["env"].as_object().unwrap() {
            let name = expression
                .as_str()
                .unwrap()
                .trim_matches(['$', '{', '}', ' ']);
            let input = name.trim_start_matches("inputs.");
            let value = with[input]
                .as_str()
                .or(action["inputs"][input]["default"].as_str())
                .unwrap_or(name);
            runner.env(
                variable,
                match value {
                    "${{ github.token }}" => "writer",
                    "github.action_repository" => "owner/guard",
                    _ if value == name => "",
                    _ => value,
                },
            );
        }
        runner
            .env("GITHUB_ACTION_PATH", repository(""))
            .env(
                "GITHUB_SERVER_URL",
                format!("file://{}", origin.0.path("host").display()),
            )
            .env("GITHUB_STEP_SUMMARY", origin.0.path("summary.md"))
            .env("GITHUB_EVENT_PATH", &event)
            .envs([
                ("GITHUB_EVENT_NAME", "pull_request"),
                ("GITHUB_API_URL", &address),
                ("GITHUB_REPOSITORY", "team/fleet"),
            ])
            .run()
    };
    for (edit, code, said) in [
        (MORE_MEMORY, 0, WORKERS),
        (
            "sed -i s/v1.33.4/v1.35.0/ clusters/shop.yaml",
            1,
            "1 edit must change",
        ),
        (
            "sed -i /^---/d clusters/class.yaml",
            2,
            "`---` seems to be lost",
        ),
    ] {
        let output = run(edit, json!({"paths": "clusters\n"}));
        let comments = comments.lock();
        assert!(
            output.code == Some(code) && comments.len() == 2,
            "{output:#?} {comments:#?}"
        );
        assert!(
            comments[1]["body"].as_str().unwrap().contains(said),
            "{comments:#?}"
        );
    }
    let from_fork = run("git rm -q clusters/shop.yaml", json!({"token": "reader"})).ok();
    assert!(from_fork.starts_with("::warning"), "{from_fork}");
    assert!(
        fs::read_to_string(origin.0.path("summary.md"))
            .unwrap()
            .contains("deletes 36 machines")
    );

    let tampered = run("true", json!({"sha256": "0".repeat(64)}));
    assert!(
        tampered.code == Some(2) && tampered.stdout.contains("does not have the digest"),
        "{tampered:#?}"
    );
}

#[test]
fn the_gitlab_job_keeps_one_note() {
    let (repository, (address, notes)) = (Repository::new(), code_host());
    let archive = release(&repository);
    let digest = repository.run(&format!("sha256sum '{archive}'")).ok();
    let job = read_yaml("examples/ci/gitlab.yaml");
    let lines = job["upgrade-guard"]["script"].as_array().unwrap().iter();
    let script: Vec<_> = lines.map(|line| line.as_str().unwrap()).collect();
    for (edit, code, said) in [
        (MORE_MEMORY, 0, WORKERS),
        (
            "sed -i s/v1.33.4/v1.35.0/ clusters/shop.yaml",
            1,
            "must change",
        ),
    ] {
        let output = repository
            .command(&format!("set -e\n{edit}\n{}", script.join("\n")))
            .env("UPGRADE_GUARD_ARCHIVE", format!("file://{archive}"))
            .env("TMPDIR", repository.0.path(""))
            .envs([
                ("UPGRADE_GUARD_SHA256", &digest[..64]),
                ("UPGRADE_GUARD_TOKEN", "writer"),
                ("CI_API_V4_URL", &address),
            ])
            .envs([
                ("CI_MERGE_REQUEST_DIFF_BASE_SHA", "main"),
                ("CI_MERGE_REQUEST_PROJECT_ID", "1"),
                ("CI_MERGE_REQUEST_IID", "7"),
            ])
            .run();
        let notes = notes.lock();
        assert!(
            output.code == Some(code) && notes.len() == 2,
            "{output:#?} {notes:#?}"
        );
        assert!(
            notes[1]["body"].as_str().unwrap().contains(said),
            "{notes:#?}"
        );
    }
}
