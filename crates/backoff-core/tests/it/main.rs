//! Core through its public API. The options and streams are held by the conformance suite.

mod budget;
mod builders;
mod classify;
mod config;
mod cut;
mod divert;
#[cfg(feature = "defmt")]
mod format;
mod logged;
mod manual;
mod overlay;
mod properties;
mod rules;
mod settings;
mod stopped;
mod storing;
mod waits;
mod wakeup;

use std::convert::Infallible;
use std::time::Duration;

use backoff_core::{Backoff, NoClock, Policy, Reason, Retry, Stop, Verdict};

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

const fn secs(secs: u64) -> Duration {
    Duration::from_secs(secs)
}

const fn hint(wait: Duration) -> Verdict {
    Verdict::retry(Reason::RateLimited).after(wait)
}

const NETWORK: Verdict = Verdict::retry(Reason::Network);

/// A generator that always gives one word: 0 draws a range's low end, and `u64::MAX` its high end.
struct Word(u64);

impl rand_core::TryRng for Word {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.0 >> 32) as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

fn decide(policy: Policy, retries: u32, verdict: Verdict, word: u64) -> Result<Retry, Stop> {
    Backoff::new(policy, Word(word), NoClock).decide(retries, &verdict)
}

/// The shortest and the longest wait.
fn range(policy: Policy, retries: u32, verdict: Verdict) -> (Duration, Duration) {
    let delay = |word: u64| decide(policy, retries, verdict, word).unwrap().delay();
    (delay(0), delay(u64::MAX))
}
