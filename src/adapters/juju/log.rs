//! What `juju debug-log` says about the agents of a failed migration.
//!
//! The controller's log names the first agents that failed, and stops there. The model's log holds
//! what each agent said for itself. Either may be given, or both.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::short;
use super::status::ModelReport;

/// `ENTITY: TIME LEVEL MODULE MESSAGE`. Flags and labels can put words before the message.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"((?:machine|unit|application|controller)-\S+?):? ([-\d:. ]+) (TRACE|DEBUG|INFO|WARNING|ERROR|CRITICAL) (\S+) (.*)",
    )
});
static ROLL_CALL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"agents failed (phase|to report in time for) "[^"]*"(?: phase)? \((?:including )?(.*)\)"#,
    )
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[derive(Debug, thiserror::Error)]
#[error("this is not the output of `juju debug-log`: no line has an agent, a time and a level")]
pub struct NotALog;

#[derive(Default)]
pub struct DebugLog {
    /// The controller's lists of failed agents, in the order of the log.
    roll_calls: Vec<RollCall>,
    /// The latest complaint of each agent, by its tag.
    complaints: BTreeMap<String, Complaint>,
}

struct RollCall {
    tags: Vec<String>,
    timed_out: bool,
}

struct Complaint {
    text: String,
    /// The agent gave up. Short of that, it may have succeeded on a later try.
    is_final: bool,
}

/// An agent that failed, such as `unit telegraf/5`.
pub struct FailedAgent {
    pub subject: String,
    pub timed_out: bool,
    pub cause: Option<String>,
}

impl DebugLog {
    /// Adds the lines of one log, in the text or the JSON format.
    pub fn add(&mut self, text: &str) -> Result<(), NotALog> {
        let mut is_log = text.trim().is_empty();
        // A log that was pasted from a ticket or a chat has no-break spaces.
        for line in text.replace('\u{a0}', " ").split(['\n', '\r']) {
            if let Ok(record @ Value::Object(_)) = serde_json::from_str(line) {
                let keys = ["entity", "timestamp", "level", "module", "message"];
                if let [
                    Some(tag),
                    Some(time),
                    Some(level),
                    Some(module),
                    Some(message),
                ] = keys.map(|key| record[key].as_str())
                {
                    self.note([tag, time, level, module, message]);
                    is_log = true;
                }
            } else if let Some(found) =
                LINE.captures(&anstream::adapter::strip_str(line).to_string())
            {
                self.note(found.extract().1);
                is_log = true;
            }
        }
        is_log.then_some(()).ok_or(NotALog)
    }

    fn note(&mut self, [tag, time, level, module, message]: [&str; 5]) {
        if module.contains("migrationmaster") {
            self.roll_calls.extend(RollCall::read(message));
            return;
        }
        let is_minion = module.contains("migrationminion");
        let starts_afresh = ["phase is now: QUIESCE", "phase VALIDATION: true"];
        if is_minion && starts_afresh.iter().any(|words| message.contains(words)) {
            self.complaints.remove(tag);
        }
        // An agent that has lost its controller never answers, and says so under another module.
        let start = match is_minion {
            true => message.find("validation failed").or(Some(0)),
            false => message.find("\"api-caller\""),
        };
        let Some(start) = start.filter(|_| matches!(level, "WARNING" | "ERROR" | "CRITICAL"))
        else {
            return;
        };
        let is_final = is_minion && level != "WARNING";
        if is_minion
            || self
                .complaints
                .get(tag)
                .is_none_or(|complaint| !complaint.is_final)
        {
            let text = format!(
                "{} (logged at {})",
                short(message[start..].trim_end()),
                short(time)
            );
            self.complaints
                .insert(tag.to_owned(), Complaint { text, is_final });
        }
    }

    /// The agents of `report`'s model that failed in its last migration.
    pub fn failed_agents(&self, report: &ModelReport) -> Vec<FailedAgent> {
        let subjects = report.agents_by_tag();
        // A controller's log covers all of its models, and names none of them.
        let is_ours = |call: &&RollCall| call.tags.iter().any(|tag| subjects.contains_key(tag));
        let roll_call = self.roll_calls.iter().rfind(is_ours);
        let named = roll_call
            .into_iter()
            .flat_map(|call| call.tags.iter().map(|tag| (tag, call.timed_out)));
        let gave_up = self
            .complaints
            .iter()
            .filter(|(_, complaint)| complaint.is_final);
        let failed: BTreeMap<_, _> = gave_up.map(|(tag, _)| (tag, false)).chain(named).collect();
        let agent = |(tag, timed_out): (&String, bool)| {
            Some(FailedAgent {
                subject: subjects.get(tag)?.clone(),
                timed_out,
                cause: self
                    .complaints
                    .get(tag)
                    .map(|complaint| complaint.text.clone()),
            })
        };
        failed.into_iter().filter_map(agent).collect()
    }
}

impl RollCall {
    /// Reads `agents failed phase "validating" (machines: 0,3/lxd/2; units: etcd/1)`.
    fn read(message: &str) -> Option<Self> {
        let [how, lists] = ROLL_CALL.captures(message)?.extract().1;
        let lists = lists.split(';').filter_map(|list| list.split_once("s:"));
        let tags = lists
            .flat_map(|(kind, names)| names.split(',').map(|name| tag(kind.trim(), name.trim())));
        Some(Self {
            tags: tags.collect(),
            timed_out: how != "phase",
        })
    }
}

/// An agent's name in the log: `machine-3-lxd-2` for the container `3/lxd/2`.
pub fn tag(kind: &str, name: &str) -> String {
    format!("{kind}-{}", name.replace('/', "-"))
}
