//! The URL of a shared tier. Neither its display nor an error about it holds a credential.

#![cfg_attr(not(feature = "shared"), allow(dead_code))]

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use url::Url;

/// docs/cache.md states it.
const TIMEOUT: Duration = Duration::from_secs(5);
const MOST_TIMEOUT_SECONDS: f64 = 3600.0;
const REDIS_PORT: u16 = 6379;
const REDIS_PREFIX: &str = "anywarp";
const SCHEMES: &str =
    "it must be an absolute path, or start with file://, redis://, rediss:// or s3://";

#[derive(Clone)]
pub struct Address {
    pub(crate) service: Service,
    /// For one request.
    pub(crate) timeout: Duration,
    is_read_only: bool,
}

#[derive(Clone)]
pub(crate) enum Service {
    Folder(String),
    Redis(Redis),
    S3(S3),
}

#[derive(Clone)]
pub(crate) struct Redis {
    pub uses_tls: bool,
    pub host: String,
    pub port: u16,
    pub database: i64,
    pub prefix: String,
    pub user: Option<String>,
    pub password: Option<String>,
}

#[derive(Clone)]
pub(crate) struct S3 {
    pub bucket: String,
    pub prefix: String,
    pub endpoint: Option<String>,
    pub region: Option<String>,
    /// An access key's id and secret.
    pub key: Option<(String, String)>,
    /// Whether credentials may come from a cloud's metadata service, a token service or a program.
    pub asks_cloud: bool,
}

/// Each is taken by whoever knows it, so what is left is unknown.
struct Parameters(HashMap<String, String>);

impl Address {
    /// An error completes the sentence "the URL cannot be used:".
    pub fn parse(text: &str) -> Result<Self, String> {
        if !cfg!(feature = "shared") {
            return Err("this build of anywarp lacks the feature `shared-cache`".into());
        }
        if text.starts_with('/') {
            let service = Service::Folder(text.into());
            return Ok(Self { service, timeout: TIMEOUT, is_read_only: false });
        }
        let url = Url::parse(text).map_err(|error| format!("{error}; {SCHEMES}"))?;
        let is_folder = matches!(url.scheme(), "file" | "fs");
        // Either means that a password was cut at a character that should have been escaped.
        let rest = &url[url::Position::BeforePath..];
        if url.fragment().is_some() || !is_folder && rest.contains('@') {
            return Err(
                "write `#`, `@`, `/` and `?` in a name or password as %23, %40, %2F and %3F".into(),
            );
        }
        let mut parameters = Parameters::of(&url)?;
        let (service, own) = match url.scheme() {
            _ if is_folder => (folder(&url)?, ""),
            "redis" | "rediss" => (redis(&url)?, ""),
            "s3" => (s3(&url, &mut parameters)?, "endpoint, region, credentials, "),
            _ => return Err(SCHEMES.into()),
        };
        let is_read_only = parameters.choice("mode", ["read-write", "read-only"])?;
        let timeout = match parameters.take("timeout").map(|text| text.parse::<f64>()) {
            None => TIMEOUT,
            Some(Ok(seconds)) if seconds > 0.0 && seconds <= MOST_TIMEOUT_SECONDS => {
                Duration::from_secs_f64(seconds)
            }
            Some(_) => return Err("`timeout` must be a number of seconds, up to 3600".into()),
        };
        match parameters.0.is_empty() {
            true => Ok(Self { service, timeout, is_read_only }),
            false => Err(format!("it has a parameter that is none of {own}mode and timeout")),
        }
    }

    pub fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    pub(crate) fn secrets(&self) -> Vec<String> {
        match &self.service {
            Service::Folder(_) => Vec::new(),
            Service::Redis(redis) => redis.password.iter().cloned().collect(),
            Service::S3(s3) => {
                s3.key.iter().flat_map(|(id, secret)| [id, secret]).cloned().collect()
            }
        }
    }
}

fn folder(url: &Url) -> Result<Service, String> {
    if url.host_str().is_some_and(|host| !host.is_empty()) || !url.path().starts_with('/') {
        return Err("a folder is named by an absolute path, as in file:///shared/cache".into());
    }
    decode(url.path()).map(Service::Folder)
}

fn redis(url: &Url) -> Result<Service, String> {
    let path = decode(url.path().trim_matches('/'))?;
    let (first, rest) = path.split_once('/').unwrap_or((&path, ""));
    let (database, prefix) = first.parse::<u32>().map_or((0, &*path), |number| (number, rest));
    let (user, password) = user_and_password(url)?;
    Ok(Service::Redis(Redis {
        uses_tls: url.scheme() == "rediss",
        host: host(url, "it names no server")?,
        port: url.port().unwrap_or(REDIS_PORT),
        database: database.into(),
        prefix: normal_prefix(if prefix.is_empty() { REDIS_PREFIX } else { prefix })?,
        user,
        password,
    }))
}

