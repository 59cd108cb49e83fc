//! How long recent attempts took, in constant memory. It guards no other memory, and a count that
//! is lost to a race is one sample of hundreds, so all its atomics are relaxed.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use core::time::Duration;

/// Each doubling of the time has this many buckets, from a microsecond to over an hour.
const STEPS: u32 = 4;
const BUCKETS: usize = 32 * STEPS as usize;
/// What one attempt adds to its bucket, so that it still counts after some halvings.
const WEIGHT: u32 = 16;
/// One attempt in this many is slower than most. Until there are that many, nothing is known.
const TAIL: u32 = 20;
/// Every count is halved once there are this many attempts.
const MEMORY: u32 = 256;

pub(super) struct Times([AtomicU32; BUCKETS]);

impl Times {
    pub(super) const fn new() -> Self {
        Self([const { AtomicU32::new(0) }; BUCKETS])
    }

    pub(super) fn add(&self, time: Duration) {
        let micros = u32::try_from(time.as_micros())
            .unwrap_or(u32::MAX)
            .max(STEPS);
        let doublings = (micros / STEPS).ilog2();
        let bucket = doublings * STEPS + (micros >> doublings) - STEPS;
        self.0[bucket as usize].fetch_add(WEIGHT, Relaxed);
        if self.counts().sum::<u32>() > MEMORY * WEIGHT {
            (self.0.iter()).for_each(|count| count.store(count.load(Relaxed) / 2, Relaxed));
        }
    }

    /// The time within which all but one in [`TAIL`] ended, rounded up.
    pub(super) fn usual_most(&self) -> Option<Duration> {
        let all = Some(self.counts().sum::<u32>()).filter(|all| *all >= TAIL * WEIGHT)?;
        let mut slower = 0;
        let bucket = self.counts().rposition(|count| {
            slower += count;
            slower > all / TAIL
        })? as u32;
        let micros = u64::from(bucket % STEPS + STEPS + 1) << (bucket / STEPS);
        Some(Duration::from_micros(micros))
    }

    fn counts(&self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator {
        self.0.iter().map(|count| count.load(Relaxed))
    }
}
