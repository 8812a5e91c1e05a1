//! TLS: rustls with Graviola's cryptography, trusting the system's certificates.

use std::sync::Arc;

use opendal_core::{Error, ErrorKind, Result};
use rustls::crypto::CryptoProvider;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

pub(super) fn for_http() -> Result<TlsConfig> {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    Ok(TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(Arc::new(provider()?))
        .build())
}

/// The Redis client can only use the process's default. One that the application has set stays.
pub(super) fn install_default() -> Result<()> {
    if CryptoProvider::get_default().is_none() {
        _ = provider()?.install_default();
    }
    Ok(())
}

/// Graviola panics on a processor that lacks the instructions it is written in.
fn provider() -> Result<CryptoProvider> {
    #[cfg(target_arch = "x86_64")]
    let is_able = is_x86_feature_detected!("aes")
        && is_x86_feature_detected!("pclmulqdq")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("adx")
        && is_x86_feature_detected!("avx2");
    #[cfg(target_arch = "aarch64")]
    let is_able = std::arch::is_aarch64_feature_detected!("aes")
        && std::arch::is_aarch64_feature_detected!("pmull")
        && std::arch::is_aarch64_feature_detected!("sha2");
    let lack =
        || Error::new(ErrorKind::Unsupported, "this processor lacks instructions that TLS needs");
    is_able.then(rustls_graviola::default_provider).ok_or_else(lack)
}
