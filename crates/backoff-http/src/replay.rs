//! A request's body, recorded as it is sent, so that a retry can send it again.
//!
//! Nothing is read ahead, since a two-way stream may send no more until it is answered. A retry
//! sends what was recorded, and then reads on from the source.

use std::collections::VecDeque;
use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker, ready};

use backoff_core::gate::{Admission, Ask, Report};
use backoff_core::{Gate, Stop};
use bytes::{Buf, Bytes};
use http_body::{Body, Frame, SizeHint};

use crate::body::{BoxError, lock};
use crate::recording::Recording;

/// As much as a gRPC server takes in one message by default.
pub const MAX_REPLAYED_BYTES: usize = 4 * 1024 * 1024;

const TOO_LARGE: &str = "the request's body is too large to send again";
const BROKEN: &str = "the request's body failed";
const UNSENT: &str = "the request's body is still being sent";
const SUPERSEDED: &str = "the request's body was taken over by a retry";

/// One call's body. It is the call's last gate, and refuses a retry that could not send all of it.
/// The verdict stays as it is, so a throttle still hears of a 429 that is not retried.
pub struct Replay<B> {
    shared: Arc<Mutex<Shared<B>>>,
    /// Every attempt is framed as the first was. An exact length would lose HTTP/1 its trailers.
    size: (u64, Option<u64>),
    is_too_large: bool,
}

struct Shared<B> {
    source: Source<B>,
    /// `None` once no retry can follow.
    recording: Option<Recording>,
    /// Which attempt may read. A client can go on sending an attempt that has been answered.
    turn: u64,
    reader: Option<Waker>,
}

enum Source<B> {
    Open(Pin<Box<B>>),
    Ended,
    Broken,
}

impl<B: Body> Source<B> {
    fn new(body: Pin<Box<B>>) -> Self {
        match body.is_end_stream() {
            true => Self::Ended,
            false => Self::Open(body),
        }
    }
}

impl<B: Body> Replay<B> {
    /// Records up to `max_bytes` of `body`.
    pub fn new(body: B, max_bytes: usize) -> Self {
        let size = (body.size_hint().lower(), body.size_hint().upper());
        let is_too_large = size.0 > max_bytes as u64;
        let shared = Shared {
            source: Source::new(Box::pin(body)),
            // One that is too large can still be tried until it is read, as after a failed connect.
            recording: Some(Recording::new(if is_too_large { 0 } else { max_bytes })),
            turn: 0,
            reader: None,
        };
        Self {
            shared: Arc::new(Mutex::new(shared)),
            size,
            is_too_large,
        }
    }

    /// The whole body, for the next attempt.
    #[must_use]
    pub fn body(&self) -> ReplayBody<B> {
        let mut shared = lock(&self.shared);
        let recorded = shared.recording.as_mut().map(Recording::frames);
        let recorded = recorded.unwrap_or_default();
        ReplayBody {
            has_ended: recorded.is_empty() && matches!(shared.source, Source::Ended),
            recorded,
            turn: shared.turn,
            size: self.size,
            sent: 0,
            shared: self.shared.clone(),
        }
    }

    /// The request reached a server. A body that is known to be too large has had its one try.
    pub fn was_answered(&self) {
        if self.is_too_large {
            lock(&self.shared).recording = None;
        }
    }
}

impl<B> Gate for Replay<B> {
    type Pass = ();

    /// The check and the change of turn are one step, or the failed attempt could read past the
    /// limit between them.
    fn reserve(&self, (): &mut (), ask: &Ask<'_>) -> Result<(), Stop> {
        let mut shared = lock(&self.shared);
        match (&shared.source, &shared.recording) {
            (Source::Broken, _) => return Err(Stop::Refused(BROKEN)),
            (_, None) => return Err(Stop::Refused(TOO_LARGE)),
            // A hedge must leave the first attempt its body.
            (Source::Open(_), _) if ask.is_hedge() => return Err(Stop::Refused(UNSENT)),
            _ if ask.is_hedge() => return Ok(()),
            _ => shared.turn += 1,
        }
        let reader = shared.reader.take();
        drop(shared);
        reader.into_iter().for_each(Waker::wake);
        Ok(())
    }

    fn admit(&self, (): &mut (), _: &Ask<'_>) -> Admission {
        Admission::Go
    }

    fn end(&self, (): &mut (), _: &Report<'_>) {}
}

impl<B> fmt::Debug for Replay<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").finish_non_exhaustive()
    }
}

/// The last attempt's body can go on for hours, and keeps nothing.
impl<B> Drop for Replay<B> {
    fn drop(&mut self) {
        lock(&self.shared).recording = None;
    }
}

impl<B: Body<Error: Into<BoxError>>> Shared<B> {
    fn poll_source(
        &mut self,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Option<Frame<Bytes>>, BoxError>> {
        // It stays `Broken` if the body fails or panics.
        let mut body = match std::mem::replace(&mut self.source, Source::Broken) {
            Source::Open(body) => body,
            Source::Broken => return Poll::Ready(Err(BROKEN.into())),
            Source::Ended => {
                self.source = Source::Ended;
                return Poll::Ready(Ok(None));
            }
        };
        let Poll::Ready(frame) = body.as_mut().poll_frame(cx) else {
            (self.source, self.reader) = (Source::Open(body), Some(cx.waker().clone()));
            return Poll::Pending;
        };
        let Some(frame) = frame.transpose().map_err(Into::into)? else {
            self.source = Source::Ended;
            return Poll::Ready(Ok(None));
        };
        let frame = frame.map_data(|mut data| data.copy_to_bytes(data.remaining()));
        self.source = Source::new(body);
        self.recording = self.recording.take().and_then(|it| it.with(&frame));
        Poll::Ready(Ok(Some(frame)))
    }
}

/// The body that an attempt sends in place of a `B`: the same bytes and trailers.
///
/// If a retry takes over while it is being sent, it fails. It never ends early.
pub struct ReplayBody<B> {
    shared: Arc<Mutex<Shared<B>>>,
    turn: u64,
    recorded: VecDeque<Frame<Bytes>>,
    size: (u64, Option<u64>),
    sent: u64,
    has_ended: bool,
}

impl<B: Body<Error: Into<BoxError>>> Body for ReplayBody<B> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let this = self.get_mut();
        if this.has_ended {
            return Poll::Ready(None);
        }
        let mut shared = lock(&this.shared);
        if shared.turn != this.turn {
            return Poll::Ready(Some(Err(SUPERSEDED.into())));
        }
        let frame = match this.recorded.pop_front() {
            None => ready!(shared.poll_source(cx))?,
            recorded => recorded,
        };
        this.has_ended = this.recorded.is_empty() && matches!(shared.source, Source::Ended);
        let data = frame.as_ref().and_then(Frame::data_ref);
        this.sent += data.map_or(0, Bytes::len) as u64;
        Poll::Ready(frame.map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.has_ended
    }

    fn size_hint(&self) -> SizeHint {
        let (mut left, (lower, upper)) = (SizeHint::new(), self.size);
        left.set_lower(lower.saturating_sub(self.sent));
        if let Some(upper) = upper {
            left.set_upper(upper.saturating_sub(self.sent));
        }
        left
    }
}

impl<B> fmt::Debug for ReplayBody<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplayBody").finish_non_exhaustive()
    }
}
