//! How the link stands, and the one warning when it fails.

use std::fmt;
use std::time::Duration;

use crate::error::Error;

/// Errors that are closer together than this are one fault, so a link that flaps warns once.
const CALM: Duration = Duration::from_secs(3);

/// How a [`Fleet`](crate::Fleet) stands with Redis.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    is_connected: bool,
    faults: u64,
    last_error: Option<Error>,
    /// When the link came right, unless it has failed since.
    sound_since: Option<Duration>,
}

impl Status {
    /// Whether the latest exchange of every throttle succeeded. It is false before the first.
    #[must_use]
    pub const fn is_connected(&self) -> bool {
        self.is_connected
    }

    /// How many faults there have been. Each is one warning, however long it lasted.
    #[must_use]
    pub const fn faults(&self) -> u64 {
        self.faults
    }

    /// What is wrong, or what last was.
    #[must_use]
    pub const fn last_error(&self) -> Option<&Error> {
        self.last_error.as_ref()
    }

    /// Takes in a round of exchanges, and says what is worth logging.
    pub(crate) fn update(
        &mut self,
        is_connected: bool,
        error: Option<Error>,
        now: Duration,
    ) -> Option<Change> {
        let was_calm = (self.sound_since).is_some_and(|since| now.saturating_sub(since) >= CALM);
        self.is_connected = is_connected;
        match error {
            Some(error) => {
                let is_new = was_calm || self.faults == 0;
                self.faults += u64::from(is_new);
                self.sound_since = is_connected.then_some(now);
                self.last_error = Some(error.clone());
                is_new.then_some(Change::Failed(error))
            }
            None if is_connected && self.sound_since.is_none() => {
                self.sound_since = Some(now);
                (self.faults > 0).then_some(Change::Rejoined)
            }
            None => None,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.last_error {
            _ if self.is_connected => f.write_str("connected"),
            Some(error) => write!(f, "alone: {error}"),
            None => f.write_str("connecting"),
        }
    }
}

/// It is logged with no lock held, since a subscriber may ask for the status.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Failed(Error),
    Rejoined,
}

impl Change {
    pub(crate) fn log(&self) {
        match self {
            Self::Failed(error) => tracing::warn!(
                target: "backoff",
                %error,
                "throttles keep to a local share until the fleet is in touch again"
            ),
            Self::Rejoined => tracing::info!(target: "backoff", "rejoined the fleet"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    #[test]
    fn errors_are_one_fault_until_the_link_has_been_sound_for_three_seconds() {
        let error = Error::new(ErrorKind::Unreachable, "timed out");
        let failed = || Some(Change::Failed(error.clone()));
        let mut status = Status::default();
        assert_eq!(status.to_string(), "connecting");
        for (millis, is_up, change, faults) in [
            (0, true, None, 0),
            (100, false, failed(), 1),
            (9_000, false, None, 1),
            (10_000, true, Some(Change::Rejoined), 1),
            (12_999, false, None, 1),
            (13_000, true, Some(Change::Rejoined), 1),
            (15_000, true, None, 1),
            (16_000, false, failed(), 2),
        ] {
            let (error, now) = (
                (!is_up).then(|| error.clone()),
                Duration::from_millis(millis),
            );
            assert_eq!(status.update(is_up, error, now), change, "{millis}");
            assert_eq!((status.is_connected(), status.faults()), (is_up, faults));
        }
        assert_eq!(status.to_string(), "alone: cannot reach Redis: timed out");
    }
}
