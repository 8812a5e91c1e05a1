//! Opening a bucket, and choosing where its credentials may come from.

use opendal_core::{HttpTransporter, OperationContext, Operator, Result};
use opendal_service_s3::S3 as Service;
use reqsign_aws_v4::{
    Credential, EnvCredentialProvider, ProfileCredentialProvider, StaticCredentialProvider,
};
use reqsign_core::{Context, OsEnv, ProvideCredential, ProvideCredentialChain};
use reqsign_file_read_tokio::TokioFileRead;

use super::http::Http;
use crate::shared::address::S3;

/// Servers other than Amazon's accept it, and most ignore it.
const DEFAULT_REGION: &str = "us-east-1";

/// The first two are AWS's own, and OpenDAL reads the last three.
const ENDPOINT_VARIABLES: [&str; 4] =
    ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT", "AWS_S3_ENDPOINT"];
const AMAZON: &str = "https://s3.amazonaws.com";

/// Adds the credentials that it finds to `secrets`.
pub(super) async fn open(bucket: &S3, secrets: &mut Vec<String>) -> Result<Operator> {
    let variable = |name| std::env::var(name).ok().filter(|value: &String| !value.is_empty());
    let region = bucket.region.clone();
    let region =
        region.or_else(|| variable("AWS_REGION")).or_else(|| variable("AWS_DEFAULT_REGION"));
    let mut service = Service::default()
        .bucket(&bucket.bucket)
        .root(&bucket.prefix)
        .region(region.as_deref().unwrap_or(DEFAULT_REGION));
    if let Some(endpoint) = endpoint(bucket, |name| std::env::var(name).ok()) {
        service = service.endpoint(&endpoint);
    }
    // OpenDAL's own chain of providers ends at the metadata services, so it is used only on request.
    if !bucket.asks_cloud || bucket.key.is_some() {
        let chain = local_providers(bucket);
        let context = Context::new().with_file_read(TokioFileRead).with_env(OsEnv);
        let found = chain.provide_credential(&context).await.ok().flatten();
        service = service.credential_provider_chain(chain);
        match found {
            Some(Credential { access_key_id, secret_access_key, session_token, .. }) => {
                secrets.extend([access_key_id, secret_access_key].into_iter().chain(session_token));
            }
            None => service = service.skip_signature(),
        }
    }
    let context =
        OperationContext::new().with_http_transport(HttpTransporter::new(Http::default()));
    Ok(Operator::new(service)?.with_context(context))
}

/// The server, spelled so that OpenDAL takes it as it is meant. `None` leaves the choice to OpenDAL.
fn endpoint(bucket: &S3, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let named = Vec::from_iter(
        bucket
            .endpoint
            .clone()
            .into_iter()
            .chain(ENDPOINT_VARIABLES.into_iter().filter_map(variable)),
    );
    // OpenDAL would take an empty variable for a server with no name.
    let Some(server) = named.iter().find(|server| !server.is_empty()) else {
        return named.first().map(|_| AMAZON.into());
    };
    let server = if server.contains("://") { server } else { &format!("https://{server}") };
    // It would also cut `cache.` off `cache.example.com` for a bucket named `cache`, and so send
    // requests to another host. It decodes escapes only after that.
    let start = format!("//{}.", bucket.bucket);
    Some(server.replacen(&start, &format!("//{}%2E", bucket.bucket), 1))
}

/// None of these uses the network.
fn local_providers(bucket: &S3) -> ProvideCredentialChain<Credential> {
    let chain = ProvideCredentialChain::new();
    match &bucket.key {
        Some((id, secret)) => chain.push(StaticCredentialProvider::new(id, secret)),
        None => chain.push(EnvCredentialProvider::new()).push(ProfileCredentialProvider::new()),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use opendal_core::{Buffer, Error, ErrorKind, HttpBody, HttpTransport};
    use ureq::http::{Request, Response};

    use super::*;

    /// Sends nothing, and tells where a request was to go.
    struct Recorder(mpsc::Sender<String>);

    impl HttpTransport for Recorder {
        async fn fetch(&self, request: Request<Buffer>) -> Result<Response<HttpBody>> {
            self.0.send(request.uri().to_string()).unwrap();
            Err(Error::new(ErrorKind::Unexpected, "nothing is sent"))
        }
    }

    fn bucket(endpoint: Option<&str>) -> S3 {
        S3 {
            bucket: "cache".into(),
            prefix: String::new(),
            endpoint: endpoint.map(String::from),
            region: Some("here".into()),
            key: Some(("id".into(), "secret".into())),
            asks_cloud: false,
        }
    }

    #[test]
    fn a_server_whose_name_starts_with_the_buckets_keeps_its_name() {
        let (recorder, asked) = mpsc::channel();
        let context =
            OperationContext::new().with_http_transport(HttpTransporter::new(Recorder(recorder)));
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
            let bucket = bucket(Some("http://cache.example.invalid:9000"));
            let operator = open(&bucket, &mut Vec::new()).await.unwrap();
            operator.with_context(context).read("entry").await.unwrap_err();
        });
        assert_eq!(asked.try_recv().unwrap(), "http://cache.example.invalid:9000/cache/entry");
    }

    #[test]
    fn the_server_is_the_urls_and_then_that_of_the_first_variable_that_is_not_empty() {
        let chosen = |own, set: &[(&str, &str)]| {
            endpoint(&bucket(own), |name| set.iter().find(|it| it.0 == name).map(|it| it.1.into()))
        };
        let both = [("AWS_ENDPOINT_URL", "http://all"), ("AWS_ENDPOINT_URL_S3", "http://s3")];
        assert_eq!(chosen(Some("http://own"), &both).unwrap(), "http://own");
        assert_eq!(chosen(None, &both).unwrap(), "http://s3");
        assert_eq!(chosen(None, &[both[0], ("AWS_ENDPOINT_URL_S3", "")]).unwrap(), "http://all");
        assert_eq!(chosen(None, &[("AWS_ENDPOINT_URL", "")]).unwrap(), AMAZON);
        assert_eq!(chosen(None, &[]), None);
    }
}
