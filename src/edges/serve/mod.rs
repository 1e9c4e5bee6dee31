//! Starting and stopping the webhook.
