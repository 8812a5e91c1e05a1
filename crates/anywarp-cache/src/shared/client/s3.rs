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
    if let Some(endpoint) = &bucket.endpoint {
        service = service.endpoint(endpoint);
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

/// None of these uses the network.
fn local_providers(bucket: &S3) -> ProvideCredentialChain<Credential> {
    let chain = ProvideCredentialChain::new();
    match &bucket.key {
        Some((id, secret)) => chain.push(StaticCredentialProvider::new(id, secret)),
        None => chain.push(EnvCredentialProvider::new()).push(ProfileCredentialProvider::new()),
    }
}
