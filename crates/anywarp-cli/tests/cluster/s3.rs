//! The shared tier in a bucket.

use std::fs;
use std::net::TcpListener;

use crate::node::{Cluster, RUN, assert_quiet, assert_warns_once, finish};
use crate::servers::Server;
use crate::sharing::{assert_keeps_secret, trusting};
use crate::together::Race;

const ID: &str = "AKIDTEST";
const SECRET: &str = "hunter/2+x";

/// One test, since the server takes a quarter of a minute to accept its first object.
#[test]
fn a_bucket_is_shared_with_credentials_from_any_local_place() {
    let (cluster, server) = (Cluster::new(), Server::s3(ID, SECRET));
    let [plain, tls, ..] = server.ports;
    let url = |key: &str, endpoint: &str| {
        format!("s3://{key}bucket/a%20b?endpoint={endpoint}&timeout=120")
    };
    let (key, http) = (format!("{ID}:hunter%2F2+x@"), format!("http://127.0.0.1:{plain}"));
    // The bucket does not exist before this writes to it.
    assert_eq!(finish(&mut cluster.job(&url(&key, &http)), 42).0, "miss");
    assert_quiet(&mut cluster.job(&url(&key, &http)), "hit");

    let variables = [("AWS_ACCESS_KEY_ID", ID), ("AWS_SECRET_ACCESS_KEY", SECRET)];
    let mut job = cluster.job("s3://bucket/a%20b?timeout=120");
    assert_quiet(job.envs(variables).env("AWS_ENDPOINT_URL", &http), "hit");
    let node = cluster.new_node();
    fs::create_dir(node.join(".aws")).unwrap();
    let profile =
        format!("[default]\naws_access_key_id = {ID}\naws_secret_access_key = {SECRET}\n");
    fs::write(node.join(".aws/credentials"), profile).unwrap();
    assert_quiet(&mut cluster.command(&node, &url("", &http), RUN), "hit");

    let secure = url(&key, &format!("https://127.0.0.1:{tls}"));
    assert_quiet(&mut trusting(cluster.job(&secure), &server.authority()), "hit");
    assert_warns_once(&mut cluster.job(&secure), "miss", "UnknownIssuer");

    assert_warns_once(&mut cluster.job(&url("", &http)), "miss", "AccessDenied");
    let mut wrong = cluster.job(&url(&format!("{ID}:hunter3@"), &http));
    assert!(assert_keeps_secret(&mut wrong, &[ID, "hunter"]).contains("SignatureDoesNotMatch"));

    Race::new(&cluster, &url(&key, &http), false).assert_compiles_once(8);
}

#[test]
fn a_stalled_endpoint_costs_one_wait_and_metadata_is_asked_only_on_request() {
    let cluster = Cluster::new();
    let stalled = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("s3://bucket?endpoint=http://{}&timeout=3", stalled.local_addr().unwrap());
    let connections = |listener: &TcpListener| {
        listener.set_nonblocking(true).unwrap();
        listener.incoming().take_while(Result::is_ok).count()
    };
    assert_warns_once(&mut cluster.job(&url), "miss", "no answer within 3s");
    assert_eq!([connections(&stalled), connections(&cluster.metadata)], [1, 0]);
    assert_warns_once(&mut cluster.job(&format!("{url}&credentials=cloud")), "miss", "s3://bucket");
    assert!(connections(&cluster.metadata) > 0);
}
