//! Processes that miss together compile once.
//!
//! The compiler is held at a gate until all the others are seen to wait, or to start compilers of
//! their own, so the outcome does not depend on how busy the machine is.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use crate::node::Cluster;
use crate::servers::Server;
use crate::support::ANYWARP;
use crate::{signal, wait_until};

/// A library, a unit, a constructor, the device runtime library and a kernel.
const JOBS: usize = 5;
const KERNEL: &str = r#"
    #include "value.h"
    __device__ int twice(int), start;
    __attribute__((constructor)) __device__ void prepare() { start = VALUE; }
    __global__ void k() { printf("result %d\n", twice(start)); }"#;
const LIBRARY: &str = "__device__ int twice(int x) { return 2 * x; }";
const RUN: &str = "run k.cu --link twice.cu --kernel k --grid 1 --block 1 --json";
const WAITS: &str = "waiting for another process";
const STARTS: &str = "started the compiler";

pub struct Race<'a> {
    cluster: &'a Cluster,
    url: &'a str,
    compiler: PathBuf,
    has_one_disk: bool,
}

/// Leads a process group, which ends with it if a test fails.
struct Group(Child);

impl<'a> Race<'a> {
    pub fn new(cluster: &'a Cluster, url: &'a str, has_one_disk: bool) -> Self {
        let compiler =
            cluster.compiler_after("until [ -e open ] || [ ! -e script ]; do sleep 0.1; done");
        Self { cluster, url, compiler, has_one_disk }
    }

    pub fn assert_compiles_once(&self, processes: usize) {
        let (nodes, groups) = self.start(processes);
        self.finish(&nodes, groups);
    }

    fn node(&self) -> PathBuf {
        let node = self.cluster.new_node();
        fs::write(node.join("k.cu"), KERNEL).unwrap();
        fs::write(node.join("twice.cu"), LIBRARY).unwrap();
        node
    }

    fn spawn(&self, command: &mut Command) -> Group {
        if self.has_one_disk {
            command.env("ANYWARP_CACHE_DIR", self.cluster.sandbox.cache());
        }
        command.env("ANYWARP_COMPILER", &self.compiler).env("ANYWARP_LOG", "debug");
        Group(command.process_group(0).spawn().unwrap())
    }

    fn start(&self, processes: usize) -> (Vec<PathBuf>, Vec<Group>) {
        let nodes: Vec<_> = (0..processes).map(|_| self.node()).collect();
        let start = |node: &PathBuf| {
            let [json, log] = ["json", "log"].map(|name| File::create(node.join(name)).unwrap());
            self.spawn(self.cluster.command(node, self.url, RUN).stdout(json).stderr(log))
        };
        let groups = nodes.iter().map(start).collect();
        all_have_missed(&nodes);
        (nodes, groups)
    }

    fn finish(&self, nodes: &[PathBuf], mut groups: Vec<Group>) {
        self.cluster.sandbox.write("open", "");
        wait_until("all end", || groups.iter_mut().all(|it| it.0.try_wait().unwrap().is_some()));
        let (mut misses, mut jobs) = (0, 0);
        for node in nodes {
            let log = read(node, "log");
            assert!(log.contains("result 84\n") && !log.contains("WARN"), "{log}");
            let json: serde_json::Value = serde_json::from_str(&read(node, "json")).unwrap();
            misses += usize::from(json["cache"] == "miss");
            jobs += log.matches("compiled job=").count();
        }
        assert_eq!((misses, jobs), (1, JOBS));
        assert!(groups.iter_mut().all(|group| group.0.wait().unwrap().success()));
    }

    /// Returns the first holder, which has been sent this signal while the others waited for it.
    fn outlive_the_holder(&self, number: i32) -> (PathBuf, Group) {
        let (mut first, mut holder) = self.start(1);
        let (nodes, groups) = self.start(4);
        assert!(nodes.iter().all(|node| !read(node, "log").contains(STARTS)));
        signal(-(holder[0].0.id() as i32), number);
        self.finish(&nodes, groups);
        (first.remove(0), holder.remove(0))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            signal(-(self.0.id() as i32), libc::SIGKILL);
            _ = self.0.wait();
        }
    }
}

fn read(node: &Path, name: &str) -> String {
    fs::read_to_string(node.join(name)).unwrap_or_default()
}

fn all_have_missed(nodes: &[PathBuf]) {
    for node in nodes {
        let has_missed = |log: String| [WAITS, STARTS, "error"].iter().any(|it| log.contains(it));
        wait_until("a process waits or compiles", || has_missed(read(node, "log")));
    }
}

#[test]
fn sixty_four_ranks_with_one_redis_compile_once() {
    const RANKS: usize = 64;
    let (cluster, redis) = (Cluster::new(), Server::redis(""));
    // A busy machine must not pass for a stalled server.
    let url = format!("{}?timeout=120", redis.redis_url());
    let race = Race::new(&cluster, &url, false);
    let nodes: Vec<_> = (0..RANKS).map(|_| race.node()).collect();
    let mut mpirun = cluster.program("mpirun", &cluster.path(""), &url);
    mpirun.args("--allow-run-as-root --oversubscribe --bind-to none".split(' '));
    mpirun.args("--mca plm isolated --mca oob_tcp_if_include lo -np".split(' '));
    let rank = r#"cd "node$OMPI_COMM_WORLD_RANK" && exec "$@" >json 2>log"#;
    mpirun.args([&RANKS.to_string(), "sh", "-c", rank, "sh", ANYWARP]).args(RUN.split(' '));
    let group = race.spawn(mpirun.env("TMPDIR", cluster.path("")));
    all_have_missed(&nodes);
    race.finish(&nodes, vec![group]);
    assert!(nodes.iter().all(|node| node.join("cache").is_dir()));
    assert_eq!(redis.redis_cli("dbsize"), format!("{JOBS}\n"), "a lease was left");
}

#[test]
fn sixteen_processes_on_one_disk_tier_compile_once() {
    Race::new(&Cluster::new(), "", true).assert_compiles_once(16);
}

#[test]
fn sixteen_machines_on_one_shared_folder_compile_once() {
    let cluster = Cluster::new();
    let url = format!("{}?timeout=120", cluster.folder_url());
    Race::new(&cluster, &url, false).assert_compiles_once(16);
    assert_eq!(crate::node::files(&cluster.folder()).len(), JOBS, "a lease was left");
}

#[test]
fn one_takes_over_from_a_holder_that_is_killed() {
    let cluster = Cluster::new();
    let url = format!("{}?timeout=120", cluster.folder_url());
    Race::new(&cluster, &url, true).outlive_the_holder(libc::SIGKILL);
}

/// A stopped process is like one on a machine that has gone: nothing but its silence shows it.
#[test]
fn one_takes_over_from_a_holder_that_is_silent() {
    let (cluster, redis) = (Cluster::new(), Server::redis(""));
    let url = format!("{}?timeout=120", redis.redis_url());
    let (node, mut holder) = Race::new(&cluster, &url, false).outlive_the_holder(libc::SIGSTOP);
    signal(-(holder.0.id() as i32), libc::SIGCONT);
    assert!(holder.0.wait().unwrap().success() && read(&node, "log").contains("result 84\n"));
}
