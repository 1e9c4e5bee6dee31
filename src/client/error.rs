//! A failed call, as one line that says what to fix.

/// Why a call to the API server failed.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action}: {cause}")]
pub struct Error {
    action: String,
    cause: String,
    /// The HTTP status, when the API server answered.
    code: Option<u16>,
}

impl Error {
    pub fn from_client(action: &str, server: &str, error: kube::Error) -> Self {
        let kube::Error::Api(status) = error else {
            return Self::unreachable(action, server, root_cause(&error));
        };
        let message = status
            .message
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let cause = match status.code {
            401 => format!("{server} does not accept the credentials; log in again"),
            403 if message.contains("cannot") => format!("{message}; grant that permission"),
            _ => message,
        };
        Self {
            action: action.to_owned(),
            cause,
            code: Some(status.code),
        }
    }

    pub fn unreachable(action: &str, server: &str, cause: String) -> Self {
        Self {
            action: action.to_owned(),
            cause: format!("the call to the API server at {server} failed: {cause}"),
            code: None,
        }
    }

    /// Short enough for a warning, and without the guard's own addresses: the log has the rest.
    pub fn brief(&self) -> String {
        let action = &self.action;
        match self.code {
            Some(403) => format!("it lacks the permission to {action}"),
            Some(code) => format!("cannot {action}: HTTP {code}"),
            None => format!("cannot {action}: no answer"),
        }
    }

    pub fn is_forbidden(&self) -> bool {
        self.code == Some(403)
    }

    pub fn is_not_found(&self) -> bool {
        self.code == Some(404)
    }

    /// Somebody else created or changed the object first.
    pub fn is_conflict(&self) -> bool {
        self.code == Some(409)
    }
}

/// The outer layers of a transport error only name the layers.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.last().unwrap_or(error).to_string()
}
