//! Why a target takes no attempt now, and how long to wait when none does.

use std::time::Duration;

use backoff_core::Stop;
use backoff_core::gate::Admission;

use super::history::History;
use crate::target::TargetGates;

/// A caller that waits for a target that is down looks this often, since another's probe may
/// bring it back at any moment.
pub(super) const LOOK_AGAIN: Duration = Duration::from_millis(250);

/// Why a target takes no attempt now.
#[derive(Clone, Copy)]
pub(super) enum Delay {
    /// It is taken to be down or spent for this long.
    Down(Duration),
    /// The call's own wait, a hold or a gate keeps it back for this long.
    Held(Duration),
    /// The call stands in its queue.
    Queued {
        expected: Option<Duration>,
        ask_in: Option<Duration>,
    },
    Refused(Stop),
}

impl Delay {
    /// What can be told without asking the target's gates.
    pub(super) fn known(target: &TargetGates, history: &History, now: Duration) -> Option<Self> {
        let own = history.wait_left(now);
        match target.down_for(now) {
            Some(down) => Some(Self::Down(down.max(own))),
            None => (!own.is_zero()).then_some(Self::Held(own)),
        }
    }

    /// It becomes a refusal if it is sure to pass the call's time or, while down, its `max_wait`.
    pub(super) fn within(self, time_left: Option<Duration>, max_wait: Duration) -> Self {
        let is_late = |wait: Duration| time_left.is_some_and(|left| wait >= left);
        match self {
            Self::Down(wait) if is_late(wait) || wait > max_wait || max_wait.is_zero() => {
                Self::Refused(Stop::Unavailable(wait))
            }
            Self::Held(wait) if is_late(wait) => Self::Refused(Stop::Deadline),
            delay => delay,
        }
    }

    /// Whether its permit is on the way, as from a fleet's store. That is no reason to use a worse target.
    pub(super) const fn is_about_to_end(self) -> bool {
        matches!(
            self,
            Self::Queued {
                expected: Some(Duration::ZERO),
                ..
            }
        )
    }

    /// How long it is likely to last, and when to ask again.
    fn times(self) -> Result<(Option<Duration>, Option<Duration>), Stop> {
        match self {
            Self::Down(Duration::ZERO) => Ok((Some(LOOK_AGAIN), Some(LOOK_AGAIN))),
            Self::Down(wait) => Ok((Some(wait), Some(wait.min(LOOK_AGAIN)))),
            Self::Held(wait) => Ok((Some(wait), Some(wait))),
            Self::Queued { expected, ask_in } => Ok((expected, ask_in)),
            Self::Refused(stop) => Err(stop),
        }
    }
}

/// Waiting for all of them at once, or the best reason that none is worth waiting for.
pub(super) fn soonest(delays: &[Delay]) -> Admission {
    let waits = || delays.iter().filter_map(|delay| delay.times().ok());
    if waits().next().is_some() {
        return Admission::Queue {
            expected: waits().filter_map(|(expected, _)| expected).min(),
            ask_in: waits().filter_map(|(_, ask_in)| ask_in).min(),
        };
    }
    let stops = delays.iter().filter_map(|delay| delay.times().err());
    let stop = stops.min_by_key(|stop| match stop {
        Stop::Unavailable(wait) => Some(*wait),
        _ => None,
    });
    Admission::Refuse(stop.unwrap_or(Stop::Permanent))
}
