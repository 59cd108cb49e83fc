use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_timer::Delay;

use crate::{Clock, StdClock};

/// One wait of a [`FuturesTimer`](crate::FuturesTimer).
///
/// The clock says when it is over, not the timer: JavaScript's fires at once if asked for 25 days
/// or more, and may fire a little early at any length.
#[derive(Debug)]
#[must_use = "a wait does nothing unless it is awaited"]
pub struct FuturesSleep {
    end: Duration,
    delay: Delay,
}

impl FuturesSleep {
    pub(crate) fn new(wait: Duration) -> Self {
        Self {
            end: StdClock.now().saturating_add(wait),
            delay: delay_towards(wait),
        }
    }
}

impl Future for FuturesSleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        loop {
            ready!(Pin::new(&mut self.delay).poll(cx));
            match self.end.saturating_sub(StdClock.now()) {
                Duration::ZERO => return Poll::Ready(()),
                left => self.delay = delay_towards(left),
            }
        }
    }
}

fn delay_towards(left: Duration) -> Delay {
    const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);
    // On wasm, futures-timer rounds down to milliseconds, and the rest would be spent spinning.
    const ROUNDING: u32 = if cfg!(target_arch = "wasm32") {
        999_999
    } else {
        0
    };
    Delay::new(left.min(LONGEST) + Duration::new(0, ROUNDING))
}
