//! A Redis or Valkey of our own, and the things that can happen to it.

use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use backoff_servers::{Process, free_port};
use redis::FromRedisValue;
use tempfile::TempDir;

use crate::until;

/// It listens on loopback only. Dropping it ends it.
pub struct Server {
    program: String,
    pub port: u16,
    /// Before the folder, so that it has ended when that is removed.
    process: Option<Process>,
    folder: TempDir,
}

impl Server {
    /// One that has a port, but is not running yet.
    pub fn absent(program: &str) -> Result<Self> {
        Ok(Self {
            program: program.to_owned(),
            port: free_port()?,
            process: None,
            folder: tempfile::tempdir()?,
        })
    }

    pub fn running(program: &str, options: &[&str]) -> Result<Self> {
        let mut server = Self::absent(program)?;
        server.start(options)?;
        Ok(server)
    }

    /// Starts it empty, and waits until it listens.
    pub fn start(&mut self, options: &[&str]) -> Result<()> {
        let config = self.folder().join("server.conf");
        let port = self.port;
        std::fs::write(&config, format!("bind 127.0.0.1\nport {port}\nsave \"\"\n"))?;
        let mut command = Command::new(&self.program);
        command.arg(config).args(options).current_dir(self.folder());
        let process = command.stdout(Stdio::null()).spawn();
        let process = process.with_context(|| format!("cannot run {}", self.program))?;
        let Process(process) = self.process.insert(Process(process));
        until("the server listens", || {
            ensure!(process.try_wait()?.is_none(), "the server ended at once");
            Ok(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok())
        })
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    /// `STOP` freezes it with its connections open, and `CONT` thaws it.
    pub fn signal(&self, signal: &str) -> Result<()> {
        let id = self.process.as_ref().context("it is not running")?.0.id();
        let script = format!("kill -{signal} {id}");
        let status = Command::new("sh").args(["-c", &script]).status()?;
        ensure!(status.success(), "{script}: {status}");
        Ok(())
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// `login` is `user:password`.
    pub fn url_as(&self, login: &str) -> String {
        format!("redis://{login}@127.0.0.1:{}", self.port)
    }

    pub fn connect(&self) -> Result<redis::Connection> {
        let patience = Duration::from_secs(10);
        let connection = redis::Client::open(self.url())?.get_connection_with_timeout(patience)?;
        connection.set_read_timeout(Some(patience))?;
        Ok(connection)
    }

    pub fn ask<T: FromRedisValue>(&self, words: &[&str]) -> Result<T> {
        let answer = redis::Cmd::new().arg(words).query(&mut self.connect()?);
        answer.with_context(|| words.join(" "))
    }

    pub fn tell(&self, words: &[&str]) -> Result<()> {
        self.ask(words)
    }

    /// A number in `INFO`, by the text before it.
    pub fn info(&self, section: &str, before: &str) -> Result<u64> {
        let info: String = self.ask(&["INFO", section])?;
        let rest = info.split_once(before).map_or("0", |(_, rest)| rest);
        Ok(rest.split([',', '\r']).next().unwrap_or_default().parse()?)
    }

    pub fn scripts_run(&self) -> Result<u64> {
        self.info("commandstats", "cmdstat_evalsha:calls=")
    }
}
