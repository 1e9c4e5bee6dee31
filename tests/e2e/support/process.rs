//! Programs, ports and folders that never outlive the tests.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use parking_lot::Mutex;

use super::{Run, eventually, repository};

/// The path of a program that `scripts/tool` finds or fetches.
pub fn tool(name: &str) -> PathBuf {
    static FOUND: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    let find = || {
        let found = Command::new(repository("scripts/tool")).arg(name).run();
        PathBuf::from(found.ok().trim_end())
    };
    let mut found = FOUND.lock();
    found.entry(name.to_owned()).or_insert_with(find).clone()
}

/// A loopback port that stays ours, so a server can be restarted on it.
///
/// It lies below the range that the kernel hands to clients, and the UDP port of the same number
/// is held as a claim against other test processes.
pub fn free_port() -> u16 {
    static CLAIMS: Mutex<Vec<UdpSocket>> = Mutex::new(Vec::new());
    let claim = |port: &u16| {
        let Ok(claim) = UdpSocket::bind(("127.0.0.1", *port)) else {
            return false;
        };
        CLAIMS.lock().push(claim);
        TcpListener::bind(("127.0.0.1", *port)).is_ok()
    };
    (21000..32000).find(claim).expect("no free port")
}

/// A shell that runs `script` once this process is gone, however it went: statics are never
/// dropped, and nothing is after Ctrl-C.
fn on_exit(script: &str, argument: &str) -> Child {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("read -r _; {script}"), "sh", argument]);
    shell.process_group(0).stdin(Stdio::piped());
    shell.stdout(Stdio::null()).stderr(Stdio::null());
    shell.spawn().unwrap()
}

fn end(child: &mut Child) {
    child.kill().ok();
    child.wait().ok();
}

/// A temporary folder.
pub struct Scratch {
    folder: tempfile::TempDir,
    sweeper: Child,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::TempDir::with_prefix("upgrade-guard-").unwrap();
        let sweeper = on_exit(r#"sleep 1; rm -rf "$1""#, folder.path().to_str().unwrap());
        Self { folder, sweeper }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        end(&mut self.sweeper);
    }
}

/// A background process, killed when dropped. A failing test prints the end of its log.
pub struct Process {
    child: Child,
    killer: Child,
    log: PathBuf,
}

impl Process {
    /// Starts `command`, with both of its outputs appended to `log`.
    pub fn start(command: &mut Command, log: &Path) -> Self {
        let file = File::options().create(true).append(true).open(log).unwrap();
        command.stdin(Stdio::null());
        command.stdout(file.try_clone().unwrap()).stderr(file);
        let child = command.spawn().unwrap();
        let killer = on_exit(r#"kill -9 "$1""#, &child.id().to_string());
        let log = log.to_owned();
        Self { child, killer, log }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    pub fn signal(&mut self, signal: Signal) {
        assert_eq!(self.exit_status(), None, "it has exited already");
        kill(Pid::from_raw(self.pid().cast_signed()), signal).unwrap();
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        let status = self.child.try_wait().unwrap();
        if status.is_some() {
            // Its id may now go to another process.
            end(&mut self.killer);
        }
        status
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("an exit", || self.exit_status().ok_or("still running"))
    }

    /// Waits until `ready`, and fails at once if the process exits instead.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut ready: impl FnMut() -> bool) {
        super::until(what, || {
            assert_eq!(self.exit_status(), None, "exited before {what}");
            ready()
        });
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        end(&mut self.killer);
        end(&mut self.child);
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("--- end of {}", self.log.display());
            for line in &lines[lines.len().saturating_sub(12)..] {
                eprintln!("{line:.600}");
            }
        }
    }
}
