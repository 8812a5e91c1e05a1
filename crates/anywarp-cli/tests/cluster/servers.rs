//! Real servers, on loopback.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use tempfile::TempDir;

use crate::support::{self, Outcome};
use crate::{signal, wait_until};

pub struct Server {
    child: Child,
    directory: TempDir,
    /// The first speaks plainly, and the second TLS.
    pub ports: [u16; 9],
}

impl Server {
    pub fn redis(settings: &str) -> Self {
        Self::start(Path::new("redis-server"), |[port, tls, ..]| {
            format!(
                "--bind 127.0.0.1 --port {port} --tls-port {tls} --tls-cert-file server.pem \
                 --tls-key-file server.key --tls-auth-clients no --appendonly no {settings}"
            )
        })
    }

    /// It creates a bucket at the first write to it.
    pub fn s3(id: &str, secret: &str) -> Self {
        let weed = support::repository().join("target/conda/seaweedfs/bin/weed");
        assert!(weed.exists(), "{} is missing: run `.ci/setup --test`", weed.display());
        let users = tempfile::NamedTempFile::new().unwrap();
        let user = serde_json::json!({
            "name": "test",
            "credentials": [{ "accessKey": id, "secretKey": secret }],
            "actions": ["Admin", "Read", "Write", "List"],
        });
        fs::write(&users, serde_json::json!({ "identities": [user] }).to_string()).unwrap();
        Self::start(&weed, |[port, tls, master, volume, filer, grpc_ports @ ..]| {
            let [master_grpc, volume_grpc, filer_grpc, grpc] = grpc_ports;
            format!(
                "server -dir=. -ip=127.0.0.1 -master.telemetry=false -master.peers=none \
                 -master.port={master} -master.port.grpc={master_grpc} -master.volumeSizeLimitMB=16 \
                 -volume.port={volume} -volume.port.grpc={volume_grpc} -volume.minFreeSpace=1MiB \
                 -volume.max=32 -filer.port={filer} -filer.port.grpc={filer_grpc} \
                 -filer.localSocket=filer.sock -s3 -s3.port={port} -s3.port.https={tls} \
                 -s3.port.grpc={grpc} -s3.port.iceberg=0 -s3.localSocket=s3.sock -s3.config={} \
                 -s3.cert.file=server.pem -s3.key.file=server.key",
                users.path().display()
            )
        })
    }

    /// The authority that signed its certificate.
    pub fn authority(&self) -> PathBuf {
        self.directory.path().join("authority.pem")
    }

    pub fn redis_url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.ports[0])
    }

    pub fn redis_cli(&self, line: &str) -> String {
        let mut cli = Command::new("redis-cli");
        cli.args(["-h", "127.0.0.1", "-p", &self.ports[0].to_string()]).args(line.split(' '));
        Outcome::of(&mut cli).success()
    }

    pub fn signal(&self, number: i32) {
        signal(self.child.id() as i32, number);
    }

    /// Another test may take a port before the server does, which then exits and is started again.
    fn start(program: &Path, arguments: impl Fn([u16; 9]) -> String) -> Self {
        let mut log = String::new();
        for _ in 0..3 {
            let (directory, ports) = (TempDir::new().unwrap(), free_ports());
            certify(directory.path());
            let output = File::create(directory.path().join("log")).unwrap();
            let mut command = Command::new(program);
            command.args(arguments(ports).split_whitespace()).current_dir(&directory);
            command
                .env("HOME", directory.path())
                .stdout(output.try_clone().unwrap())
                .stderr(output);
            let child = command.spawn().expect("run `.ci/setup --test` first");
            let mut server = Self { child, directory, ports };
            let listens =
                || ports[..2].iter().all(|&it| TcpStream::connect(("127.0.0.1", it)).is_ok());
            wait_until("a server listens", || {
                listens() || server.child.try_wait().unwrap().is_some()
            });
            if server.child.try_wait().unwrap().is_none() {
                return server;
            }
            log = fs::read_to_string(server.directory.path().join("log")).unwrap();
        }
        panic!("{} does not start:\n{log}", program.display());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        // SeaweedFS has no option for where these go.
        for (role, port) in ["master", "volume", "filer", "s3"].iter().zip(&self.ports[5..]) {
            _ = fs::remove_file(format!("/tmp/seaweedfs-{role}-grpc-{port}.sock"));
        }
    }
}

fn free_ports<const N: usize>() -> [u16; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.each_ref().map(|listener| listener.local_addr().unwrap().port())
}

fn certify(directory: &Path) {
    let requests = [
        "-subj /CN=authority -keyout authority.key -out authority.pem",
        "-subj /CN=server -keyout server.key -out server.pem -CA authority.pem -CAkey authority.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
    ];
    for request in requests {
        let line =
            format!("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes {request}");
        Outcome::of(Command::new("openssl").args(line.split(' ')).current_dir(directory)).success();
    }
}
