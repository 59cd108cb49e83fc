//! One call's dealings with a throttle. While that is idle, they are one relaxed load.

use core::task::Waker;
use core::time::Duration;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Place, Throttle, Ticket, Turn};
use crate::options::Shared;
use crate::options::layer::{Additive, Admission, Layer};
use crate::{Clock, Reason, Verdict};

/// Set by `.throttle`.
#[derive(Debug)]
pub struct Throttled<H: Shared<Throttle>> {
    throttle: H,
    standing: Standing,
}

#[derive(Clone, Copy, Debug)]
enum Standing {
    Outside,
    InLine(Place),
    /// It has had its turn, but another throttle may still keep it waiting.
    Admitted(Ticket),
    Attempting(Ticket),
}

impl<H: Shared<Throttle>> Throttled<H> {
    #[inline]
    pub(crate) const fn new(throttle: H) -> Self {
        let standing = Standing::Outside;
        Self { throttle, standing }
    }

    fn leave_line(&self, place: Place) {
        if let Some(throttle) = self.throttle.shared() {
            throttle.leave(place);
        }
    }

    /// The C ABI tells the compiler that this cannot unwind, which lets it inline the drop of every
    /// throttled call. A panic in the next caller's waker is caught, so that it does not abort.
    #[cold]
    #[inline(never)]
    extern "C" fn leave_line_on_drop(&self, place: Place) {
        _ = catch_unwind(AssertUnwindSafe(|| self.leave_line(place)));
    }
}

impl Standing {
    #[cold]
    fn ask(&mut self, throttle: &Throttle, now: Duration, waker: &dyn Fn() -> Waker) -> Admission {
        let place = match *self {
            Self::Admitted(_) if throttle.held_until() <= Some(now) => return Admission::Go,
            Self::InLine(place) => Some(place),
            _ => None,
        };
        match throttle.ask(place, now, waker) {
            Turn::Go(ticket) => {
                *self = ticket.map_or(Self::Outside, Self::Admitted);
                Admission::Go
            }
            Turn::Wait {
                place,
                ask_in,
                at_least,
            } => {
                *self = Self::InLine(place);
                Admission::Wait { ask_in, at_least }
            }
        }
    }
}

impl<H: Shared<Throttle>> Drop for Throttled<H> {
    #[inline]
    fn drop(&mut self) {
        if let Standing::InLine(place) = self.standing {
            self.leave_line_on_drop(place);
        }
    }
}

impl<H: Shared<Throttle>> Additive for Throttled<H> {}

impl<E, H: Shared<Throttle>> Layer<E> for Throttled<H> {
    #[inline]
    fn is_open(&self) -> bool {
        !self.throttle.shared().is_some_and(Throttle::is_engaged)
    }

    #[inline]
    fn admit(&mut self, clock: &impl Clock, waker: &impl Fn() -> Waker) -> Admission {
        match self.throttle.shared() {
            Some(throttle) if throttle.is_engaged() => {
                self.standing.ask(throttle, clock.now(), waker)
            }
            // An idle throttle's line is empty, so there is no place to give up.
            _ => {
                self.standing = Standing::Outside;
                Admission::Go
            }
        }
    }

    #[inline]
    fn is_queued(&self) -> bool {
        matches!(self.standing, Standing::InLine(_))
    }

    #[inline]
    fn leave(&mut self) {
        match self.standing {
            Standing::InLine(place) => self.leave_line(place),
            Standing::Admitted(_) => {}
            Standing::Outside | Standing::Attempting(_) => return,
        }
        self.standing = Standing::Outside;
    }

    #[inline]
    fn attempt_begins(&mut self, _: &impl Clock) {
        if let Standing::Admitted(ticket) = self.standing {
            self.standing = Standing::Attempting(ticket);
        }
    }

    #[inline]
    fn succeeded(&mut self, _: &impl Clock) {
        self.standing = Standing::Outside;
    }

    fn failed(&mut self, verdict: Verdict, max_retry_after: Duration, clock: &impl Clock) {
        let ticket = match core::mem::replace(&mut self.standing, Standing::Outside) {
            Standing::Attempting(ticket) => Some(ticket),
            _ => None,
        };
        if let (Some(throttle), Some(Reason::RateLimited)) =
            (self.throttle.shared(), verdict.reason())
        {
            let hint = verdict.retry_after().map(|hint| hint.min(max_retry_after));
            throttle.rejected(ticket, hint.filter(|hint| !hint.is_zero()), clock.now());
        }
    }
}
