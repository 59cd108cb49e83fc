//! Any text gives a throttle or a budget the rate that it spells, or an error that names the field.

#![no_main]

use backoff_core::Budget;
use backoff_throttle::Throttle;
use libfuzzer_sys::fuzz_target;
use serde_json::{from_value, json};

fn pace_of(rate: &str) -> Option<f64> {
    let budget = from_value::<Budget>(json!({ "capacity": 10, "ratio": 0.1, "floor": rate }));
    if let Err(error) = budget {
        assert!(error.to_string().contains("floor"), "{error}");
    }
    match from_value::<Throttle>(json!({ "max_requests": rate })) {
        Ok(throttle) => throttle.pace(),
        Err(error) => {
            assert!(error.to_string().contains("`max_requests`"), "{error}");
            None
        }
    }
}

fuzz_target!(|input: (u64, u16, u8, &str)| {
    let (amount, seconds, at, damage) = input;
    let mut rate = format!(
        "{amount}{}{seconds}s",
        ["/", " per ", " / "][usize::from(at) % 3]
    );
    let spelt = (amount > 0 && seconds > 0).then(|| amount as f64 / f64::from(seconds));
    assert_eq!(pace_of(&rate), spelt, "{rate}");

    rate.insert_str(usize::from(at) % rate.len(), damage);
    for pace in [&rate, damage].into_iter().filter_map(pace_of) {
        assert!(pace.is_finite() && pace > 0.0);
    }
});
