//! A process that calls the service as fast as its throttle lets it, and the handle to one.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};
use backoff_blocking::{Clock, Policy, Reason, StdClock, Throttle, Verdict, retry};
use backoff_redis::Fleet;
use backoff_servers::Process;
use tempfile::NamedTempFile;

use crate::api::Api;
use crate::sleep;

pub const NAME: &str = "provider/model";
pub const KEY: &str = "backoff:provider/model";

/// What to start.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    /// Empty for a plain throttle.
    pub url: &'a str,
    pub api: &'a Api,
    pub threads: u8,
    /// `learn`, or a known limit: `rate=N` a second, or `running=N`.
    pub limit: &'a str,
}

/// Dropping it kills the process.
pub struct Worker {
    process: Process,
    answers: BufReader<ChildStdout>,
    log: NamedTempFile,
}

impl Plan<'_> {
    /// The clocks of the workers numbered 1 and 2 are an hour ahead and an hour behind.
    pub fn start(self, count: u8) -> Result<Vec<Worker>> {
        (0..count).map(|number| self.start_one(number)).collect()
    }

    fn start_one(self, number: u8) -> Result<Worker> {
        let log = NamedTempFile::new()?;
        let mut command = Command::new(std::env::current_exe()?);
        if let (Ok(library), 1 | 2) = (std::env::var("FAKETIME_LIBRARY"), number) {
            let shift = if number == 1 { "+1h" } else { "-1h" };
            command.env("LD_PRELOAD", library).env("FAKETIME", shift);
            // A monotonic clock has its own origin in each process as it is.
            command
                .env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
                .env("FAKETIME_DISABLE_SHM", "1");
        }
        command.args(["--worker", self.url, self.limit]);
        command.args([self.api.port, number.into(), self.threads.into()].map(|it| it.to_string()));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(log.reopen()?).spawn()?;
        let answers = BufReader::new(process.stdout.take().context("it has no output")?);
        Ok(Worker {
            process: Process(process),
            answers,
            log,
        })
    }
}

impl Worker {
    pub fn ask(&mut self, command: &str) -> Result<String> {
        writeln!(
            self.process.0.stdin.as_mut().context("it has no input")?,
            "{command}"
        )?;
        let mut answer = String::new();
        let is_alive = self.answers.read_line(&mut answer)? > 0;
        ensure!(is_alive, "a worker has ended:\n{}", self.log()?);
        Ok(answer.trim_end().to_owned())
    }

    pub fn log(&self) -> Result<String> {
        Ok(std::fs::read_to_string(self.log.path())?)
    }

    pub fn warnings(&self) -> Result<usize> {
        Ok(self.log()?.matches(" WARN ").count())
    }
}

/// The process itself. It ends when its input does, so it cannot outlive the checks.
pub fn run(args: &[String]) -> Result<()> {
    let [url, limit, port, number, threads] = args else {
        bail!("usage: --worker URL LIMIT PORT NUMBER THREADS");
    };
    tracing_subscriber::fmt()
        .with_ansi(false)
        .with_writer(std::io::stderr)
        .init();
    let throttle = match limit.split_once('=') {
        Some(("rate", rate)) => Throttle::new().max_requests(rate.parse()?, Duration::from_secs(1)),
        Some((_, running)) => Throttle::new().max_running(running.parse()?),
        None => Throttle::new(),
    };
    let fleet = (!url.is_empty()).then(|| Fleet::open(url)).transpose()?;
    let throttle = match &fleet {
        Some(fleet) => fleet.throttle_with(NAME, throttle),
        None => Arc::new(throttle),
    };
    let (is_idle, number) = (Arc::new(AtomicBool::new(false)), number.parse()?);
    for _ in 0..threads.parse()? {
        let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse()?))?;
        socket.set_nodelay(true)?;
        let (throttle, is_idle) = (Arc::clone(&throttle), Arc::clone(&is_idle));
        std::thread::spawn(move || work(socket, number, &throttle, &is_idle));
    }
    for line in std::io::stdin().lines() {
        let mut answer = String::new();
        match line?.as_str() {
            "idle" => is_idle.store(true, Relaxed),
            "hold" => throttle.hold_until(StdClock.now() + Duration::from_secs(2)),
            "status" => answer = fleet.as_ref().context("it is alone")?.status().to_string(),
            "time" => answer = SystemTime::UNIX_EPOCH.elapsed()?.as_secs().to_string(),
            other => bail!("there is no command `{other}`"),
        }
        println!("{answer}");
    }
    Ok(())
}

fn work(mut socket: TcpStream, number: u8, throttle: &Throttle, is_idle: &AtomicBool) {
    let mut call = || {
        let mut hint = [0];
        let exchange = socket
            .write_all(&[number])
            .and_then(|()| socket.read_exact(&mut hint));
        exchange.map_err(|_| Verdict::retry(Reason::Network))?;
        match hint {
            [0] => Ok(()),
            [hint] => {
                Err(Verdict::retry(Reason::RateLimited).after(Duration::from_secs(hint.into())))
            }
        }
    };
    while !is_idle.load(Relaxed) {
        if retry(Policy::DEFAULT, |_| call())
            .throttle(throttle)
            .call()
            .is_err()
        {
            sleep(0.1);
        }
    }
}
