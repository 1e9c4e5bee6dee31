//! What the profiles need installed.
