//! What is done about a rejection.

use super::*;

/// Callers are probing just over the floor, where a limit would reject one.
const PROBING: Standing = Standing {
    fell: false,
    settled: true,
    busy: true,
    floor: 10.0,
    age: 0.0,
};
const FELL: Standing = Standing {
    fell: true,
    ..PROBING
};

fn believing() -> Doubt {
    Doubt {
        believes: true,
        ..Doubt::new()
    }
}

/// A limit is proven, and the next strike is the third.
fn proven() -> Doubt {
    Doubt {
        is_proven: true,
        strikes: 2,
        ..believing()
    }
}

fn tally(rejections: u32, attempts: u32) -> Tally {
    Tally {
        attempts,
        rejections,
    }
}

/// Rules on the last of ten attempts, which alone is rejected.
fn one_in_ten(doubt: &mut Doubt) -> Ruling {
    accept(doubt, 9);
    reject(doubt, 1);
    doubt.rule(PROBING)
}

#[test]
fn scattered_rejections_are_borne_then_tested_then_taken_for_noise() {
    let mut doubt = Doubt::new();
    for patience in [12, 48, 192, 768, 3072, 3072] {
        for _ in 1..patience {
            assert_eq!(one_in_ten(&mut doubt), Ruling::Bear);
        }
        for _ in 0..2 {
            assert_eq!(one_in_ten(&mut doubt), Ruling::Test);
            assert_eq!((doubt.believes(), doubt.noise()), (true, 0.0));
        }
        assert_eq!(one_in_ten(&mut doubt), Ruling::Undo);
        assert_eq!((doubt.believes(), doubt.noise()), (false, 0.1));
    }
}

#[test]
fn run_slows_and_a_second_is_believed_unless_there_is_noise() {
    for (noise, beliefs) in [(0.0, [false, true]), (0.1, [false, false])] {
        let mut doubt = noisy(noise);
        for believes in beliefs {
            doubt.set_alarm(true);
            assert_eq!(doubt.rule(PROBING), Ruling::Slow);
            assert_eq!(doubt.believes(), believes, "at a noise of {noise}");
        }
    }
}

#[test]
fn run_at_the_end_of_patience_is_tested_only_if_there_is_noise() {
    for (noise, ruling) in [(0.0, Ruling::Slow), (0.1, Ruling::Test)] {
        let mut doubt = Doubt {
            tally: tally(12, 120),
            ..noisy(noise)
        };
        doubt.set_alarm(true);
        assert_eq!(doubt.rule(PROBING), ruling);
    }
}

#[test]
fn untested_belief_lapses_once_the_pace_is_neither_used_nor_near_its_floor() {
    for (busy, settled, before, ruling) in [
        (false, false, None, Ruling::Bear),
        (true, false, None, Ruling::Slow),
        (false, true, None, Ruling::Slow),
        (false, false, Some(0.1), Ruling::Slow),
    ] {
        let mut doubt = Doubt {
            before,
            since_slowed: 100,
            tally: tally(12, 120),
            ..believing()
        };
        let pace = Standing {
            busy,
            settled,
            ..PROBING
        };
        assert_eq!(doubt.rule(pace), ruling, "{pace:?}, {before:?}");
    }
}

#[test]
fn rejection_as_soon_as_noise_would_bring_is_a_strike_in_a_test_or_at_an_unused_pace() {
    for (before, strikes, busy, since_slowed, ruling) in [
        (Some(0.25), 1, true, 7, Ruling::Test),
        (Some(0.25), 1, true, 8, Ruling::Slow),
        // No test is under way.
        (Some(0.25), 0, true, 7, Ruling::Slow),
        (None, 1, true, 7, Ruling::Slow),
        // Noise that was never counted is taken for a tenth.
        (None, 0, false, 19, Ruling::Test),
        (None, 0, false, 20, Ruling::Slow),
    ] {
        let mut doubt = Doubt {
            before,
            strikes,
            since_slowed,
            ..believing()
        };
        assert_eq!(
            doubt.rule(Standing { busy, ..PROBING }),
            ruling,
            "{before:?}, {strikes} strikes, after {since_slowed}"
        );
    }
}

#[test]
fn slowdowns_that_help_halve_the_strikes_and_then_the_noise_and_patience() {
    let mut doubt = Doubt {
        strikes: 2,
        noise: 0.4,
        patience: 48,
        ..believing()
    };
    for expected in [(1, 0.4, 48), (0, 0.2, 24), (0, 0.1, 12), (0, 0.05, 12)] {
        assert_eq!(doubt.rule(PROBING), Ruling::Slow);
        assert_eq!((doubt.strikes, doubt.noise, doubt.patience), expected);
    }
}

#[test]
fn third_strike_takes_the_share_rejected_for_noise_within_bounds() {
    for (known, rejections, noise) in [(0.0, 30, 0.3), (0.5, 30, 0.5), (0.0, 90, 0.8)] {
        let mut doubt = Doubt {
            noise: known,
            tally: tally(rejections, 100),
            ..believing()
        };
        for ruling in [Ruling::Test, Ruling::Test, Ruling::Undo] {
            assert_eq!(doubt.rule(FELL), ruling);
        }
        assert_eq!(doubt.noise(), noise);
    }
}

#[test]
fn proven_limit_eases_or_tests_a_run_until_the_twentieth_strike() {
    for (is_run, ruling) in [(false, Ruling::Ease), (true, Ruling::Test)] {
        let mut doubt = proven();
        doubt.set_alarm(is_run);
        for strike in 3..20 {
            assert_eq!(doubt.rule(FELL), ruling, "at strike {strike}");
        }
        assert_eq!(doubt.rule(FELL), Ruling::Undo);
    }
}

#[test]
fn proven_limit_is_undone_sooner_if_ten_rejections_are_a_fifth_of_attempts() {
    for (tally, ruling) in [
        (tally(10, 50), Ruling::Undo),
        (tally(10, 51), Ruling::Ease),
        (tally(9, 9), Ruling::Ease),
    ] {
        assert_eq!(Doubt { tally, ..proven() }.rule(FELL), ruling, "{tally:?}");
    }
}

#[test]
fn proven_limit_is_undone_sooner_if_its_floor_is_under_half_its_peak_after_long() {
    for (floor, age, ruling) in [
        (4.9, 101.0, Ruling::Undo),
        (5.0, 101.0, Ruling::Ease),
        (6.0, 101.0, Ruling::Ease),
        (4.9, 100.0, Ruling::Ease),
    ] {
        let mut doubt = Doubt {
            strikes: 1,
            ..proven()
        };
        assert_eq!(
            doubt.rule(Standing {
                floor: 10.0,
                ..FELL
            }),
            Ruling::Ease
        );
        let pace = Standing { floor, age, ..FELL };
        assert_eq!(doubt.rule(pace), ruling, "{pace:?}");
    }
}
