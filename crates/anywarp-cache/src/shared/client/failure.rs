//! What went wrong with a request, in words that are safe to log.

use std::error::Error as _;

use opendal_core::Error;

/// Where else than in the URL an S3 credential may be.
const SECRET_VARIABLES: [&str; 3] =
    ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
const MOST_CHARACTERS: usize = 300;

pub(super) struct Failure {
    pub message: String,
    /// Whether the next request would fare no better, and might wait as long.
    pub is_outage: bool,
}

impl Failure {
    pub fn outage(message: impl ToString) -> Self {
        Self { message: message.to_string(), is_outage: true }
    }

    /// OpenDAL's own display adds requests' and responses' headers, so it is not used. A server may
    /// repeat a credential in its message too.
    pub fn of(error: &Error, is_outage: bool, secrets: &[String]) -> Self {
        let mut message = error.message().to_owned();
        let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
        message.extend(cause.map(|cause| format!(": {cause}")));
        let in_environment = SECRET_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
        for secret in secrets.iter().cloned().chain(in_environment).filter(|it| !it.is_empty()) {
            message = message.replace(&secret, "***");
        }
        let printable = message.chars().map(|it| if it.is_control() { ' ' } else { it });
        Self { message: printable.take(MOST_CHARACTERS).collect(), is_outage }
    }
}
