use core::pin::Pin;
use core::task::Context;

use pin_project_lite::pin_project;

use crate::nap::Nap;
use crate::run::Interrupt;

/// What can interrupt an async call whose timer sleeps with `S`. It is sealed.
pub trait Watch<S>: Watches<S> {}

impl<S, W: Watches<S>> Watch<S> for W {}

pub trait Watches<S> {
    /// Whether a signal has fired. If not, the task is woken when one does.
    fn poll_cancelled(self: Pin<&mut Self>, cx: &mut Context<'_>) -> bool;

    /// The one timer that all of a call's timeouts share, if it has any, and which it is set for.
    fn alarm(self: Pin<&mut Self>) -> Option<(Pin<&mut Nap<S>>, &mut Interrupt)>;
}

impl<S> Watches<S> for () {
    #[inline]
    fn poll_cancelled(self: Pin<&mut Self>, _: &mut Context<'_>) -> bool {
        false
    }

    #[inline]
    fn alarm(self: Pin<&mut Self>) -> Option<(Pin<&mut Nap<S>>, &mut Interrupt)> {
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

impl<S, W: Watches<S>, F: Future> Watches<S> for Cancel<W, F> {
    fn poll_cancelled(self: Pin<&mut Self>, cx: &mut Context<'_>) -> bool {
        let mut this = self.project();
        let Some(signal) = this.signal.as_mut().as_pin_mut() else {
            return true;
        };
        if signal.poll(cx).is_ready() {
            this.signal.set(None);
            return true;
        }
        this.inner.poll_cancelled(cx)
    }

    fn alarm(self: Pin<&mut Self>) -> Option<(Pin<&mut Nap<S>>, &mut Interrupt)> {
        self.project().inner.alarm()
    }
}

pin_project! {
    /// Set by the async timeouts.
    #[derive(Debug)]
    pub struct Alarm<W, S> {
        #[pin]
        inner: W,
        #[pin]
        nap: Nap<S>,
        set_for: Interrupt,
    }
}

impl<W, S> Alarm<W, S> {
    pub(crate) const fn new(inner: W) -> Self {
        Self {
            inner,
            nap: Nap::Over,
            set_for: Interrupt::Deadline,
        }
    }
}

impl<S, W: Watches<S>> Watches<S> for Alarm<W, S> {
    fn poll_cancelled(self: Pin<&mut Self>, cx: &mut Context<'_>) -> bool {
        self.project().inner.poll_cancelled(cx)
    }

    fn alarm(self: Pin<&mut Self>) -> Option<(Pin<&mut Nap<S>>, &mut Interrupt)> {
        let this = self.project();
        Some((this.nap, this.set_for))
    }
}
