//! What one machine has compiled serves the others, and only when it is right for them.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::node::{Cluster, RUN, assert_quiet, assert_warns_once, files, finish};
use crate::servers::Server;
use crate::support::{self, Outcome};

#[test]
fn a_hit_on_the_shared_tier_goes_to_the_disk_which_then_suffices() {
    let cluster = Cluster::new();
    let (url, node) = (cluster.folder().to_str().unwrap().to_owned(), cluster.new_node());
    assert_quiet(&mut cluster.job(&url), "miss");
    let opens_it = || {
        let outcome = Outcome::of(cluster.command(&node, &url, RUN).env("ANYWARP_LOG", "debug"));
        let has_opened = outcome.stderr.contains("opening the shared cache");
        assert_eq!(outcome.json()["cache"], "hit");
        has_opened
    };
    assert_eq!([opens_it(), opens_it(), opens_it()], [true, false, false]);
    let stats = Outcome::of(&mut cluster.command(&node, &url, "cache stats")).success();
    let counts = format!("disk hits: 4\nshared hits: 2\nmisses: 0\nshared tier: {url}\n");
    assert!(stats.ends_with(&counts), "{stats}");
}

#[test]
fn one_folder_can_be_both_tiers() {
    let cluster = Cluster::new();
    let (url, node) = (cluster.folder().to_str().unwrap().to_owned(), cluster.new_node());
    for expected in ["miss", "hit"] {
        assert_quiet(cluster.command(&node, &url, RUN).env("ANYWARP_CACHE_DIR", &url), expected);
    }
}

#[test]
fn machines_agree_on_keys_wherever_the_compiler_is_but_not_on_other_headers() {
    let cluster = Cluster::new();
    let url = cluster.folder_url();
    assert_quiet(&mut cluster.job(&url), "miss");
    let copy = cluster.path("installed later");
    Outcome::of(Command::new("install").args([&support::compiler(), &copy])).success();
    assert_quiet(cluster.job(&url).env("ANYWARP_COMPILER", copy), "hit");

    let other = cluster.new_node();
    fs::write(other.join("value.h"), "#define VALUE 7\n").unwrap();
    assert_eq!(finish(&mut cluster.command(&other, &url, RUN), 7), ("miss".into(), vec![]));
    assert_quiet(&mut cluster.job(&url), "miss");
}

#[test]
fn a_read_only_tier_serves_and_is_never_written() {
    let cluster = Cluster::new();
    let (url, folder) = (cluster.folder_url(), cluster.folder());
    let read_only = format!("{url}?mode=read-only");
    assert_warns_once(&mut cluster.job(&read_only), "miss", "no such folder");
    fs::create_dir(&folder).unwrap();
    let untouched = folder.metadata().unwrap().modified().unwrap();
    assert_quiet(&mut cluster.job(&read_only), "miss");
    assert_eq!(folder.metadata().unwrap().modified().unwrap(), untouched);
    assert_quiet(&mut cluster.job(&url), "miss");
    assert_quiet(&mut cluster.job(&read_only), "hit");
}

#[test]
fn compile_fills_the_shared_tier_even_from_its_own_disk() {
    let cluster = Cluster::new();
    let (url, login) = (cluster.folder_url(), cluster.new_node());
    let compile = "compile k.cl --target cpu --block 1 -o k.awb";
    for url in ["", &url] {
        Outcome::of(&mut cluster.command(&login, url, compile)).success();
    }
    let read_only = format!("{url}?mode=read-only");
    assert_quiet(&mut cluster.job(&read_only), "hit");
    assert_quiet(cluster.job(&read_only).env("ANYWARP_SPECIALIZE", "off"), "hit");
}

#[test]
fn a_job_starts_on_general_code_that_was_compiled_ahead() {
    let cluster = Cluster::new();
    let (url, compile) = (cluster.folder_url(), "compile k.cl --target cpu -o k.awb");
    Outcome::of(&mut cluster.command(&cluster.new_node(), &url, compile)).success();
    assert_quiet(&mut cluster.job(&url), "hit");
}

#[test]
fn only_entries_signed_with_the_key_are_used() {
    const KEY: &str = "ANYWARP_CACHE_SIGNING_KEY";
    let cluster = Cluster::new();
    let url = |name: &str| cluster.path(name).to_str().unwrap().to_owned();
    assert_quiet(&mut cluster.job(&url("unsigned")), "miss");
    assert_quiet(cluster.job(&url("theirs")).env(KEY, "theirs"), "miss");
    assert_quiet(cluster.job(&url("ours")).env(KEY, "ours"), "miss");
    assert_quiet(cluster.job(&url("ours")).env(KEY, "ours"), "hit");

    let image = |name: &str| files(&cluster.path(name)).remove(0);
    for other in ["unsigned", "theirs"] {
        fs::copy(image(other), image("ours")).unwrap();
        assert_quiet(cluster.job(&url("ours")).env(KEY, "ours"), "miss");
    }
    // What was fetched with no key is not trusted for having been on this machine's disk.
    let node = cluster.new_node();
    assert_quiet(&mut cluster.command(&node, &url("unsigned"), RUN), "hit");
    assert_quiet(cluster.command(&node, "", RUN).env(KEY, "ours"), "miss");
    Outcome::of(cluster.job("").env(KEY, "")).assert_failure(2, &[KEY, "empty"]);
}

/// Returns the whole log, in which none of the secrets may be.
#[track_caller]
pub fn assert_keeps_secret(command: &mut Command, secrets: &[&str]) -> String {
    let outcome = Outcome::of(command.env("ANYWARP_LOG", "trace"));
    let text = outcome.stdout + &outcome.stderr;
    assert!(secrets.iter().all(|secret| !text.contains(secret)), "{text}");
    text
}

pub fn trusting(mut job: Command, authority: &Path) -> Command {
    job.env("SSL_CERT_FILE", authority).env_remove("SSL_CERT_DIR");
    job
}

#[test]
fn redis_takes_a_password_a_database_a_prefix_and_tls() {
    let (cluster, redis) = (Cluster::new(), Server::redis("--requirepass hunter@2/x"));
    let [plain, tls, ..] = redis.ports;
    let url = |scheme, password, port| {
        format!("{scheme}://default:{password}@127.0.0.1:{port}/3/my%20team?timeout=120")
    };
    let (good, bad) = (url("redis", "hunter%402%2Fx", plain), url("redis", "hunter3", plain));
    assert_quiet(&mut cluster.job(&good), "miss");
    let keys = redis.redis_cli("--no-auth-warning -a hunter@2/x -n 3 keys *");
    assert!(keys.lines().map(|key| key.starts_with("my team/")).eq([true; 2]), "{keys}");

    let secure = url("rediss", "hunter%402%2Fx", tls);
    assert_quiet(&mut trusting(cluster.job(&secure), &redis.authority()), "hit");
    assert_warns_once(&mut cluster.job(&secure), "miss", "UnknownIssuer");

    assert_warns_once(&mut cluster.job(&bad), "miss", "WRONGPASS");
    let unescaped = url("redis", "12/hunter4", plain);
    for (url, words) in [(&good, "shared hit"), (&bad, "WARN"), (&unescaped, "%2F")] {
        assert!(assert_keeps_secret(&mut cluster.job(url), &["hunter"]).contains(words));
    }
    let mut stats = cluster.command(&cluster.new_node(), &good, "cache stats");
    assert!(assert_keeps_secret(&mut stats, &["hunter"]).contains("/3/my team/"));
}
