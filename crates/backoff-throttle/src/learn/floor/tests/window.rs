//! Limits that are a window.

use super::*;

/// One whose server accepted so many, at `floor` a second, before the mark.
fn after_spell(accepted: f64, floor: f64) -> Meter {
    let mut meter = cruising(Unit::Request, floor, SETTLED);
    meter.spell.0 = accepted;
    meter
}

#[test]
fn long_refusal_after_a_spell_of_eight_shows_a_window_twice_as_long() {
    for (accepted, floor, shut, window) in [
        (8.0, 10.0, 3.0, Some(6.0)),
        (7.0, 10.0, 3.0, None),
        (8.0, 10.0, 2.5, None),
        // At a slow pace, it must also be over eight gaps.
        (8.0, 2.0, 4.0, None),
        (8.0, 2.0, 5.0, Some(10.0)),
        // No window is over a minute.
        (8.0, 10.0, 62.5, Some(60.0)),
    ] {
        let mut meter = after_spell(accepted, floor);
        meter.shut_until(at(shut));
        assert_eq!(
            meter.window(at(shut)),
            window,
            "{accepted} at {floor}, shut for {shut}"
        );
    }
}

#[test]
fn window_is_believed_for_five_of_its_lengths() {
    let mut meter = after_spell(8.0, 10.0);
    meter.shut_until(at(3.0));
    assert_eq!(meter.window(at(32.9)), Some(6.0));
    assert_eq!(meter.window(at(33.0)), None);
    assert_eq!(meter.window(at(34.0)), None);
}

#[test]
fn known_window_is_renewed_after_any_spell_and_never_shrinks() {
    for (shut, length) in [(3.0, 10.0), (8.0, 16.0)] {
        let mut meter = after_spell(1.0, 10.0);
        meter.window = Some((10.0, at(20.0)));
        meter.shut_until(at(shut));
        assert_eq!(meter.window(at(50.0)), Some(length));
    }
}

#[test]
fn outage_is_a_lull_and_ends_belief_in_a_window() {
    let mut meter = after_spell(8.0, 10.0);
    meter.window = Some((10.0, Duration::MAX));
    meter.shut_until(at(63.0));
    assert_eq!((meter.window(at(63.0)), meter.mark.lull), (None, 63.0));
}

#[test]
fn callers_hasten_through_a_window_unless_they_took_long_over_many() {
    let haste = Curve::Search {
        from: 30.0,
        flat: 10.0,
    };
    let under = |floor: f64| Curve::Cruise {
        floor,
        depth: 0.0,
        round: 300.0,
    };
    for (spell, curve) in [
        ((30.0, 12.0), haste),
        ((29.0, 13.0), haste),
        // 3% under what was accepted in the window, or in the spell if that was longer.
        ((30.0, 13.0), under(0.485)),
        ((240.0, 120.0), under(1.94)),
    ] {
        let mut meter = cruising(Unit::Request, 5.0, SETTLED);
        meter.spell = spell;
        meter.fit(60.0, NO_BURST, at(0.0));
        assert_eq!(meter.curve, curve, "after {spell:?}");
    }
}

#[test]
fn search_is_not_fitted_to_a_window() {
    let mut meter = searching(Unit::Request);
    meter.spell = (240.0, 120.0);
    meter.fit(60.0, NO_BURST, at(0.0));
    assert_eq!((meter.floor(), meter.pace()), (None, None));
}
