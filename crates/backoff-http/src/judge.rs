//! The judging of one attempt, for any client: what is read, what it means, who may overrule it,
//! and whether the request may then be sent again.

use std::error::Error;
use std::fmt;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, SystemTime};

use backoff_core::{Reason, Repeat, Verdict};
use http::response::Parts;
use http::{Extensions, HeaderMap, Method, Response, StatusCode, Version};
use http_body::Body;

use crate::body::ReadAhead;
use crate::reply::{Dialect, Reply, ReplyKind};
use crate::resend::{has_key, is_idempotent, was_turned_away};
use crate::secrets::Secrets;
use crate::status::{classify, classify_keyed};

/// How long an error's body is waited for before what has arrived decides.
const PATIENCE: Duration = Duration::from_secs(2);

const ERROR_BYTES: usize = 64 * 1024;

/// What is unread of an HTTP/2 reply is lost to a retry, so more is read: any usual error page.
const MULTIPLEXED_ERROR_BYTES: usize = 1024 * 1024;

type ReplyHook<'a> = dyn Fn(&Reply<'_>, ReplyKind) -> ReplyKind + Send + Sync + 'a;
type CostHook<'a> = dyn Fn(&Reply<'_>) -> Option<u64> + Send + Sync + 'a;
type TransportHook<'a> = dyn Fn(&(dyn Error + 'static), Verdict) -> Verdict + Send + Sync + 'a;

/// How a client's attempts are judged. It is what `backoff-reqwest` and `backoff-tower` run on.
///
/// Begin an [`Exchange`] for each attempt, and give it the response or the error.
#[derive(Clone, Default)]
#[must_use]
pub struct Judge<'a> {
    dialect: Option<&'a dyn Dialect>,
    safe_to_repeat: bool,
    buffer: Option<usize>,
    reply_hooks: Vec<Arc<ReplyHook<'a>>>,
    transport_hooks: Vec<Arc<TransportHook<'a>>>,
    cost: Option<Arc<CostHook<'a>>>,
}

impl<'a> Judge<'a> {
    /// Judges by status and headers, as [`classify`] does.
    pub fn new() -> Self {
        Self::default()
    }

    /// Judges by an API's own rules.
    pub fn with_dialect(dialect: &'a dyn Dialect) -> Self {
        Self {
            dialect: Some(dialect),
            ..Self::default()
        }
    }

    /// Says that sending a request twice does no harm, whatever its method.
    pub const fn safe_to_repeat(mut self) -> Self {
        self.safe_to_repeat = true;
        self
    }

    /// Reads a success's body, up to the chunk that passes `max_bytes`, before it is judged.
    pub const fn buffer_body(mut self, max_bytes: usize) -> Self {
        self.buffer = Some(max_bytes);
        self
    }

