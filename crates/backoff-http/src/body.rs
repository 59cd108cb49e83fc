//! Reading the start of a body, handing on all of it, and letting go of what is unread.

use std::error::Error;
use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll, Waker, ready};

use bytes::{Buf, BufMut, Bytes};
use http::{Extensions, HeaderMap};
use http_body::{Body, Frame, SizeHint};

#[cfg(feature = "hyper")]
use crate::stall::Stall;

pub(crate) type BoxError = Box<dyn Error + Send + Sync>;

/// Is shown a whole body's trailers, if it had any, or `Err` if it broke.
pub(crate) type OnEnd = Box<dyn FnOnce(Result<Option<&HeaderMap>, ()>) + Send>;

/// A body whose start was read to judge it. It gives those bytes, and then the rest.
pub struct ReadAhead<B: Body> {
    read: Vec<u8>,
    rest: Rest<B>,
    /// The lock only makes the body `Sync`.
    pub(crate) on_end: Option<Mutex<OnEnd>>,
    #[cfg(feature = "hyper")]
    pub(crate) stall: Option<Stall>,
}

enum Rest<B: Body> {
    Unread(B),
    /// Others than its reader can reach it.
    Parked(Arc<Mutex<Parked<B>>>),
    Trailers(HeaderMap),
    Broken(B::Error),
    Ended,
}

pub(crate) struct Parked<B: Body> {
    /// `None` once it is released.
    pub(crate) body: Option<ReadAhead<B>>,
    pub(crate) reader: Reader,
    /// The task that watches it, which is woken when the reader returns or this is gone.
    pub(crate) task: Option<Waker>,
}

/// What the reader of a parked body is doing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    Away,
    /// It has read since the watching task last looked.
    Active,
    /// It is waiting for more, and so holds the body's one waker.
    Waiting,
}

impl<B: Body> Drop for Parked<B> {
    fn drop(&mut self) {
        self.task.take().into_iter().for_each(Waker::wake);
    }
}

impl<B: Body + Unpin> ReadAhead<B> {
    /// A body of which nothing has been read.
    pub const fn new(body: B) -> Self {
        Self::of(Rest::Unread(body))
    }

    const fn of(rest: Rest<B>) -> Self {
        Self {
            read: Vec::new(),
            rest,
            on_end: None,
            #[cfg(feature = "hyper")]
            stall: None,
        }
    }

    /// The next data of the unread body. With `None`, `rest` says how that ended.
    fn poll_data(&mut self, cx: &mut Context<'_>) -> Poll<Option<B::Data>> {
        let Rest::Unread(body) = &mut self.rest else {
            return Poll::Ready(None);
        };
        let frame = ready!(Pin::new(&mut *body).poll_frame(cx));
        let (data, rest) = match frame.map(|frame| frame.map(Frame::into_data)) {
            // A reader that knows the length need never ask for the end.
            Some(Ok(Ok(data))) if body.is_end_stream() => (Some(data), Rest::Ended),
            Some(Ok(Ok(data))) => return Poll::Ready(Some(data)),
            Some(Ok(Err(frame))) => (
                None,
                frame.into_trailers().map_or(Rest::Ended, Rest::Trailers),
            ),
            Some(Err(error)) => (None, Rest::Broken(error)),
            None => (None, Rest::Ended),
        };
        self.rest = rest;
        if let Some(on_end) = self.on_end.take() {
            let on_end = on_end.into_inner().unwrap_or_else(PoisonError::into_inner);
            on_end(match &self.rest {
                Rest::Trailers(trailers) => Ok(Some(trailers)),
                Rest::Broken(_) => Err(()),
                _ => Ok(None),
            });
        }
        Poll::Ready(data)
    }

    /// Reads until the body ends or passes `limit`.
    pub(crate) fn poll_fill(&mut self, limit: usize, cx: &mut Context<'_>) -> Poll<()> {
        while self.read.len() <= limit {
            match ready!(self.poll_data(cx)) {
                Some(data) => self.read.put(data),
                None => break,
            }
        }
        Poll::Ready(())
    }

    /// What was read to judge it, until that is taken as a frame.
    #[must_use]
    pub fn bytes(&self) -> &[u8] {
        &self.read
    }

    pub(crate) const fn is_whole(&self) -> bool {
        matches!(self.rest, Rest::Ended | Rest::Trailers(_))
    }

    /// Whether more of it has yet to come from the server.
    pub(crate) fn is_arriving(&self) -> bool {
        matches!(&self.rest, Rest::Unread(body) if !body.is_end_stream())
    }

    /// Tells whoever follows the body that it has failed.
    #[cfg(feature = "hyper")]
    fn give_up(&mut self) {
        let on_end = match &self.rest {
            Rest::Parked(parked) => lock(parked).body.as_mut().and_then(|it| it.on_end.take()),
            _ => None,
        };
        if let Some(on_end) = on_end {
            on_end.into_inner().unwrap_or_else(PoisonError::into_inner)(Err(()));
        }
    }

