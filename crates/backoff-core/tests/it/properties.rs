//! Seeded properties of the decision, over every schedule, jitter, hint, clock and count.

use std::cell::Cell;
use std::time::Duration;

use backoff_core::*;
use fastrand::Rng as Dice;

use crate::{NETWORK, decide, hint, range, secs};

/// Nanosecond counts end here; a schedule that passes it returns its cap.
const HORIZON: f64 = 1.8e19;

fn duration(dice: &mut Dice) -> Duration {
    match dice.u8(..16) {
        0 => Duration::ZERO,
        1 => Duration::MAX,
        2 => secs(dice.u64(..)),
        _ => Duration::from_nanos(dice.u64(..) >> dice.u32(..64)),
    }
}

fn count(dice: &mut Dice) -> u32 {
    match dice.u8(..8) {
        0 => u32::MAX - dice.u32(..2),
        1 | 2 => dice.u32(..) >> dice.u32(..32),
        3 => dice.u32(..100),
        _ => dice.u32(..10),
    }
}

fn schedule(dice: &mut Dice) -> Schedule {
    const STEPS: [&[Duration]; 3] = [
        &[secs(1)],
        &[secs(3), Duration::ZERO, secs(90), secs(7)],
        &[Duration::ZERO, Duration::MAX],
    ];
    let (a, b) = (duration(dice), duration(dice));
    let (base, cap) = (a.min(b), a.max(b));
    let schedule = match dice.u8(..6) {
        0 => Schedule::exponential(base, cap),
        1 => {
            Schedule::exponential(base, cap).multiplier(1.0 + 10_f64.powf(dice.f64() * 14.0 - 11.0))
        }
        2 => Schedule::linear(base, cap),
        3 => Schedule::fibonacci(base, cap),
        4 => Schedule::constant(base),
        _ => Schedule::steps(STEPS[dice.usize(..3)]),
    };
    let fraction = [0.0, 1.0, dice.f64(), dice.f64()][dice.usize(..4)];
    let jitters = [
        Jitter::None,
        Jitter::Full,
        Jitter::Equal,
        Jitter::Proportional(fraction),
        Jitter::Decorrelated,
    ];
    schedule
        .jitter(jitters[dice.usize(..5)])
        .immediate_retries([0, 0, 1, count(dice)][dice.usize(..4)])
}

fn policy(dice: &mut Dice) -> Policy {
    let choices = [
        LongRetryAfter::Stop,
        LongRetryAfter::Backoff,
        LongRetryAfter::Clamp,
    ];
    let mut policy = schedule(dice)
        .forever()
        .on_long_retry_after(choices[dice.usize(..3)])
        .max_retry_after(duration(dice));
    if dice.bool() {
        policy = policy.max_retries(count(dice));
    }
    if dice.bool() {
        policy = policy.deadline(duration(dice));
    }
    policy.retry_after_jitter(if dice.bool() { dice.f64() } else { 0.0 })
}

fn nanos(duration: Duration) -> f64 {
    duration.as_nanos() as f64
}

/// The capped wait before jitter, in plain floating point.
fn reference_wait(schedule: Schedule, step: u32) -> f64 {
    let base = nanos(schedule.get_base());
    let wait = match schedule.get_growth() {
        Growth::Steps(steps) => nanos(steps[(step as usize).min(steps.len() - 1)]),
        _ if base == 0.0 => 0.0,
        Growth::Exponential(multiplier) => base * multiplier.powf(step.into()),
        Growth::Linear => base * (f64::from(step) + 1.0),
        Growth::Fibonacci => {
            let golden = (1.0 + 5_f64.sqrt()) / 2.0;
            base * (golden.powf(f64::from(step) + 1.0) / 5_f64.sqrt()).round()
        }
        _ => base,
    };
    wait.min(nanos(schedule.get_cap()))
}

fn reference_range(schedule: Schedule, retries: u32) -> (f64, f64) {
    let Some(step) = retries.checked_sub(schedule.get_immediate_retries()) else {
        return (0.0, 0.0);
    };
    let (base, wait) = (nanos(schedule.get_base()), reference_wait(schedule, step));
    let (low, high) = match schedule.get_jitter() {
        Jitter::Full => (0.0, wait),
        Jitter::Equal => (wait / 2.0, wait),
        Jitter::Proportional(fraction) => (wait * (1.0 - fraction), wait * (1.0 + fraction)),
        Jitter::Decorrelated => (
            base,
            3.0 * reference_wait(schedule, step.saturating_sub(1)).max(base),
        ),
        _ => (wait, wait),
    };
    (low, high.min(nanos(schedule.get_cap())))
}

#[test]
fn waits_agree_with_a_floating_point_reference() {
    let mut dice = Dice::with_seed(1);
    let mut compared = 0;
    for _ in 0..50_000 {
        let (schedule, retries, word) = (schedule(&mut dice), count(&mut dice), dice.u64(..));
        let wait = decide(schedule.forever(), retries, NETWORK, word)
            .unwrap()
            .delay();
        let (low, high) = reference_range(schedule, retries);
        let case = format!("{schedule:?}, {retries} retries: {wait:?} for {low}..{high}");
        assert!(wait <= schedule.get_cap(), "{case}");
        if high >= HORIZON {
            assert!(nanos(wait) >= low.min(HORIZON) * 0.999_999, "{case}");
            continue;
        }
        let expected = low + (high - low) * word as f64 / u64::MAX as f64;
        assert!(
            (nanos(wait) - expected).abs() <= 3.0 + high * 1e-9,
            "{case}"
        );
        compared += 1;
    }
    assert!(compared > 40_000);
}