    /// Overrules what a reply amounts to. `hook` gets the kind so far, and returns the one to use.
    pub fn classify_reply(
        mut self,
        hook: impl Fn(&Reply<'_>, ReplyKind) -> ReplyKind + Send + Sync + 'a,
    ) -> Self {
        self.reply_hooks.push(Arc::new(hook));
        self
    }

    /// Overrules the verdict on a transport error. `hook` gets the verdict so far.
    pub fn classify_transport(
        mut self,
        hook: impl Fn(&(dyn Error + 'static), Verdict) -> Verdict + Send + Sync + 'a,
    ) -> Self {
        self.transport_hooks.push(Arc::new(hook));
        self
    }

    /// Reads from a success what it really cost.
    pub fn actual_cost(
        mut self,
        cost: impl Fn(&Reply<'_>) -> Option<u64> + Send + Sync + 'a,
    ) -> Self {
        self.cost = Some(Arc::new(cost));
        self
    }

    /// Begins one attempt at a request with this method and these headers.
    pub fn exchange(&self, method: &Method, request_headers: &HeaderMap) -> Exchange<'_> {
        self.exchange_at(method, "/", request_headers)
    }

    /// As [`exchange`](Self::exchange), with the URL's path, by which a [`Dialect`] tells what is
    /// safe to repeat.
    pub fn exchange_at(&self, method: &Method, path: &str, headers: &HeaderMap) -> Exchange<'_> {
        let is_safe = self.safe_to_repeat
            || is_idempotent(method, headers)
            || self.dialect.is_some_and(|it| it.is_safe_to_repeat(path));
        Exchange {
            judge: self,
            method: method.clone(),
            path: path.to_owned(),
            is_safe,
            has_key: has_key(headers),
            was_redirected: false,
            secrets: Secrets::in_headers(headers),
        }
    }

    /// As [`Dialect::bytes_to_buffer`], with the caller's choices.
    fn bytes_to_buffer(&self, head: &Parts) -> Option<usize> {
        let usual = match self.dialect {
            Some(dialect) => dialect.bytes_to_buffer(head)?,
            None if is_error(head) => return None,
            None => 0,
        };
        let chosen = self.buffer.filter(|_| head.status.is_success());
        Some(chosen.unwrap_or(usual))
    }

    /// A reply that is retried is read even if its status decides, which frees its connection.
    fn reads_error(&self, head: &Parts) -> bool {
        let is_wanted = self.dialect.is_some() || !self.reply_hooks.is_empty();
        is_wanted || matches!(by_status(head), ReplyKind::Failure(it) if it.reason().is_some())
    }

    fn kind(&self, reply: &Reply<'_>, is_in_use: bool, notes: &mut Extensions) -> ReplyKind {
        let mut ours = match self.dialect {
            Some(dialect) => dialect.classify(reply, notes),
            None => by_status(reply.head),
        };
        if is_in_use {
            let now = SystemTime::now();
            ours = ReplyKind::Failure(classify_keyed(reply.status(), reply.headers(), now));
        }
        let hooks = self.reply_hooks.iter();
        hooks.fold(ours, |kind, hook| hook(reply, kind))
    }
}

impl fmt::Debug for Judge<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Judge")
            .field("dialect", &self.dialect)
            .finish_non_exhaustive()
    }
}

fn is_error(head: &Parts) -> bool {
    head.status.is_client_error() || head.status.is_server_error()
}

fn by_status(head: &Parts) -> ReplyKind {
    if !is_error(head) {
        return ReplyKind::Success;
    }
    ReplyKind::Failure(classify(head.status, &head.headers, SystemTime::now()))
}

/// One attempt, as its [`Judge`] sees it.
///
/// Each verdict is final: it has been overruled, and forbids a repeat if the request must not be
/// sent again.
#[derive(Debug)]
#[must_use]
pub struct Exchange<'j> {
    judge: &'j Judge<'j>,
    method: Method,
    path: String,
    is_safe: bool,
    has_key: bool,
    was_redirected: bool,
    secrets: Secrets,
}

