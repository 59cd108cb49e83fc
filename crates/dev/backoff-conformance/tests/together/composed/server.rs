//! A server that acts as its health says, records each request, and answers in any form's types.

use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use backoff_tokio::{Classified, Reason, Repeat, Verdict};
use backoff_tower::BoxError;
use bytes::Bytes;
use fastrand::Rng;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use http::{Response, StatusCode};
use http_body::Frame;
use http_body_util::{Full, StreamBody};
use tokio::time::sleep;
use tonic::Code;
use tonic::body::Body;

use super::draw::pick;
use super::setup::{Act, Call, Guard, Health};
use crate::layers::{Answer, grpc_status, head_only};
use crate::{ms, secs};

pub const KEY: &str = "sk-planted-Zq7Xw3Vb9Nm2Lk5Jh8Gf4Ds6";

/// The time to an answer's head, and again to the end of its body.
pub const LATENCY: Duration = ms(50);
pub const HANG: Duration = secs(5);

pub type Error = Classified<io::Error>;
pub type Now = Arc<dyn Fn() -> Duration + Send + Sync>;

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub call: usize,
    pub act: Act,
    pub began: Duration,
    pub ended: Option<Duration>,
}

#[derive(Clone)]
pub struct Server {
    health: Health,
    now: Now,
    state: Arc<Mutex<(Rng, Vec<Record>)>>,
}

/// A request that is running, until this is dropped.
pub struct Visit {
    pub act: Act,
    server: Server,
    index: usize,
}

impl Server {
    pub fn new(health: Health, seed: u64, now: Now) -> Self {
        let state = Arc::new(Mutex::new((Rng::with_seed(seed), Vec::new())));
        Self { health, now, state }
    }

    pub fn visit(&self, call: usize) -> Visit {
        let (rng, records) = &mut *self.state.lock().unwrap();
        let act = match self.health {
            Health::Always(act) => act,
            Health::Sometimes(act) => pick(rng, &[act, Act::Answers]),
            Health::Erratic if rng.u8(..4) == 0 => Act::Answers,
            Health::Erratic => pick(rng, &Act::FAILURES),
        };
        let (index, began, ended) = (records.len(), (self.now)(), None);
        records.push(Record {
            call,
            act,
            began,
            ended,
        });
        let server = self.clone();
        Visit { act, server, index }
    }

    pub fn records(&self) -> Vec<Record> {
        self.state.lock().unwrap().1.clone()
    }

    /// One attempt, for the forms whose errors are the caller's own.
    pub fn attempt(&self, call: &Call) -> impl Future<Output = Result<(), Error>> + use<> {
        self.visit(call.id).whole(call.guard)
    }

    pub fn open(
        &self,
        call: &Call,
    ) -> impl Future<Output = Result<BoxStream<'static, Result<(), Error>>, Error>> + use<> {
        self.visit(call.id).opened(call.guard)
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.server.state.lock().unwrap().1[self.index].ended = Some((self.server.now)());
    }
}

impl Visit {
    pub const fn time(&self) -> Duration {
        match self.act {
            Act::Hangs => HANG,
            Act::Refuses => ms(1),
            _ => LATENCY,
        }
    }

    /// As a caller would classify it.
    pub fn result(&self, guard: Guard) -> Result<(), Error> {
        let verdict = match self.act {
            Act::Answers => return Ok(()),
            Act::Refuses | Act::Resets => Verdict::retry(Reason::Network),
            Act::Limits => Verdict::retry(Reason::RateLimited).after(ms(200)),
            Act::Denies => Verdict::PERMANENT,
            Act::Fails => Verdict::retry(Reason::ServerError),
            Act::Hangs => Verdict::retry(Reason::Timeout),
            Act::Cuts => Verdict::retry(Reason::StreamIncomplete),
        };
        let verdict = match guard == Guard::Request && self.act.is_processed() {
            true => verdict.with_repeat(Repeat::Never),
            false => verdict,
        };
        let cause = io::Error::other(format!("{:?}", self.act));
        Err(Classified::new(cause, verdict))
    }

    pub async fn whole(self, guard: Guard) -> Result<(), Error> {
        sleep(self.time()).await;
        self.result(guard)
    }

    async fn opened(self, guard: Guard) -> Result<BoxStream<'static, Result<(), Error>>, Error> {
        sleep(self.time()).await;
        if self.act != Act::Cuts {
            self.result(guard)?;
        }
        let last = stream::once(self.whole(guard));
        Ok(stream::iter([Ok(())]).chain(last).boxed())
    }

    /// As a client under tower's `http` or `grpc` layer would give it.
    pub async fn response(self, is_grpc: bool) -> Result<Answer, BoxError> {
        sleep(self.time()).await;
        let (status, code) = match self.act {
            Act::Answers | Act::Cuts => return Ok(self.streamed()),
            Act::Refuses => {
                let refused = io::Error::from(ErrorKind::ConnectionRefused);
                return Err(tonic::ConnectError(refused.into()).into());
            }
            Act::Resets | Act::Hangs => return Err(reset().into()),
            Act::Limits => (StatusCode::TOO_MANY_REQUESTS, Some(Code::ResourceExhausted)),
            Act::Denies => (StatusCode::UNAUTHORIZED, Some(Code::Unauthenticated)),
            Act::Fails => (StatusCode::GATEWAY_TIMEOUT, None),
        };
        if let Some(mut headers) = code.filter(|_| is_grpc).map(grpc_status) {
            headers.insert("grpc-message", KEY.parse().unwrap());
            return Ok(head_only(headers));
        }
        let page = Body::new(Full::new(Bytes::from(KEY)));
        Ok(Response::builder().status(status).body(page).unwrap())
    }

    fn streamed(self) -> Answer {
        let trailers = stream::once(self.whole(Guard::Nothing))
            .map_ok(|()| Frame::trailers(grpc_status(Code::Ok)))
            .map_err(|_| reset());
        let first = stream::iter([Ok(Frame::data(Bytes::from("part")))]);
        Response::new(Body::new(StreamBody::new(first.chain(trailers))))
    }
}

fn reset() -> io::Error {
    ErrorKind::ConnectionReset.into()
}