    /// Itself, or the error that stopped the reading.
    pub(crate) fn unbroken(self) -> Result<Self, B::Error> {
        match self.rest {
            Rest::Broken(error) => Err(error),
            _ => Ok(self),
        }
    }
}

impl<B: Body<Error: Send> + Unpin + Send + 'static> ReadAhead<B> {
    pub(crate) fn park(&mut self, on_end: Option<OnEnd>) -> Weak<Mutex<Parked<B>>> {
        let mut body = Self::of(std::mem::replace(&mut self.rest, Rest::Ended));
        body.on_end = on_end.map(Mutex::new);
        let (body, reader, task) = (Some(body), Reader::Away, None);
        let parked = Arc::new(Mutex::new(Parked { body, reader, task }));
        let weak = Arc::downgrade(&parked);
        self.rest = Rest::Parked(parked);
        weak
    }

    /// Leaves in `extensions` what [`release`] needs.
    pub(crate) fn make_releasable(&mut self, extensions: &mut Extensions) {
        if self.is_arriving() {
            extensions.insert(Handle(self.park(None)));
        }
    }
}

impl<B: Body<Error: Into<BoxError>> + Unpin> ReadAhead<B> {
    fn poll_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if !self.read.is_empty() {
            let read = std::mem::take(&mut self.read);
            return Poll::Ready(Some(Ok(Frame::data(read.into()))));
        }
        if let Rest::Parked(parked) = &self.rest {
            let mut parked = lock(parked);
            let frame = Pin::new(parked.body.as_mut().ok_or(RELEASED)?).poll_frame(cx);
            let reader = if frame.is_ready() {
                Reader::Active
            } else {
                Reader::Waiting
            };
            if std::mem::replace(&mut parked.reader, reader) == Reader::Away {
                parked.task.iter().for_each(Waker::wake_by_ref);
            }
            return frame;
        }
        if let Some(mut data) = ready!(self.poll_data(cx)) {
            return Poll::Ready(Some(Ok(Frame::data(data.copy_to_bytes(data.remaining())))));
        }
        Poll::Ready(match std::mem::replace(&mut self.rest, Rest::Ended) {
            Rest::Trailers(trailers) => Some(Ok(Frame::trailers(trailers))),
            Rest::Broken(error) => Some(Err(error.into())),
            _ => None,
        })
    }
}

impl<B: Body<Error: Into<BoxError>> + Unpin> Body for ReadAhead<B> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let polled = self.poll_next(cx);
        #[cfg(feature = "hyper")]
        if let Some(stall) = &mut self.stall {
            let watched = ready!(stall.watch(polled, cx));
            return Poll::Ready(watched.unwrap_or_else(|error| {
                self.give_up();
                Some(Err(error.into()))
            }));
        }
        polled
    }

    fn is_end_stream(&self) -> bool {
        let has_ended = match &self.rest {
            Rest::Unread(body) => body.is_end_stream(),
            Rest::Parked(parked) => (lock(parked).body.as_ref()).is_some_and(Self::is_end_stream),
            rest => matches!(rest, Rest::Ended),
        };
        has_ended && self.read.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        let unread = match &self.rest {
            Rest::Unread(body) => body.size_hint().exact(),
            Rest::Parked(parked) => {
                (lock(parked).body.as_ref()).and_then(|it| it.size_hint().exact())
            }
            Rest::Broken(_) => None,
            Rest::Trailers(_) | Rest::Ended => Some(0),
        };
        let total = unread.and_then(|unread| unread.checked_add(self.read.len() as u64));
        total.map(SizeHint::with_exact).unwrap_or_default()
    }
}

/// An error is never pinned.
impl<B: Body + Unpin> Unpin for ReadAhead<B> {}

impl<B: Body> fmt::Debug for ReadAhead<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadAhead").finish_non_exhaustive()
    }
}

const RELEASED: &str = "the rest of this body was dropped, because its request was to be retried";

#[derive(Clone)]
struct Handle(Weak<dyn Release>);

trait Release: Send + Sync {
    fn release(&self);
}

impl<B: Body<Error: Send> + Send> Release for Mutex<Parked<B>> {
    fn release(&self) {
        lock(self).body.take();
    }
}

pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Drops what is unread of the failed HTTP/2 reply that has these extensions. Call it once a retry
/// is decided.
///
/// An unread reply holds a stream and part of its connection's window, which the retry and other
/// callers need. Until the decision it must stay whole, since it may be the last. Afterwards its
/// body gives what was read ahead, and then an error. An HTTP/1 reply shares nothing, and is left.
pub fn release(extensions: &Extensions) {
    let handle = extensions.get::<Handle>();
    if let Some(body) = handle.and_then(|handle| handle.0.upgrade()) {
        body.release();
    }
}