#[test]
fn waits_are_spread_evenly_across_the_range_even_at_the_cap() {
    let mut dice = Dice::with_seed(2);
    let mut checked = 0;
    while checked < 200 {
        let (policy, retries) = (schedule(&mut dice).forever(), count(&mut dice));
        let (low, high) = reference_range(policy.get_schedule(), retries);
        if high - low < 1000.0 || high >= HORIZON {
            continue;
        }
        let mut rng = FastRng::with_seed(dice.u64(..));
        let mut quarters = [0; 4];
        for _ in 0..1000 {
            let retry = Backoff::new(&policy, &mut rng, NoClock)
                .next(retries, &NETWORK)
                .unwrap();
            quarters[(((nanos(retry.delay()) - low) / (high - low) * 4.0) as usize).min(3)] += 1;
        }
        assert!(
            quarters.iter().all(|n| (180..320).contains(n)),
            "{policy:?}: {quarters:?}"
        );
        checked += 1;
    }
}

#[test]
fn decisions_keep_every_rule_and_repeat_on_any_clock() {
    let mut dice = Dice::with_seed(3);
    let mut seen = [0; 4];
    for _ in 0..10_000 {
        let (policy, seed, start) = (policy(&mut dice), dice.u64(..), duration(&mut dice));
        let now = Cell::new(start);
        let make = || Backoff::new(&policy, FastRng::with_seed(seed), || now.get());
        let (mut first, mut twin) = (make(), make());
        for _ in 0..8 {
            let step = duration(&mut dice);
            let backwards = dice.u8(..4) == 0;
            now.set(if backwards {
                now.get().saturating_sub(step)
            } else {
                now.get().saturating_add(step)
            });
            let verdict = if dice.bool() {
                hint(duration(&mut dice))
            } else {
                NETWORK
            };
            let retries = count(&mut dice);
            let decision = first.decide(retries, &verdict);
            assert_eq!(decision, twin.decide(retries, &verdict));
            seen[check(
                &policy,
                retries,
                verdict,
                now.get().saturating_sub(start),
                decision,
            )] += 1;
        }
    }
    assert!(seen.iter().all(|n| *n > 1000), "{seen:?}");
}

/// Holds one decision to the rules, and says which kind it was.
fn check(
    policy: &Policy,
    retries: u32,
    verdict: Verdict,
    elapsed: Duration,
    decision: Result<Retry, Stop>,
) -> usize {
    let (cap, longest) = (
        policy.get_schedule().get_cap(),
        policy.get_max_retry_after(),
    );
    let spent = policy.get_max_retries().is_some_and(|max| retries >= max);
    assert_eq!(spent, decision == Err(Stop::Exhausted));
    let clamps = policy.get_on_long_retry_after() == LongRetryAfter::Clamp && !longest.is_zero();
    let (low, high) = match verdict.retry_after() {
        Some(hint) if hint <= longest && policy.get_retry_after_jitter() == 0.0 => (hint, hint),
        Some(hint) if hint <= longest => (hint, hint.saturating_mul(2)),
        Some(_) if clamps => (longest, longest),
        _ => (Duration::ZERO, cap),
    };
    let is_late = |wait: Duration| {
        policy
            .get_deadline()
            .is_some_and(|deadline| elapsed.saturating_add(wait) >= deadline)
    };
    match decision {
        Ok(retry) => {
            assert!(
                (low..=high).contains(&retry.delay()),
                "{policy:?} {verdict:?} {retry:?}"
            );
            assert!(!is_late(retry.delay()));
            0
        }
        Err(Stop::Exhausted) => 1,
        Err(Stop::Deadline) => {
            assert!(is_late(high));
            2
        }
        Err(stop) => {
            let hint = verdict.retry_after().unwrap();
            assert!(hint > longest && policy.get_on_long_retry_after() == LongRetryAfter::Stop);
            assert_eq!(stop, Stop::RetryAfterTooLong(hint));
            3
        }
    }
}

#[test]
fn adjacent_seeds_give_unrelated_first_waits() {
    let (low, high) = range(Policy::DEFAULT, 0, NETWORK);
    let quarter = |seed: u64| {
        let mut backoff = Backoff::new(Policy::DEFAULT, FastRng::with_seed(seed), NoClock);
        let wait = backoff.next(0, &NETWORK).unwrap().delay();
        (((wait - low).div_duration_f64(high - low) * 4.0) as usize).min(3)
    };
    for first in [0, 1_000_000, 0x00A0_C900_0000, 1 << 63] {
        let mut pairs = [0; 16];
        for seed in first..first + 4000 {
            pairs[quarter(seed) * 4 + quarter(seed + 1)] += 1;
        }
        assert!(
            pairs.iter().all(|n| (170..330).contains(n)),
            "from {first}: {pairs:?}"
        );
    }
}

#[test]
fn seeded_generator_gives_the_same_bits_by_word_and_by_byte() {
    let mut bytes = [0; 8];
    FastRng::with_seed(9).fill_bytes(&mut bytes);
    let word = FastRng::with_seed(9).next_u64();
    assert_eq!(u64::from_le_bytes(bytes), word);
    assert_eq!(FastRng::with_seed(9).next_u32(), word as u32);
    assert_ne!(FastRng::new().next_u64(), FastRng::default().next_u64());
}
