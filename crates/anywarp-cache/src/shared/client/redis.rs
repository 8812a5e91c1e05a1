//! One Redis server.
//!
//! OpenDAL's service for it does not fit: it cannot write a key only if that is free, gives every
//! answer just half a second, and cannot reach an IPv6 address.

use std::sync::Mutex;

use opendal_core::{Error, ErrorKind, Result};
use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, Client, IntoConnectionInfo, RedisConnectionInfo, RedisError, Value, cmd,
};

use super::connection::{Answer, Request};
use super::tls;
use crate::lock;
use crate::shared::address::Redis;

pub(super) struct Server {
    client: Client,
    /// `None` once it has broken. Requests share it, and do not wait for each other's answers.
    link: Mutex<Option<MultiplexedConnection>>,
    prefix: String,
}

impl Server {
    /// Fails if the server is down or refuses the password.
    pub async fn open(address: &Redis) -> Result<Self> {
        if address.uses_tls {
            tls::install_default()?;
        }
        let mut settings = RedisConnectionInfo::default().set_db(address.database);
        settings = address.user.iter().fold(settings, RedisConnectionInfo::set_username);
        settings = address.password.iter().fold(settings, RedisConnectionInfo::set_password);
        let info = address.server().into_connection_info().map_err(failed)?;
        let client = Client::open(info.set_redis_settings(settings)).map_err(failed)?;
        let server = Self { client, link: Mutex::default(), prefix: address.prefix.clone() };
        server.link().await?;
        Ok(server)
    }

    pub async fn ask(&self, name: &str, request: &Request) -> Result<Answer> {
        let key = format!("{}{name}", self.prefix);
        let command = match request {
            Request::Read => cmd("GET").arg(key).take(),
            Request::Write(bytes) => cmd("SET").arg(key).arg(bytes.to_vec()).take(),
            Request::Create(bytes) => cmd("SET").arg(key).arg(bytes.to_vec()).arg("NX").take(),
            Request::Remove => cmd("DEL").arg(key).take(),
        };
        let reply = command.query_async(&mut self.link().await?).await.map_err(failed);
        if reply.as_ref().is_err_and(Error::is_temporary) {
            *lock(&self.link) = None;
        }
        Ok(match (request, reply?) {
            (Request::Read, Value::BulkString(bytes)) => Answer::Bytes(bytes),
            (Request::Read, _) => Answer::Absent,
            (Request::Create(_), Value::Nil) => Answer::Taken,
            _ => Answer::Done,
        })
    }

    async fn link(&self) -> Result<MultiplexedConnection> {
        if let Some(link) = lock(&self.link).clone() {
            return Ok(link);
        }
        // The session has the time-outs.
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let link = self.client.get_multiplexed_async_connection_with_config(&config).await;
        Ok(lock(&self.link).insert(link.map_err(failed)?).clone())
    }
}

fn failed(error: RedisError) -> Error {
    let has_broken = error.is_io_error() || error.is_unrecoverable_error();
    Error::new(ErrorKind::Unexpected, error.to_string()).with_temporary(has_broken)
}
