//! Whose edit is judged.

use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::api::{Api, PostParams};

use crate::client::ApiClient;
use crate::engine::model::User;

#[derive(clap::Args)]
pub struct UserArgs {
    /// Judge as this user; nobody is impersonated [default: you; with --state, a person]
    #[arg(long = "as", value_name = "USER")]
    username: Option<String>,
    /// A group of that user's, for a policy that names groups
    #[arg(long = "as-group", value_name = "GROUP", requires = "username")]
    groups: Vec<String>,
}

impl UserArgs {
    pub async fn resolve(&self, cluster: Option<&ApiClient>) -> User {
        let own = match (&self.username, cluster) {
            (None, Some(cluster)) => own_user(cluster).await,
            _ => None,
        };
        own.unwrap_or_else(|| self.named())
    }

    /// With the groups that the API server would add.
    fn named(&self) -> User {
        let username = self.username.as_deref().unwrap_or("you").to_owned();
        let mut user = User {
            username,
            groups: self.groups.clone(),
        };
        if let Some((namespace, _)) = user.service_account() {
            let own = format!("system:serviceaccounts:{namespace}");
            user.groups
                .extend(["system:serviceaccounts".to_owned(), own]);
        }
        user.groups.push("system:authenticated".to_owned());
        user
    }
}

/// Any account may ask who it is, and nothing is stored.
async fn own_user(cluster: &ApiClient) -> Option<User> {
    let (options, question) = (PostParams::default(), SelfSubjectReview::default());
    let reviews = Api::<SelfSubjectReview>::all(cluster.client());
    let answer = cluster.call("ask who you are", reviews.create(&options, &question));
    let info = answer.await.ok()?.status?.user_info?;
    Some(User {
        username: info.username?,
        groups: info.groups.unwrap_or_default(),
    })
}
