use super::super::caller::ms;
use super::{Allowance, Window};

/// Attempts that cost 1 each, at these times.
fn window(period: u64, times: impl IntoIterator<Item = u64>) -> Window {
    let (amount, period) = (1_000, ms(period));
    let mut window = Window::default();
    for at in times {
        window.take(Some(Allowance { amount, period }), 1, ms(at));
    }
    window
}

#[test]
fn attempt_counts_as_spent_for_exactly_one_period() {
    let window = window(1_000, [0, 0, 1, 400]);
    for (now, spent) in [(999, 4.0), (1_000, 2.0), (1_001, 1.0), (1_400, 0.0)] {
        assert_eq!(window.spent(ms(now)), spent, "at {now}");
    }
}

#[test]
fn crowded_window_keeps_close_attempts_until_the_later_one_ends() {
    // The attempt at 255 is the 256th, and a 256th of the period is a second.
    let period = 256_000;
    let window = window(period, (0..=255).chain([1_255, 1_256]));
    for (after, spent) in [(253, 4.0), (254, 3.0), (1_254, 3.0), (1_255, 1.0)] {
        assert_eq!(window.spent(ms(period + after)), spent, "{after} after");
    }
}
