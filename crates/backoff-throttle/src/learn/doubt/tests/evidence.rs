//! What makes a run, and what proves a limit.

use super::*;

#[test]
fn noise_counts_from_over_two_percent() {
    assert!(!noisy(0.02).is_noisy());
    assert!(noisy(0.021).is_noisy());
}

#[test]
fn the_more_noise_the_longer_a_run_must_be() {
    // At a fifth, the first is evidence of ln 6 and each one after it of ln 3.
    for (noise, run) in [(0.0, 3), (0.02, 3), (0.2, 8)] {
        let mut doubt = noisy(noise);
        reject(&mut doubt, run - 1);
        assert!(!doubt.is_run(), "at a noise of {noise}");
        reject(&mut doubt, 1);
        assert!(doubt.is_run(), "at a noise of {noise}");
    }
}

#[test]
fn accepted_attempts_break_a_run_but_earn_no_credit() {
    for (between, is_run) in [(2, true), (3, false)] {
        let mut doubt = Doubt::new();
        accept(&mut doubt, 100);
        reject(&mut doubt, 2);
        accept(&mut doubt, between);
        reject(&mut doubt, 1);
        assert_eq!(doubt.is_run(), is_run, "with {between} between");
    }
}

#[test]
fn only_the_first_attempt_after_a_hold_goes_on_the_run() {
    for (was_run, accepted, is_run) in [(true, 0, true), (true, 1, false), (false, 0, false)] {
        let mut doubt = Doubt::new();
        doubt.set_alarm(was_run);
        doubt.scout();
        accept(&mut doubt, accepted);
        reject(&mut doubt, 1);
        assert_eq!(
            doubt.is_run(),
            is_run,
            "{was_run}, then {accepted} accepted"
        );
    }
}

#[test]
fn unbroken_rejections_stop_being_noise_at_one_in_a_hundred_thousand() {
    // Less noise than a half is given the benefit of a half.
    for (noise, wall) in [(0.2, 17), (0.5, 17), (0.8, 52)] {
        let mut doubt = Doubt {
            strikes: 2,
            ..noisy(noise)
        };
        reject(&mut doubt, wall - 1);
        accept(&mut doubt, 1);
        reject(&mut doubt, wall - 1);
        assert_eq!(doubt.noise(), noise);
        reject(&mut doubt, 1);
        assert_eq!(
            (doubt.noise(), doubt.is_run(), doubt.strikes),
            (0.0, true, 0)
        );
    }
}

#[test]
fn run_may_be_chance_until_a_limit_is_believed_or_inherited() {
    let mut doubt = Doubt::new();
    assert!(doubt.may_be_chance());
    doubt.inherit();
    assert!(!doubt.may_be_chance());
    assert!(
        !Doubt {
            believes: true,
            ..Doubt::new()
        }
        .may_be_chance()
    );
}

#[test]
fn eighth_unbroken_rejection_proves_a_limit_if_that_is_a_third_of_those_running() {
    for (nth, running, may_be_chance, is_proven) in [
        (7, 1, true, false),
        (8, 1, false, true),
        (8, 26, false, true),
        (8, 27, false, false),
        (9, 27, false, true),
    ] {
        let mut doubt = Doubt::new();
        reject(&mut doubt, nth - 1);
        doubt.weigh(running);
        assert_eq!(
            (doubt.may_be_chance(), doubt.is_proven),
            (may_be_chance, is_proven),
            "rejection {nth} among {running}"
        );
    }
}

#[test]
fn nothing_proves_a_limit_while_an_undone_slowdown_is_remembered() {
    let mut doubt = Doubt {
        patience: 48,
        ..Doubt::new()
    };
    reject(&mut doubt, 10);
    doubt.weigh(1);
    assert!(!doubt.is_proven);
}

#[test]
fn proof_explains_the_rejections_before_it_but_not_those_after() {
    let mut doubt = Doubt::new();
    for counted in [0, 7] {
        reject(&mut doubt, 7);
        doubt.weigh(1);
        assert_eq!(doubt.tally.rejections, counted);
    }
}

#[test]
fn proof_explains_rejections_from_before_a_slowdown() {
    for (is_proven, counted) in [(false, 1), (true, 0)] {
        let mut doubt = Doubt {
            is_proven,
            ..Doubt::new()
        };
        doubt.rejected_too();
        assert_eq!(doubt.tally.rejections, counted);
    }
}

#[test]
fn acquittal_ends_the_run_and_the_proof() {
    let mut doubt = Doubt::new();
    reject(&mut doubt, 7);
    doubt.weigh(1);
    doubt.acquit();
    assert!(!doubt.is_run() && !doubt.is_proven);
}
