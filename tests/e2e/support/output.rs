//! Running a command to its end, and asserting on what it printed.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

#[derive(Debug)]
pub struct Output {
    #[expect(dead_code, reason = "a failing assertion prints it")]
    command: String,
    /// `None` after a fatal signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    fn run_with(&mut self, stdin: &str) -> Output;

    fn run(&mut self) -> Output {
        self.run_with("")
    }
}

impl Run for Command {
    fn run_with(&mut self, input: &str) -> Output {
        let command = format!("{self:?}");
        self.stdin(Stdio::piped());
        self.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.spawn().expect(&command);
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A command may exit without reading its input.
            scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
            child.wait_with_output().unwrap()
        });
        Output {
            command,
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// Asserts success, and returns standard output.
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(self.succeeded(), "{self:#?}");
        self.stdout
    }

    /// Asserts success, and parses standard output.
    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    pub fn is_allowed(&self) -> bool {
        self.succeeded() && !self.stderr.contains("Warning: [")
    }

    pub fn is_warned(&self, rule: &str) -> bool {
        self.succeeded() && self.stderr.contains(&format!("Warning: [{rule}]"))
    }

    pub fn is_denied(&self, rule: &str) -> bool {
        let denial = self
            .stderr
            .split_once("upgrade-guard.dev\" denied the request");
        !self.succeeded() && denial.is_some_and(|(_, text)| text.contains(&format!("[{rule}]")))
    }

    /// Asserts that `kubectl` succeeded and that the guard said nothing.
    #[track_caller]
    pub fn allowed(&self) {
        assert!(self.is_allowed(), "expected silence: {self:#?}");
    }

    /// Asserts that `kubectl` succeeded with a warning by `rule`, and returns standard error.
    #[track_caller]
    pub fn warned(self, rule: &str) -> String {
        assert!(self.is_warned(rule), "expected {rule} to warn: {self:#?}");
        self.stderr
    }

    /// Asserts that `rule` refused the request, and returns standard error.
    #[track_caller]
    pub fn denied(self, rule: &str) -> String {
        assert!(self.is_denied(rule), "expected {rule} to deny: {self:#?}");
        self.stderr
    }

    /// For [`super::eventually`]: this output, as a success if it passes `test`.
    pub fn when(self, test: impl FnOnce(&Self) -> bool) -> Result<Self, Self> {
        if test(&self) { Ok(self) } else { Err(self) }
    }
}
