//! When and where saved state was taken.

use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::files;

const TAKEN_AT: &str = "upgrade-guard.dev/taken-at";
const TAKEN_FROM: &str = "upgrade-guard.dev/taken-from";

#[derive(Clone)]
pub struct Provenance {
    pub taken_at: Timestamp,
    /// An API server's address, or the tool that saved the state.
    pub taken_from: String,
}

impl Provenance {
    /// As the `metadata` of a snapshot's `List`, where it is no item that a reader might trip over.
    pub fn list_metadata(&self) -> Value {
        let taken_at = format!("{:.0}", self.taken_at);
        json!({"annotations": {TAKEN_AT: taken_at, TAKEN_FROM: self.taken_from}})
    }

    pub(super) fn of_list(list: &Value) -> Option<Self> {
        let annotation = |key| list["metadata"]["annotations"][key].as_str();
        Some(Self {
            taken_at: annotation(TAKEN_AT)?.parse().ok()?,
            taken_from: annotation(TAKEN_FROM)?.to_owned(),
        })
    }

    /// `oc adm must-gather` and `oc adm inspect` write their start into a file, as Go prints a
    /// time: `2026-03-02 10:00:00.123456789 +0100 CET m=+0.07`.
    pub(super) fn of_must_gather(folder: &Path) -> Option<Self> {
        let file = Some(folder.join("timestamp")).filter(|file| file.is_file())?;
        let text = files::read_text(&file).ok()?;
        let mut words = text.split_whitespace();
        let (date, time, offset) = (words.next()?, words.next()?, words.next()?);
        Some(Self {
            taken_at: format!("{date}T{time}{offset}").parse().ok()?,
            taken_from: "must-gather".to_owned(),
        })
    }
}