fn s3(url: &Url, parameters: &mut Parameters) -> Result<Service, String> {
    if url.port().is_some() {
        return Err("after s3:// comes the bucket; name the server with ?endpoint=URL".into());
    }
    let key = match user_and_password(url)? {
        (Some(id), Some(secret)) => Some((id, secret)),
        (None, None) => None,
        _ => return Err("an access key is written as s3://ID:SECRET@BUCKET".into()),
    };
    let endpoint = parameters.take("endpoint");
    let is_server = |url: Url| matches!(url.scheme(), "http" | "https") && url.query().is_none();
    if endpoint.as_ref().is_some_and(|it| it.contains('@') || !Url::parse(it).is_ok_and(is_server))
    {
        return Err("`endpoint` must be http://HOST[:PORT] or https://HOST[:PORT]".into());
    }
    Ok(Service::S3(S3 {
        bucket: host(url, "it names no bucket")?,
        prefix: normal_prefix(&decode(url.path())?)?,
        endpoint,
        region: parameters.take("region"),
        key,
        asks_cloud: parameters.choice("credentials", ["local", "cloud"])?,
    }))
}

fn host(url: &Url, otherwise: &str) -> Result<String, String> {
    url.host_str().filter(|host| !host.is_empty()).map(String::from).ok_or_else(|| otherwise.into())
}

fn user_and_password(url: &Url) -> Result<(Option<String>, Option<String>), String> {
    let part = |text: &str| Ok::<_, String>(Some(decode(text)?).filter(|text| !text.is_empty()));
    Ok((part(url.username())?, part(url.password().unwrap_or_default())?))
}

/// Empty, or parts that each end with a slash, which is how OpenDAL spells a root.
fn normal_prefix(path: &str) -> Result<String, String> {
    let parts = path.split('/').filter(|part| !part.is_empty());
    if parts.clone().any(|part| part.trim() != part || matches!(part, "." | "..")) {
        return Err("a part of its path is `.` or `..`, or starts or ends with a space".into());
    }
    Ok(parts.map(|part| format!("{part}/")).collect())
}

fn decode(text: &str) -> Result<String, String> {
    let decoded = percent_encoding::percent_decode_str(text).decode_utf8();
    decoded.map(String::from).map_err(|_| "its escapes are not UTF-8".into())
}

impl Parameters {
    fn of(url: &Url) -> Result<Self, String> {
        let pairs = url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
        let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        let decoded = pairs.map(|(name, value)| Ok((name.into(), decode(value)?)));
        decoded.collect::<Result<_, String>>().map(Self)
    }

    fn take(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    /// Whether it has the second value rather than the first, which is the default.
    fn choice(&mut self, name: &str, [default, other]: [&str; 2]) -> Result<bool, String> {
        match self.take(name) {
            Some(value) if value == other => Ok(true),
            Some(value) if value != default => {
                Err(format!("`{name}` must be {default} or {other}"))
            }
            _ => Ok(false),
        }
    }
}

impl Redis {
    pub fn server(&self) -> String {
        format!("redis{}://{}:{}", if self.uses_tls { "s" } else { "" }, self.host, self.port)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.service {
            Service::Folder(path) => write!(f, "{path}")?,
            Service::Redis(it) => write!(f, "{}/{}/{}", it.server(), it.database, it.prefix)?,
            Service::S3(S3 { bucket, prefix, endpoint, .. }) => {
                write!(f, "s3://{bucket}/{prefix}")?;
                endpoint.iter().try_for_each(|endpoint| write!(f, " at {endpoint}"))?;
            }
        }
        f.write_str(if self.is_read_only { " (read-only)" } else { "" })
    }
}

#[cfg(all(test, feature = "shared"))]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_shown_without_its_credentials() {
        let cases: [(&str, &str, &[&str]); 7] = [
            ("/a b/é?mode=%41", "/a b/é?mode=%41", &[]),
            ("file:///a%20b/é@2?mode=read-only", "/a b/é@2 (read-only)", &[]),
            ("redis://host", "redis://host:6379/0/anywarp/", &[]),
            ("redis://me:a%40b+c@host:7/3//x/y", "redis://host:7/3/x/y/", &["a@b+c"]),
            ("rediss://:word@host/jobs?timeout=0.5", "rediss://host:6379/0/jobs/", &["word"]),
            ("s3://bucket", "s3://bucket/", &[]),
            ("s3://I:s%2Ft@b/p?endpoint=http://h:9", "s3://b/p/ at http://h:9", &["I", "s/t"]),
        ];
        for (text, shown, secrets) in cases {
            let address = Address::parse(text).unwrap();
            assert_eq!(address.to_string(), shown);
            assert_eq!(address.secrets(), secrets);
        }
    }

    #[test]
    fn a_bad_address_is_refused_without_being_repeated() {
        let cases = [
            ("hunter2", "must be an absolute path"),
            ("ftp://me:hunter2@host", "must be an absolute path"),
            ("file://hunter2/cache", "absolute path"),
            ("redis://me:12/hunter2@host", "%40"),
            ("redis://me:12#hunter2@host", "%23"),
            ("redis://me:hunter2/@host", "port"),
            ("redis://host?hunter2", "none of mode and timeout"),
            ("redis://host?mode=hunter2", "read-write or read-only"),
            ("redis://host?timeout=nan", "seconds"),
            ("redis:///0", "no server"),
            ("s3://hunter2@bucket", "ID:SECRET"),
            ("s3://host:9000/bucket", "?endpoint="),
            ("s3://bucket?endpoint=http://me:hunter2%40host", "`endpoint` must be"),
        ];
        for (text, words) in cases {
            let error = Address::parse(text).map(|it| it.to_string()).unwrap_err();
            assert!(error.contains(words) && !error.contains("hunter2"), "{text}: {error}");
        }
    }
}