impl Exchange<'_> {
    /// Gives it the query of the request's URL, whose credentials are then hidden as the headers' are.
    pub fn with_query(mut self, query: Option<&str>) -> Self {
        self.secrets = self.secrets.and_query(query);
        self
    }

    /// Says that the response came from another URL. Its refusal then says nothing of the first,
    /// which may have redirected after its work.
    pub const fn redirected(&mut self) {
        self.was_redirected = true;
    }

    /// Reads as much of a response as it takes to judge it. The error is that of a success whose
    /// body broke while it was buffered: pass it to [`failed`](Self::failed).
    ///
    /// Up to 64 KiB of an error's body are read, or 1 MiB on HTTP/2. `sleep` times that: 2 seconds,
    /// or half the attempt's `time_left`, so that a stalled body does not turn an answer into a
    /// timeout. [`release`](crate::release) a failure once it is to be retried.
    pub async fn reply<B: Body<Error: Send> + Unpin + Send + 'static, Sleep: Future>(
        &self,
        response: Response<B>,
        time_left: Option<Duration>,
        sleep: impl FnOnce(Duration) -> Sleep,
    ) -> Result<(Response<ReadAhead<B>>, ReplyKind), B::Error> {
        let (mut head, body) = response.into_parts();
        let mut body = ReadAhead::new(body);
        let is_multiplexed = head.version >= Version::HTTP_2;
        let to_buffer = self.judge.bytes_to_buffer(&head);
        let is_in_use = self.has_key && head.status == StatusCode::CONFLICT;
        match to_buffer {
            Some(0) => {}
            Some(limit) => poll_fn(|cx| body.poll_fill(limit, cx)).await,
            None if is_in_use || self.judge.reads_error(&head) => {
                let patience = time_left.map_or(PATIENCE, |left| PATIENCE.min(left / 2));
                read_error(&mut body, is_multiplexed, sleep(patience)).await;
            }
            None => {}
        }

        let mut notes = Extensions::new();
        let mut kind = (self.judge).kind(&self.view(&head, &body), is_in_use, &mut notes);
        head.extensions.extend(notes);
        match &mut kind {
            ReplyKind::Success if to_buffer.is_some() => body = body.unbroken()?,
            ReplyKind::Success => {}
            ReplyKind::Failure(verdict) => {
                let unprocessed = was_turned_away(head.status, *verdict) && !self.was_redirected;
                *verdict = self.if_safe(*verdict, unprocessed);
                if is_multiplexed {
                    body.make_releasable(&mut head.extensions);
                }
            }
        }
        Ok((Response::from_parts(head, body), kind))
    }

    /// The verdict on a transport error, given the usual one and whether the error proves that the
    /// request was `unprocessed`.
    pub fn failed(
        &self,
        error: &(dyn Error + 'static),
        usual: Verdict,
        unprocessed: bool,
    ) -> Verdict {
        let hooks = self.judge.transport_hooks.iter();
        let verdict = hooks.fold(usual, |verdict, hook| hook(error, verdict));
        self.if_safe(verdict, unprocessed)
    }

    /// Whether the request may be sent again even if a server has worked on it.
    #[must_use]
    pub const fn is_safe_to_repeat(&self) -> bool {
        self.is_safe
    }

    /// The verdict if the attempt is dropped for taking too long.
    pub fn timed_out(&self) -> Verdict {
        self.if_safe(Verdict::retry(Reason::Timeout), false)
    }

    #[cfg(feature = "hyper")]
    pub(crate) fn stall_limit(&self) -> Option<Duration> {
        self.judge.dialect?.stall_limit()
    }

    #[cfg(feature = "hyper")]
    pub(crate) fn actual_cost<B: Body + Unpin>(
        &self,
        head: &Parts,
        body: &ReadAhead<B>,
    ) -> Option<u64> {
        self.judge.cost.as_ref()?(&self.view(head, body))
    }

    fn view<'a, B: Body + Unpin>(&'a self, head: &'a Parts, body: &'a ReadAhead<B>) -> Reply<'a> {
        Reply {
            method: &self.method,
            path: &self.path,
            head,
            body: body.bytes(),
            is_whole: body.is_whole(),
            secrets: &self.secrets,
        }
    }

    const fn if_safe(&self, verdict: Verdict, unprocessed: bool) -> Verdict {
        if self.is_safe || unprocessed {
            verdict
        } else {
            verdict.with_repeat(Repeat::Never)
        }
    }
}

async fn read_error<B: Body + Unpin>(
    body: &mut ReadAhead<B>,
    is_multiplexed: bool,
    patience: impl Future,
) {
    let limit = match is_multiplexed {
        true => MULTIPLEXED_ERROR_BYTES,
        false => ERROR_BYTES,
    };
    let mut patience = pin!(patience);
    poll_fn(|cx| match body.poll_fill(limit, cx) {
        Poll::Ready(()) => Poll::Ready(()),
        Poll::Pending => patience.as_mut().poll(cx).map(drop),
    })
    .await;
}
