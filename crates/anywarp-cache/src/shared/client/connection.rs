//! The three services: folders and S3 through OpenDAL, and Redis through a client of its own.

use opendal_core::{Buffer, Error, ErrorKind, Operator, Result};
use opendal_service_fs::Fs;

use super::redis::Server;
use super::s3;
use crate::shared::Address;
use crate::shared::address::Service;

pub(super) enum Request {
    Read,
    Write(Buffer),
    Create(Buffer),
    Remove,
}

pub(super) enum Answer {
    Bytes(Vec<u8>),
    Absent,
    Done,
    Taken,
}

pub(super) struct Connection {
    link: Link,
    secrets: Vec<String>,
}

enum Link {
    /// `creator` writes a name only if it is free.
    Operators {
        entries: Operator,
        creator: Operator,
    },
    Redis(Box<Server>),
}

impl Request {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Write(bytes) | Self::Create(bytes) => bytes.len(),
            Self::Read | Self::Remove => 0,
        }
    }
}

impl Connection {
    pub async fn open(address: &Address) -> Result<Self> {
        let mut secrets = address.secrets();
        let link = match &address.service {
            Service::Folder(path) => folder(path, address.is_read_only())?,
            Service::Redis(server) => Link::Redis(Box::new(Server::open(server).await?)),
            Service::S3(bucket) => {
                let entries = s3::open(bucket, &mut secrets).await?;
                Link::Operators { creator: entries.clone(), entries }
            }
        };
        Ok(Self { link, secrets })
    }

    pub fn secrets(&self) -> Vec<String> {
        self.secrets.clone()
    }

    pub async fn ask(&self, name: &str, request: &Request) -> Result<Answer> {
        use ErrorKind::{AlreadyExists, ConditionNotMatch, Conflict, NotFound};
        let (entries, creator) = match &self.link {
            Link::Operators { entries, creator } => (entries, creator),
            Link::Redis(server) => return server.ask(name, request).await,
        };
        match request {
            Request::Read => match entries.read(name).await {
                Err(error) if error.kind() == NotFound => Ok(Answer::Absent),
                read => Ok(Answer::Bytes(read?.to_vec())),
            },
            Request::Write(bytes) => write(entries, name, bytes, false).await,
            Request::Remove => entries.delete(name).await.map(|()| Answer::Done),
            Request::Create(bytes) => {
                write(creator, name, bytes, true).await.or_else(|error| match error.kind() {
                    AlreadyExists | ConditionNotMatch | Conflict => Ok(Answer::Taken),
                    _ => Err(error),
                })
            }
        }
    }
}

async fn write(operator: &Operator, name: &str, bytes: &Buffer, if_free: bool) -> Result<Answer> {
    let mut writer = operator.writer_with(name).if_not_exists(if_free).await?;
    let written = async {
        writer.write(bytes.clone()).await?;
        writer.close().await
    };
    let Err(error) = written.await else { return Ok(Answer::Done) };
    // In a folder, this removes the partial file.
    _ = writer.abort().await;
    // An exclusive one is written in place, and left empty by a full disk.
    if if_free
        && error.is_temporary()
        && operator.stat(name).await.is_ok_and(|file| file.content_length() == 0)
    {
        _ = operator.delete(name).await;
    }
    Err(error)
}

/// OpenDAL writes a file aside and renames it, or creates it exclusively, but not both.
fn folder(path: &str, is_read_only: bool) -> Result<Link> {
    if is_read_only && !std::path::Path::new(path).is_dir() {
        // OpenDAL would create it.
        return Err(Error::new(ErrorKind::NotFound, "there is no such folder"));
    }
    let entries = Operator::new(Fs::default().root(path).atomic_write_dir(path))?;
    Ok(Link::Operators { entries, creator: Operator::new(Fs::default().root(path))? })
}
