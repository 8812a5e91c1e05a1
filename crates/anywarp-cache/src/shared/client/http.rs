//! OpenDAL's HTTP requests, sent with ureq, which is far smaller than its usual client.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use opendal_core::{Buffer, Error, ErrorKind, HttpBody, HttpTransport, Result};
use ureq::Agent;
use ureq::http::{Method, Request, Response};
use ureq::tls::TlsConfig;

use super::tls;

/// Only frees the thread of a request that the session has long given up.
const LONGEST_REQUEST: Duration = Duration::from_secs(3600);
const MOST_BODY_BYTES: u64 = 1 << 30;

/// Certificates are read only if a request needs them.
#[derive(Clone, Default)]
pub(super) struct Http {
    plain: Arc<OnceLock<Agent>>,
    secure: Arc<OnceLock<Agent>>,
}

impl HttpTransport for Http {
    async fn fetch(&self, request: Request<Buffer>) -> Result<Response<HttpBody>> {
        let http = self.clone();
        tokio::task::spawn_blocking(move || http.send(request)).await.map_err(failed)?
    }
}

impl Http {
    fn send(&self, request: Request<Buffer>) -> Result<Response<HttpBody>> {
        let agent = self.agent(request.uri().scheme_str() == Some("https"))?;
        let sent = match matches!(*request.method(), Method::PUT | Method::POST) {
            true => agent.run(request.map(|body| body.to_vec())),
            false => agent.run(request.map(|_| ())),
        };
        let (parts, body) = sent.map_err(failed)?.into_parts();
        let bytes = body.into_with_config().limit(MOST_BODY_BYTES).read_to_vec().map_err(failed)?;
        let stream = futures_util::stream::iter([Ok(Buffer::from(bytes))]);
        Ok(Response::from_parts(parts, HttpBody::new(stream, None)))
    }

    fn agent(&self, is_secure: bool) -> Result<&Agent> {
        let slot = if is_secure { &self.secure } else { &self.plain };
        if let Some(agent) = slot.get() {
            return Ok(agent);
        }
        let tls = if is_secure { tls::for_http()? } else { TlsConfig::default() };
        // A signature does not hold for another address, and an entry must come from the one named.
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(LONGEST_REQUEST))
            .tls_config(tls);
        Ok(slot.get_or_init(|| config.build().new_agent()))
    }
}

fn failed(error: impl ToString) -> Error {
    Error::new(ErrorKind::Unexpected, error.to_string()).set_temporary()
}
