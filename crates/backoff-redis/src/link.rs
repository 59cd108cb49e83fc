//! One server: connecting, running the script, and waiting before the next try.

use std::time::{Duration, Instant};

use redis::{Client, Cmd, Connection, ConnectionAddr, RedisError, RedisResult, Value};

use crate::error::Error;
use crate::wire::{self, Arguments};

/// For connecting, and for each answer.
const TIMEOUT: Duration = Duration::from_secs(1);
/// The milliseconds before the next try. With `TIMEOUT`, they bring every process back within the
/// time that a member allows for that.
const PAUSE: std::ops::Range<u64> = 400..800;
/// Errors after which the same name may lead to another server, as after a failover. Redis 6.2 quotes
/// them inside its own.
const STALE: [&str; 3] = ["READONLY", "MASTERDOWN", "NOAUTH"];

/// What became of one script.
pub(crate) enum Answer {
    Value(Value),
    /// Another node of a cluster has the key.
    Moved(Address),
    Failed(Error),
}

pub(crate) type Address = (String, u16);

pub(crate) struct Link {
    client: Client,
    script_hash: String,
    state: State,
}

enum State {
    New,
    Up(Box<Connection>),
    Down { error: Error, retry_at: Instant },
}

impl Link {
    pub(crate) fn new(client: Client) -> Self {
        Self {
            client,
            script_hash: sha1_smol::Sha1::from(wire::SCRIPT).digest().to_string(),
            state: State::New,
        }
    }

    /// A link to another node, with this one's user and certificates.
    pub(crate) fn to(&self, (new_host, new_port): &Address) -> Option<Self> {
        let info = self.client.get_connection_info().clone();
        let mut address = info.addr().clone();
        let (ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. }) =
            &mut address
        else {
            return None;
        };
        // A node that does not know its own name leaves it out.
        if !new_host.is_empty() {
            host.clone_from(new_host);
        }
        *port = *new_port;
        Client::open(info.set_addr(address)).ok().map(Self::new)
    }

    /// Connects if need be. A failure is kept for the next script.
    pub(crate) fn connect(&mut self) {
        _ = self.with(|_| Ok(()));
    }

    /// Whether the server would run a script on `key`, or name the node that would.
    pub(crate) fn check(&mut self, key: &[u8]) -> Result<(), Error> {
        let mut command = redis::cmd("EVAL");
        command.arg("return 1").arg(1).arg(key);
        match self
            .with(|it| send(it, [&command]))?
            .pop()
            .map(|it| self.answer(it))
        {
            Some(Answer::Failed(error)) => Err(error),
            _ => Ok(()),
        }
    }

    /// An answer for each key, in one round trip unless the server has lost the script.
    pub(crate) fn run(&mut self, calls: &[(Vec<u8>, &Arguments)]) -> Vec<Answer> {
        let command = |verb: &str, script: &str, (key, arguments): &(Vec<u8>, &Arguments)| {
            let mut command = redis::cmd(verb);
            command.arg(script).arg(1).arg(key).arg(arguments);
            command
        };
        let by_hash = (calls.iter()).map(|call| command("EVALSHA", &self.script_hash, call));
        let by_hash: Vec<Cmd> = by_hash.collect();
        let values = self.with(|connection| {
            let mut values = send(connection, &by_hash)?;
            let is_unknown =
                |it: &Value| matches!(it, Value::ServerError(e) if e.code() == "NOSCRIPT");
            let lost = (0..calls.len()).filter(|&at| is_unknown(&values[at]));
            let whole = |at: usize| (at, command("EVAL", wire::SCRIPT, &calls[at]));
            let (lost, whole): (Vec<usize>, Vec<Cmd>) = lost.map(whole).unzip();
            for (at, value) in lost.into_iter().zip(send(connection, &whole)?) {
                values[at] = value;
            }
            Ok(values)
        });
        match values {
            Ok(values) => values.into_iter().map(|it| self.answer(it)).collect(),
            Err(error) => calls
                .iter()
                .map(|_| Answer::Failed(error.clone()))
                .collect(),
        }
    }

    fn answer(&mut self, value: Value) -> Answer {
        let Value::ServerError(error) = value else {
            return Answer::Value(value);
        };
        let error = RedisError::from(error);
        match error
            .redirect_node()
            .and_then(|(it, _)| it.rsplit_once(':'))
        {
            Some((host, port)) if error.code() == Some("MOVED") => match port.parse() {
                Ok(port) => Answer::Moved((host.to_owned(), port)),
                Err(_) => Answer::Failed(self.refusal(&error)),
            },
            _ => Answer::Failed(self.refusal(&error)),
        }
    }

    fn refusal(&mut self, cause: &RedisError) -> Error {
        let password = self
            .client
            .get_connection_info()
            .redis_settings()
            .password();
        let error = Error::of_reply(cause, password);
        let texts = [cause.code(), cause.detail()].into_iter().flatten();
        if { texts }.any(|text| STALE.iter().any(|code| text.contains(code))) {
            self.fail(error.clone());
        }
        error
    }

    /// A connection that has failed is dropped, since a late answer would be taken for the next.
    fn with<T>(
        &mut self,
        mut work: impl FnMut(&mut Connection) -> RedisResult<T>,
    ) -> Result<T, Error> {
        let result = match &mut self.state {
            State::Down { error, retry_at } if Instant::now() < *retry_at => {
                return Err(error.clone());
            }
            // A server that has closed an old connection may well take a new one.
            State::Up(connection) => Some(work(connection)).filter(|it| {
                !it.as_ref()
                    .is_err_and(|it| it.is_io_error() && !it.is_timeout())
            }),
            _ => None,
        };
        let result = result.unwrap_or_else(|| {
            let mut connection = open(&self.client)?;
            let output = work(&mut connection);
            self.state = State::Up(Box::new(connection));
            output
        });
        result.map_err(|error| self.fail(Error::of_link(&error)))
    }

    fn fail(&mut self, error: Error) -> Error {
        self.state = State::Down {
            error: error.clone(),
            retry_at: Instant::now() + Duration::from_millis(fastrand::u64(PAUSE)),
        };
        error
    }
}

fn open(client: &Client) -> RedisResult<Connection> {
    let connection = client.get_connection_with_timeout(TIMEOUT)?;
    connection.set_read_timeout(Some(TIMEOUT))?;
    connection.set_write_timeout(Some(TIMEOUT))?;
    Ok(connection)
}

/// A pipeline in which one command's error leaves the others' answers.
fn send<'a>(
    connection: &mut Connection,
    commands: impl IntoIterator<Item = &'a Cmd>,
) -> RedisResult<Vec<Value>> {
    let packed: Vec<Vec<u8>> = commands.into_iter().map(Cmd::get_packed_command).collect();
    if !packed.is_empty() {
        connection.send_packed_command(&packed.concat())?;
    }
    packed.iter().map(|_| connection.recv_response()).collect()
}
