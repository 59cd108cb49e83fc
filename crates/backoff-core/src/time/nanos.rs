//! Integer time: waits as `u64` nanoseconds, fractions in units of 2⁻⁶⁴.
//!
//! Nothing here divides or panics, so firmware links neither routine.

use core::time::Duration;

const PER_SECOND: u64 = 1_000_000_000;

/// Every duration of about 584 years or more saturates to this.
pub(crate) const ENDLESS: u64 = u64::MAX;

#[inline]
pub(crate) const fn is_endless(duration: Duration) -> bool {
    duration.as_secs() >= ENDLESS / PER_SECOND
}

#[inline]
pub(crate) const fn from_duration(duration: Duration) -> u64 {
    if is_endless(duration) {
        return ENDLESS;
    }
    duration.as_secs() * PER_SECOND + duration.subsec_nanos() as u64
}

#[inline]
pub(crate) const fn to_duration(nanos: u64) -> Duration {
    // 10⁹ is 2⁹ × 5⁹, and this is ⌈2⁷⁵ / 5⁹⌉: exact for every 55-bit dividend.
    const RECIPROCAL: u64 = (1_u128 << 75).div_ceil(PER_SECOND as u128 >> 9) as u64;
    let secs = scale(nanos >> 9, RECIPROCAL) >> 11;
    let whole = (secs as u32).wrapping_mul(PER_SECOND as u32);
    join(secs, (nanos as u32).wrapping_sub(whole))
}

/// `Duration::new` for `nanos` below a second, in a form that the compiler knows cannot panic.
#[inline]
pub(crate) const fn join(secs: u64, nanos: u32) -> Duration {
    const MOST: u32 = PER_SECOND as u32 - 1;
    Duration::new(secs, if nanos > MOST { MOST } else { nanos })
}

/// `Duration::saturating_add`, whose unreachable panic a build for size would link.
#[inline]
pub(crate) const fn add(a: Duration, b: Duration) -> Duration {
    let nanos = a.subsec_nanos() + b.subsec_nanos();
    match a.as_secs().checked_add(b.as_secs()) {
        Some(secs) if nanos < PER_SECOND as u32 => join(secs, nanos),
        Some(secs) if secs < u64::MAX => join(secs + 1, nanos - PER_SECOND as u32),
        _ => Duration::MAX,
    }
}

/// `Duration::saturating_sub`, likewise.
#[inline]
pub(crate) const fn sub(a: Duration, b: Duration) -> Duration {
    let (from, take) = (a.subsec_nanos(), b.subsec_nanos());
    match a.as_secs().checked_sub(b.as_secs()) {
        Some(secs) if from >= take => join(secs, from - take),
        Some(secs) if secs > 0 => join(secs - 1, from + PER_SECOND as u32 - take),
        _ => Duration::ZERO,
    }
}

/// `value × fraction / 2⁶⁴`, rounded down.
#[inline]
pub(crate) const fn scale(value: u64, fraction: u64) -> u64 {
    ((value as u128 * fraction as u128) >> 64) as u64
}

/// A number from 0 to 1 as a fraction for [`scale`]. One becomes the largest fraction.
pub(crate) const fn fraction(number: f64) -> Option<u64> {
    if number >= 0.0 && number <= 1.0 {
        Some((number * u64::MAX as f64) as u64)
    } else {
        None
    }
}

#[cfg(test)]
mod tests;
