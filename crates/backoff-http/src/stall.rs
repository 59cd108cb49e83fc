//! A limit on how long the reader of a body waits for more of it.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::time::{Sleep, sleep};

pub(crate) struct Stall {
    limit: Duration,
    /// Set while the reader waits, so that a slow reader is no stall.
    timer: Option<Pin<Box<Sleep>>>,
}

impl Stall {
    pub(crate) const fn new(limit: Duration) -> Self {
        Self { limit, timer: None }
    }

    /// What the body gave, or an error once it has given nothing for the limit.
    pub(crate) fn watch<T>(
        &mut self,
        polled: Poll<T>,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<T>> {
        // A response can be handed to a reader that is not on tokio.
        if polled.is_ready() || tokio::runtime::Handle::try_current().is_err() {
            self.timer = None;
            return polled.map(Ok);
        }
        let timer = self
            .timer
            .get_or_insert_with(|| Box::pin(sleep(self.limit)));
        ready!(timer.as_mut().poll(cx));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}
