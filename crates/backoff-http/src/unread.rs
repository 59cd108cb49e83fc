//! A response that nobody is reading must not keep its permit from other calls for ever.

use std::future::poll_fn;
use std::sync::{Mutex, Weak};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http_body::Body;
use tokio::time::timeout;

use crate::body::{Parked, Reader, lock};

/// This much of a body is read while its reader is away, so that a short one can end.
const READ_AHEAD_BYTES: usize = 1024 * 1024;

/// A reader that leaves all of that for this long is what keeps the server waiting.
const GRACE: Duration = Duration::from_secs(5);

/// Reads ahead whenever the reader is away, and gives up the body's `on_end` if it stays away. It
/// ends with the body.
pub(crate) async fn watch<B: Body + Unpin>(parked: Weak<Mutex<Parked<B>>>) {
    let mut was_full = false;
    while let Some(is_full) =
        poll_fn(|cx| look(&parked, cx, |it, cx| read_ahead(it, was_full, cx))).await
    {
        was_full = is_full;
        let over = poll_fn(|cx| look(&parked, cx, |_, _| Poll::<()>::Pending));
        _ = timeout(GRACE, over).await;
    }
}

/// `None` once there is no end to wait for.
fn look<B: Body, T>(
    parked: &Weak<Mutex<Parked<B>>>,
    cx: &mut Context<'_>,
    act: impl FnOnce(&mut Parked<B>, &mut Context<'_>) -> Poll<T>,
) -> Poll<Option<T>> {
    let Some(parked) = parked.upgrade() else {
        return Poll::Ready(None);
    };
    let mut parked = lock(&parked);
    if parked
        .body
        .as_ref()
        .is_none_or(|body| body.on_end.is_none())
    {
        return Poll::Ready(None);
    }
    parked.task = Some(cx.waker().clone());
    act(&mut parked, cx).map(Some)
}

/// Whether the reader is away, with all read that will be.
fn read_ahead<B: Body + Unpin>(
    parked: &mut Parked<B>,
    was_full: bool,
    cx: &mut Context<'_>,
) -> Poll<bool> {
    match (parked.reader, &mut parked.body) {
        (Reader::Away, Some(body)) if was_full => body.on_end = None,
        (Reader::Away, Some(body)) => {
            ready!(body.poll_fill(READ_AHEAD_BYTES, cx));
            return Poll::Ready(true);
        }
        (Reader::Active, _) => parked.reader = Reader::Away,
        _ => {}
    }
    Poll::Ready(false)
}
