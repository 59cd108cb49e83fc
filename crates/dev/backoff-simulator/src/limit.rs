//! Model rate limiters. Times are in seconds, and rates in calls or cost a second.

use std::collections::VecDeque;

/// How a server limits its callers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// A token bucket that starts full.
    Bucket {
        /// Tokens added each second.
        rate: f64,
        /// How many seconds' worth it holds. It always holds at least one token.
        burst: f64,
    },
    /// A count that restarts with each window.
    Window {
        /// The count allowed, over the window's length.
        rate: f64,
        /// The window's length.
        length: f64,
    },
    /// A count of what was accepted in the last `length` seconds.
    Sliding {
        /// The count allowed, over the window's length.
        rate: f64,
        /// The window's length.
        length: f64,
    },
}

impl Limit {
    /// A token bucket that holds one second's worth.
    #[must_use]
    pub const fn bucket(rate: f64) -> Self {
        Self::Bucket { rate, burst: 1.0 }
    }

    /// The rate, and how many seconds' worth of it can be spent at once.
    #[must_use]
    pub const fn size(self) -> (f64, f64) {
        match self {
            Self::Bucket { rate, burst: depth }
            | Self::Window {
                rate,
                length: depth,
            }
            | Self::Sliding {
                rate,
                length: depth,
            } => (rate, depth),
        }
    }
}

/// A [`Limit`] at work.
#[derive(Debug)]
pub(crate) struct Limiter {
    limit: Limit,
    /// The most that one call takes, which it always has room for.
    largest: f64,
    /// What its rate is multiplied by.
    pub(crate) scale: f64,
    used: f64,
    updated: f64,
    /// When each amount comes back to a sliding window.
    lent: VecDeque<(f64, f64)>,
}

impl Limiter {
    pub(crate) const fn new(limit: Limit, largest: f64) -> Self {
        Self {
            limit,
            largest,
            scale: 1.0,
            used: 0.0,
            updated: 0.0,
            lent: VecDeque::new(),
        }
    }

    /// Accepts a call, or says how long it is until one could be.
    pub(crate) fn take(&mut self, time: f64) -> Result<(), f64> {
        self.check(time, 1.0).map(|()| self.spend(1.0))
    }

    /// Whether it has `amount` at `time`, or how long it is until it could have.
    pub(crate) fn check(&mut self, time: f64, amount: f64) -> Result<(), f64> {
        /// Added to each wait, so that rounding cannot make it just too short.
        const MARGIN: f64 = 1e-8;
        let room = self.capacity() - amount + MARGIN / 2.0;
        let wait = match self.limit {
            Limit::Window { length, .. } => {
                if (time / length).floor() > (self.updated / length).floor() {
                    self.used = 0.0;
                }
                length - time % length
            }
            Limit::Sliding { length, .. } => {
                while let Some((_, back)) = self.lent.front().filter(|(due, _)| *due <= time) {
                    self.used -= back;
                    self.lent.pop_front();
                }
                let mut used = self.used;
                let enough = self.lent.iter().find(|(_, back)| {
                    used -= back;
                    used <= room
                });
                enough.map_or(length, |(due, _)| due - time)
            }
            Limit::Bucket { rate, .. } => {
                let rate = rate * self.scale;
                self.used = (self.used - (time - self.updated) * rate).clamp(0.0, self.capacity());
                (self.used - room) / rate
            }
        };
        self.updated = time;
        (self.used <= room).then_some(()).ok_or(wait + MARGIN)
    }

    /// Takes `amount` or what is left, at the time of the last [`check`](Self::check).
    pub(crate) fn spend(&mut self, amount: f64) {
        let amount = amount.min(self.capacity() - self.used).max(0.0);
        self.used += amount;
        if let (Limit::Sliding { length, .. }, true) = (self.limit, amount > 0.0) {
            self.lent.push_back((self.updated + length, amount));
        }
    }

    fn capacity(&self) -> f64 {
        let (rate, depth) = self.limit.size();
        (rate * self.scale * depth).max(self.largest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_accepts_what_its_arithmetic_says() {
        let (rate, length) = (20.0, 10.0);
        for (limit, seconds) in [
            (Limit::bucket(rate), 99.0),
            (Limit::Bucket { rate, burst: 0.0 }, 99.95),
            (Limit::Window { rate, length }, 90.0),
            (Limit::Sliding { rate, length }, 90.0),
        ] {
            let (mut limiter, mut time) = (Limiter::new(limit, 1.0), 0.0);
            for _ in 0..2000 {
                while let Err(wait) = limiter.take(time) {
                    time += wait;
                }
            }
            assert!((time - seconds).abs() < 0.06, "{limit:?}: {time}");
        }
    }
}
