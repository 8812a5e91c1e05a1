//! Whatever the storage does, the launch succeeds, with at most one warning.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::node::{Cluster, RUN, assert_quiet, assert_warns_once, files};
use crate::servers::Server;
use crate::support::Outcome;

/// Builds faults.c.
fn injector(cluster: &Cluster) -> PathBuf {
    cluster.sandbox.write("faults.c", include_str!("faults.c"));
    let line = "-shared -fPIC faults.c -o faults.so";
    Outcome::of(cluster.sandbox.program("cc").args(line.split(' '))).success();
    cluster.path("faults.so")
}

fn faulty(mut job: Command, injector: &Path, fault: &str, directory: &Path) -> Command {
    job.env("LD_PRELOAD", injector).env("FAULT", fault).env("FAULT_DIRECTORY", directory);
    job
}

#[test]
fn a_full_read_only_or_stale_folder_costs_one_warning() {
    let cluster = Cluster::new();
    let injector = injector(&cluster);
    let cases = [("full", "No space"), ("read-only", "Read-only"), ("stale", "Stale file handle")];
    for (fault, words) in cases {
        let node = cluster.new_node();
        for (url, folder) in
            [(String::new(), node.join("cache")), (cluster.folder_url(), cluster.folder())]
        {
            let job =
                if url.is_empty() { cluster.command(&node, "", RUN) } else { cluster.job(&url) };
            assert_warns_once(&mut faulty(job, &injector, fault, &folder), "miss", words);
            assert_eq!(files(&folder), [""; 0].map(PathBuf::from), "after {fault}");
        }
    }
    assert_quiet(&mut cluster.job(&cluster.folder_url()), "miss");
    for fault in ["full", "read-only"] {
        let job = cluster.job(&cluster.folder_url());
        assert_quiet(&mut faulty(job, &injector, fault, &cluster.folder()), "hit");
    }
}

/// As on NFS, where a new name may not be seen for a while.
#[test]
fn a_process_does_not_need_to_see_what_it_wrote() {
    let cluster = Cluster::new();
    let (node, url) = (cluster.new_node(), cluster.folder_url());
    let mut job = cluster.command(&node, &url, RUN);
    job.env("ANYWARP_CACHE_DIR", cluster.path("shared disk"));
    assert_quiet(&mut faulty(job, &injector(&cluster), "unseen", &cluster.path("shared")), "miss");
    assert_quiet(&mut cluster.job(&url), "hit");
}

#[test]
fn a_folder_that_vanishes_in_a_compile_is_made_again_or_costs_one_warning() {
    let cluster = Cluster::new();
    let url = cluster.path("mount/shared").to_str().unwrap().to_owned();
    let compiler = cluster.compiler_after("mv mount gone; mv node0/cache gone");
    assert_quiet(cluster.job(&url).env("ANYWARP_COMPILER", &compiler), "miss");
    assert_quiet(cluster.job(&url).env("ANYWARP_COMPILER", &compiler), "hit");

    let compiler = cluster.compiler_after("mv mount unmounted; touch mount");
    assert_warns_once(cluster.job(&url).env("ANYWARP_COMPILER", compiler), "miss", "mount/shared");
}

#[test]
fn a_damaged_truncated_or_foreign_shared_entry_is_a_miss_that_repairs_it() {
    let cluster = Cluster::new();
    let url = cluster.folder_url();
    assert_quiet(&mut cluster.job(&url), "miss");
    let [image, unit] = files(&cluster.folder()).try_into().unwrap();
    let good = fs::read(&image).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    let foreign = [fs::read(unit).unwrap(), b"\x7fELF".to_vec(), Vec::new()];
    for bad in [flipped, good[..good.len() - 1].to_vec()].into_iter().chain(foreign) {
        fs::write(&image, bad).unwrap();
        assert_quiet(&mut cluster.job(&url), "miss");
    }
    assert_quiet(&mut cluster.job(&url), "hit");
}

#[test]
fn a_kill_in_any_write_leaves_only_whole_entries() {
    let cluster = Cluster::new();
    let injector = injector(&cluster);
    let is_entry =
        |path: &&PathBuf| ["unit", "image"].map(AsRef::as_ref).contains(&path.extension().unwrap());
    let mut entries = Vec::new();
    let kills = (1..).take_while(|write| {
        let node = cluster.new_node();
        let url = node.join("shared").to_str().unwrap().to_owned();
        let mut job = faulty(cluster.command(&node, &url, RUN), &injector, "kill", &node);
        let outcome = Outcome::of(job.env("FAULT_WRITE", write.to_string()));
        for path in
            ["cache", "shared"].map(|it| files(&node.join(it))).concat().iter().filter(is_entry)
        {
            entries.push((path.file_name().unwrap().to_owned(), fs::read(path).unwrap()));
        }
        !outcome.status.success()
    });
    // Two leases and an entry in each of two tiers, for a unit, and one lease less for an image.
    assert!(kills.count() >= 10);
    entries.sort();
    entries.dedup();
    assert_eq!(entries.len(), 2, "an entry differs from the one that a whole run wrote");
}

#[test]
fn a_full_stalled_or_dead_redis_costs_one_warning() {
    let (cluster, redis) = (Cluster::new(), Server::redis(""));
    let url = format!("{}?timeout=120", redis.redis_url());
    redis.redis_cli("config set maxmemory 1");
    assert_warns_once(&mut cluster.job(&url), "miss", "maxmemory");
    redis.redis_cli("config set maxmemory 0");
    assert_quiet(&mut cluster.job(&url), "miss");
    redis.redis_cli("config set maxmemory 1");
    assert_quiet(&mut cluster.job(&url), "hit");
    redis.redis_cli("config set maxmemory 0");

    let url = format!("{}?timeout=3", redis.redis_url());
    redis.signal(libc::SIGSTOP);
    assert_warns_once(&mut cluster.job(&url), "miss", "no answer within 3s");
    redis.signal(libc::SIGCONT);
    // It dies while this process holds a lease on it, and then stays dead.
    let compiler =
        cluster.compiler_after(&format!("redis-cli -p {} shutdown nosave >&2", redis.ports[0]));
    assert_warns_once(cluster.job(&url).env("ANYWARP_COMPILER", compiler), "miss", "redis://");
    assert_warns_once(&mut cluster.job(&url), "miss", "refused");
}
