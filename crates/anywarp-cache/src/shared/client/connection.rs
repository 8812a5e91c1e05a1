//! The three services, through OpenDAL.

use opendal_core::{Buffer, Error, ErrorKind, Operator, Result};
use opendal_service_fs::Fs;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, IntoConnectionInfo, RedisConnectionInfo, RedisError};
use tokio::sync::Mutex;

use super::{s3, tls};
use crate::shared::Address;
use crate::shared::address::{Redis, Service};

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
    entries: Operator,
    creator: Creator,
    secrets: Vec<String>,
}

/// What writes a name only if it is free.
enum Creator {
    Operator(Operator),
    /// OpenDAL's Redis service has no such write, so `SET NX` goes through the client below it.
    Redis(Box<RedisCreator>),
}

struct RedisCreator {
    client: redis::Client,
    /// `None` after a failure.
    link: Mutex<Option<MultiplexedConnection>>,
    prefix: String,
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
        let (entries, creator) = match &address.service {
            Service::Folder(path) => folder(path, address.is_read_only())?,
            Service::Redis(server) => redis(server).await?,
            Service::S3(bucket) => {
                let operator = s3::open(bucket, &mut secrets).await?;
                (operator.clone(), Creator::Operator(operator))
            }
        };
        Ok(Self { entries, creator, secrets })
    }

    pub fn secrets(&self) -> Vec<String> {
        self.secrets.clone()
    }

    pub async fn ask(&self, name: &str, request: &Request) -> Result<Answer> {
        use ErrorKind::{AlreadyExists, ConditionNotMatch, Conflict, NotFound};
        match (request, &self.creator) {
            (Request::Read, _) => match self.entries.read(name).await {
                Err(error) if error.kind() == NotFound => Ok(Answer::Absent),
                read => Ok(Answer::Bytes(read?.to_vec())),
            },
            (Request::Write(bytes), _) => write(&self.entries, name, bytes, false).await,
            (Request::Remove, _) => self.entries.delete(name).await.map(|()| Answer::Done),
            (Request::Create(bytes), Creator::Redis(redis)) => redis.create(name, bytes).await,
            (Request::Create(bytes), Creator::Operator(operator)) => {
                write(operator, name, bytes, true).await.or_else(|error| match error.kind() {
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
fn folder(path: &str, is_read_only: bool) -> Result<(Operator, Creator)> {
    if is_read_only && !std::path::Path::new(path).is_dir() {
        // OpenDAL would create it.
        return Err(Error::new(ErrorKind::NotFound, "there is no such folder"));
    }
    let entries = Operator::new(Fs::default().root(path).atomic_write_dir(path))?;
    Ok((entries, Creator::Operator(Operator::new(Fs::default().root(path))?)))
}

async fn redis(server: &Redis) -> Result<(Operator, Creator)> {
    if server.uses_tls {
        tls::install_default()?;
    }
    let mut service = opendal_service_redis::Redis::default()
        .endpoint(&server.server())
        .db(server.database)
        .root(&server.prefix)
        .connection_pool_max_size(1);
    let mut settings = RedisConnectionInfo::default().set_db(server.database);
    if let Some(user) = &server.user {
        (service, settings) = (service.username(user), settings.set_username(user));
    }
    if let Some(password) = &server.password {
        (service, settings) = (service.password(password), settings.set_password(password));
    }
    let info = server.server().into_connection_info().map_err(from_redis)?;
    let client = redis::Client::open(info.set_redis_settings(settings)).map_err(from_redis)?;
    // This tells at once of a server that is down or refuses the password; OpenDAL would retry.
    let link = Mutex::new(Some(connect(&client).await?));
    let creator = RedisCreator { client, link, prefix: server.prefix.clone() };
    Ok((Operator::new(service)?, Creator::Redis(Box::new(creator))))
}

impl RedisCreator {
    async fn create(&self, name: &str, bytes: &Buffer) -> Result<Answer> {
        let mut slot = self.link.lock().await;
        let mut link = match slot.take() {
            Some(link) => link,
            None => connect(&self.client).await?,
        };
        let mut set = redis::cmd("SET");
        set.arg(format!("{}{name}", self.prefix)).arg(bytes.to_vec()).arg("NX");
        let reply: Option<String> = set.query_async(&mut link).await.map_err(from_redis)?;
        *slot = Some(link);
        Ok(if reply.is_some() { Answer::Done } else { Answer::Taken })
    }
}

/// The session has the time-outs.
async fn connect(client: &redis::Client) -> Result<MultiplexedConnection> {
    let config =
        AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
    client.get_multiplexed_async_connection_with_config(&config).await.map_err(from_redis)
}

fn from_redis(error: RedisError) -> Error {
    Error::new(ErrorKind::Unexpected, error.to_string()).with_temporary(error.is_io_error())
}
