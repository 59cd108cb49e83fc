//! The rate-limited service that workers call. A request is two bytes: the worker's number, and how
//! many tenths of a second it takes. Its answer is one: zero, or a hint in seconds.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::Result;

use crate::sleep;

/// The seconds that an answer takes at least.
const LATENCY: f64 = 0.03;

/// A token bucket that holds one second's worth. Its threads end with the program.
pub struct Api {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

struct State {
    began: Instant,
    rate: f64,
    tokens: (f64, f64),
    closed_until: f64,
    running: usize,
    log: Vec<Request>,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// In seconds, as [`Api::now`] counts them.
    pub at: f64,
    pub worker: u8,
    pub accepted: bool,
    /// How many were being served, itself included.
    pub running: usize,
}

impl Api {
    pub fn start(rate: f64) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = listener.local_addr()?.port();
        let state = Arc::new(Mutex::new(State {
            began: Instant::now(),
            rate,
            tokens: (rate, 0.0),
            closed_until: 0.0,
            running: 0,
            log: Vec::new(),
        }));
        let shared = Arc::clone(&state);
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let state = Arc::clone(&shared);
                std::thread::spawn(move || serve(socket, &state));
            }
        });
        Ok(Self { port, state })
    }

    pub fn now(&self) -> f64 {
        lock(&self.state).began.elapsed().as_secs_f64()
    }

    /// Lets this many seconds pass, and returns them.
    pub fn watch(&self, seconds: f64) -> Range<f64> {
        let from = self.now();
        sleep(seconds);
        from..self.now()
    }

    /// Rejects everything until then, with the time that is left as the hint.
    pub fn close_until(&self, time: f64) {
        lock(&self.state).closed_until = time;
    }

    pub fn requests(&self, span: &Range<f64>) -> Vec<Request> {
        let log = &lock(&self.state).log;
        log.iter()
            .filter(|it| span.contains(&it.at))
            .copied()
            .collect()
    }

    pub fn rejections(&self, span: &Range<f64>) -> usize {
        self.requests(span).iter().filter(|it| !it.accepted).count()
    }

    /// The accepted requests in a second.
    pub fn rate(&self, span: &Range<f64>) -> f64 {
        (self.requests(span).len() - self.rejections(span)) as f64 / (span.end - span.start)
    }

    /// The most requests that came within so many seconds of each other.
    pub fn peak(&self, span: &Range<f64>, seconds: f64) -> usize {
        let requests = self.requests(span);
        let from =
            |at: usize| requests[at..].partition_point(|it| it.at < requests[at].at + seconds);
        (0..requests.len()).map(from).max().unwrap_or(0)
    }

    /// When the first request of that worker came, from `since` on.
    pub fn first_of(&self, worker: u8, since: f64) -> Option<f64> {
        let requests = self.requests(&(since..f64::MAX));
        requests
            .iter()
            .find(|it| it.worker == worker)
            .map(|it| it.at)
    }

    /// The least and the most that any of `workers` had accepted, as parts of an equal share.
    pub fn shares(&self, span: &Range<f64>, workers: Range<u8>) -> (f64, f64) {
        let requests = self.requests(span);
        let of = |worker: u8| {
            requests
                .iter()
                .filter(|it| it.accepted && it.worker == worker)
                .count()
        };
        let counts: Vec<f64> = workers.map(|worker| of(worker) as f64).collect();
        let equal = counts.iter().sum::<f64>() / counts.len() as f64;
        let least = counts.iter().copied().fold(f64::MAX, f64::min);
        (
            least / equal,
            counts.into_iter().fold(0.0, f64::max) / equal,
        )
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn serve(mut socket: TcpStream, state: &Mutex<State>) -> std::io::Result<()> {
    socket.set_nodelay(true)?;
    let mut request = [0; 2];
    loop {
        socket.read_exact(&mut request)?;
        let hint = lock(state).admit(request[0]);
        sleep(LATENCY.max(f64::from(request[1]) / 10.0));
        lock(state).running -= 1;
        socket.write_all(&[hint])?;
    }
}

impl State {
    fn admit(&mut self, worker: u8) -> u8 {
        let (at, (tokens, then)) = (self.began.elapsed().as_secs_f64(), self.tokens);
        let tokens = self.rate.min(tokens + (at - then) * self.rate);
        let accepted = tokens >= 1.0 && at >= self.closed_until;
        self.tokens = (tokens - f64::from(accepted), at);
        self.running += 1;
        let running = self.running;
        self.log.push(Request {
            at,
            worker,
            accepted,
            running,
        });
        if accepted {
            0
        } else {
            (self.closed_until - at).ceil().max(1.0) as u8
        }
    }
}
