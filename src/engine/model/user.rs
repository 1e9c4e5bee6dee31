//! Who asks for an edit.

#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default)]
pub struct User {
    pub username: String,
    pub groups: Vec<String>,
}

impl User {
    /// The namespace and name, for a ServiceAccount.
    pub fn service_account(&self) -> Option<(&str, &str)> {
        self.username
            .strip_prefix("system:serviceaccount:")?
            .split_once(':')
    }
}
