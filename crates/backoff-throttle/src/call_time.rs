//! How long an attempt takes, reckoned as TCP reckons its timeout: a mean and a deviation.

/// The share of each new time in the mean and the deviation.
const GAIN: f64 = 1.0 / 16.0;

#[derive(Debug, Default)]
pub(crate) struct CallTime {
    mean: f64,
    deviation: f64,
    seen: f64,
}

impl CallTime {
    /// In seconds, and zero until one is known.
    pub(crate) fn usual(&self) -> f64 {
        self.mean
    }

    /// The seconds in which nearly all attempts end.
    pub(crate) fn enough(&self) -> f64 {
        self.mean + 4.0 * self.deviation
    }

    pub(crate) fn finished(&mut self, seconds: f64) {
        // One that hung must not make all the others look hopeless.
        let most = if self.seen < 4.0 {
            f64::MAX
        } else {
            4.0 * self.enough() + 0.1
        };
        self.seen += 1.0;
        let (error, gain) = (seconds.min(most) - self.mean, GAIN.max(1.0 / self.seen));
        self.mean += gain * error;
        if self.seen > 1.0 {
            self.deviation += gain * (error.abs() - self.deviation);
        }
    }

    /// It ran out of time, so it would have taken longer. Were only finished attempts counted, the
    /// estimate would shrink to fit whatever time the queue leaves them.
    pub(crate) fn cut_short(&mut self, seconds: f64) {
        self.finished((1.5 * seconds).max(self.mean));
    }
}
