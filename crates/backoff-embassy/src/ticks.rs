//! Ticks of any rate up to embassy-time's highest. Its own conversions overflow or round down.

use core::time::Duration;

const NANOS_PER_SEC: u64 = 1_000_000_000;

#[inline]
pub(crate) fn to_duration(ticks: u64, hz: u64) -> Duration {
    Duration::new(ticks / hz, (ticks % hz * NANOS_PER_SEC / hz) as u32)
}

/// The first tick by which `wait` has surely passed, or the last tick, which never comes.
#[inline]
pub(crate) fn after(now: u64, wait: Duration, hz: u64) -> u64 {
    let whole = wait.as_secs().saturating_mul(hz);
    let part = (u64::from(wait.subsec_nanos()) * hz).div_ceil(NANOS_PER_SEC);
    // Tick `now` may be all but over, so it does not count.
    now.saturating_add(whole).saturating_add(part + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATES: [u64; 6] = [1, 1000, 32_768, 1_000_000, 480_000_000, 5_242_880_000];

    #[test]
    fn a_wait_is_never_short_and_at_most_two_ticks_long() {
        let nanos = [1, 999, 30_518, 999_999_999, 1_000_000_000, 1 << 32, 1 << 60];
        for (hz, nanos) in RATES.into_iter().flat_map(|hz| nanos.map(|n| (hz, n))) {
            let ticks = after(7, Duration::from_nanos(nanos), hz) - 7;
            let scaled = |ticks: u64| u128::from(ticks) * u128::from(NANOS_PER_SEC);
            let wait = u128::from(nanos) * u128::from(hz);
            assert!(scaled(ticks - 1) >= wait, "{nanos} ns at {hz} Hz is short");
            assert!(scaled(ticks - 2) < wait, "{nanos} ns at {hz} Hz is long");
        }
    }

    #[test]
    fn a_huge_wait_ends_at_the_last_tick() {
        for hz in RATES {
            assert_eq!(after(0, Duration::MAX, hz), u64::MAX);
            assert_eq!(after(u64::MAX - 1, Duration::from_secs(1), hz), u64::MAX);
        }
    }

    #[test]
    fn the_clock_is_exact_up_to_the_last_tick() {
        for hz in RATES {
            for ticks in [0, 1, hz - 1, hz, hz + 1, u64::MAX] {
                let nanos = u128::from(ticks) * u128::from(NANOS_PER_SEC) / u128::from(hz);
                assert_eq!(to_duration(ticks, hz).as_nanos(), nanos);
            }
        }
    }
}
