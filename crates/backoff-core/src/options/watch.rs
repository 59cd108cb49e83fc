//! What can interrupt a running attempt in async code.

use core::pin::Pin;
use core::task::Context;

use pin_project_lite::pin_project;

use crate::call::{Expiry, Seal};
use crate::time::Pause;

/// Whether a [`Watch`] has an alarm. Without one a call cannot hedge, and has none of the code for that.
#[doc(hidden)]
pub trait Room {
    const HAS_ALARM: bool;
}

impl Room for () {
    const HAS_ALARM: bool = false;
}

impl<W: Room, F> Room for Cancel<W, F> {
    const HAS_ALARM: bool = W::HAS_ALARM;
}

impl<W, S> Room for Alarm<W, S> {
    const HAS_ALARM: bool = true;
}

/// What can interrupt an async call whose timer sleeps with `S`. It is sealed.
pub trait Watch<S>: Room {
    /// Whether a signal has fired. If not, the task is woken when one does.
    #[doc(hidden)]
    fn poll_cancelled(self: Pin<&mut Self>, _: Seal, cx: &mut Context<'_>) -> bool;

    /// The one timer that all of a call's timeouts share, if it has any, and which it is set for.
    #[doc(hidden)]
    fn alarm(self: Pin<&mut Self>, _: Seal) -> Option<(Pin<&mut Pause<S>>, &mut Expiry)>;
}

impl<S> Watch<S> for () {
    fn poll_cancelled(self: Pin<&mut Self>, _: Seal, _: &mut Context<'_>) -> bool {
        false
    }

    fn alarm(self: Pin<&mut Self>, _: Seal) -> Option<(Pin<&mut Pause<S>>, &mut Expiry)> {
        None
    }
}

pin_project! {
    /// Set by `.cancel_on`.
    #[derive(Debug)]
    pub struct Cancel<W, F> {
        #[pin]
        inner: W,
        // `None` once it has fired: a finished future must not be polled again.
        #[pin]
        signal: Option<F>,
    }
}

impl<W, F> Cancel<W, F> {
    pub(crate) const fn new(inner: W, signal: F) -> Self {
        let signal = Some(signal);
        Self { inner, signal }
    }
}

impl<S, W: Watch<S>, F: Future> Watch<S> for Cancel<W, F> {
    fn poll_cancelled(self: Pin<&mut Self>, _: Seal, cx: &mut Context<'_>) -> bool {
        let mut this = self.project();
        let Some(signal) = this.signal.as_mut().as_pin_mut() else {
            return true;
        };
        if signal.poll(cx).is_ready() {
            this.signal.set(None);
            return true;
        }
        this.inner.poll_cancelled(Seal, cx)
    }

    fn alarm(self: Pin<&mut Self>, _: Seal) -> Option<(Pin<&mut Pause<S>>, &mut Expiry)> {
        self.project().inner.alarm(Seal)
    }
}

pin_project! {
    /// Set by the async timeouts.
    #[derive(Debug)]
    pub struct Alarm<W, S> {
        #[pin]
        inner: W,
        #[pin]
        pause: Pause<S>,
        set_for: Expiry,
    }
}

impl<W, S> Alarm<W, S> {
    pub(crate) const fn new(inner: W) -> Self {
        Self {
            inner,
            pause: Pause::Over,
            set_for: Expiry::Call,
        }
    }
}

impl<S, W: Watch<S>> Watch<S> for Alarm<W, S> {
    fn poll_cancelled(self: Pin<&mut Self>, _: Seal, cx: &mut Context<'_>) -> bool {
        self.project().inner.poll_cancelled(Seal, cx)
    }

    fn alarm(self: Pin<&mut Self>, _: Seal) -> Option<(Pin<&mut Pause<S>>, &mut Expiry)> {
        let this = self.project();
        Some((this.pause, this.set_for))
    }
}
