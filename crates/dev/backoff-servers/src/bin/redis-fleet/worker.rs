//! A process that calls the service as fast as its throttle lets it, and the handle to one.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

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
    /// Settings such as `rate=60 period=2`, which [`Job::parse`] lists.
    pub job: &'a str,
}

/// Dropping it kills the process.
pub struct Worker {
    process: Process,
    answers: BufReader<ChildStdout>,
    log: NamedTempFile,
}

/// What a worker's threads do.
#[derive(Clone, Copy, Default)]
struct Job {
    cost: u64,
    tenths: u8,
    pause: f64,
}

impl<'a> Plan<'a> {
    pub const fn new(url: &'a str, api: &'a Api, threads: u8, job: &'a str) -> Self {
        Self {
            url,
            api,
            threads,
            job,
        }
    }

    pub fn start(self, count: u8) -> Result<Vec<Worker>> {
        (0..count).map(|number| self.start_one(number)).collect()
    }

    /// Of every three workers, one's clock is an hour ahead and one's an hour behind.
    pub fn start_one(self, number: u8) -> Result<Worker> {
        let log = NamedTempFile::new()?;
        let mut command = Command::new(std::env::current_exe()?);
        if let (Ok(library), 1 | 2) = (std::env::var("FAKETIME_LIBRARY"), number % 3) {
            let shift = if number % 3 == 1 { "+1h" } else { "-1h" };
            command.env("LD_PRELOAD", library).env("FAKETIME", shift);
            // A monotonic clock has its own origin in each process as it is.
            command
                .env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
                .env("FAKETIME_DISABLE_SHM", "1");
        }
        command.args(["--worker", self.url, self.job]);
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
    let [url, job, port, number, threads] = args else {
        bail!("usage: --worker URL JOB PORT NUMBER THREADS");
    };
    tracing_subscriber::fmt()
        .with_ansi(false)
        .with_writer(std::io::stderr)
        .init();
    let (job, throttle) = Job::parse(job)?;
    let fleet = (!url.is_empty()).then(|| Fleet::open(url)).transpose()?;
    let throttle = match &fleet {
        Some(fleet) => fleet.throttle_with(NAME, throttle),
        None => Arc::new(throttle),
    };
    let (is_idle, number) = (Arc::new(AtomicBool::new(false)), number.parse()?);
    let (waited, waits) = mpsc::channel();
    for _ in 0..threads.parse()? {
        let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse()?))?;
        socket.set_nodelay(true)?;
        let (throttle, is_idle, waited) = (throttle.clone(), is_idle.clone(), waited.clone());
        std::thread::spawn(move || {
            while !is_idle.load(Relaxed) {
                _ = waited.send(job.call(&socket, number, &throttle));
            }
        });
    }
    for line in std::io::stdin().lines() {
        let mut answer = String::new();
        match line?.as_str() {
            "idle" => is_idle.store(true, Relaxed),
            "hold" => throttle.hold_until(StdClock.now() + Duration::from_secs(2)),
            "status" => answer = fleet.as_ref().context("it is alone")?.status().to_string(),
            "waits" => answer = waits.try_iter().map(|it| format!("{it} ")).collect(),
            "time" => answer = SystemTime::UNIX_EPOCH.elapsed()?.as_secs().to_string(),
            other => bail!("there is no command `{other}`"),
        }
        println!("{answer}");
    }
    Ok(())
}

impl Job {
    /// Its known limits are `rate` and `tokens` in each `period` of seconds, and `running`. Each call has
    /// a `cost`, takes `tenths` of a second, and is followed by a `pause` of about so many milliseconds.
    fn parse(text: &str) -> Result<(Self, Throttle)> {
        let get = |key: &str| {
            let pairs = text.split(' ').filter_map(|it| it.split_once('='));
            { pairs }
                .find(|it| it.0 == key)
                .map(|it| it.1.parse::<u64>())
                .transpose()
        };
        let (mut throttle, period) = (
            Throttle::new(),
            Duration::from_secs(get("period")?.unwrap_or(1)),
        );
        if let Some(rate) = get("rate")? {
            throttle = throttle.max_requests(rate, period);
        }
        if let Some(tokens) = get("tokens")? {
            throttle = throttle.max_cost(tokens, period);
        }
        if let Some(running) = get("running")? {
            throttle = throttle.max_running(running.try_into()?);
        }
        let job = Self {
            cost: get("cost")?.unwrap_or(1),
            tenths: get("tenths")?.unwrap_or(0).try_into()?,
            pause: get("pause")?.unwrap_or(0) as f64 / 1000.0,
        };
        Ok((job, throttle))
    }

    /// Returns the seconds that its first attempt waited.
    fn call(self, mut socket: &TcpStream, number: u8, throttle: &Throttle) -> f64 {
        let (began, mut waited) = (Instant::now(), None);
        let attempt = |_| {
            waited.get_or_insert(began.elapsed().as_secs_f64());
            let mut hint = [0];
            let sent = socket.write_all(&[number, self.tenths]);
            (sent.and_then(|()| socket.read_exact(&mut hint)))
                .map_err(|_| Verdict::retry(Reason::Network))?;
            let hint = Duration::from_secs(hint[0].into());
            (hint.is_zero().then_some(())).ok_or(Verdict::retry(Reason::RateLimited).after(hint))
        };
        let result = retry(Policy::DEFAULT, attempt)
            .throttle(throttle)
            .cost(self.cost)
            .call();
        sleep(result.map_or(0.1, |()| self.pause * (0.5 + fastrand::f64())));
        waited.unwrap_or_default()
    }
}
