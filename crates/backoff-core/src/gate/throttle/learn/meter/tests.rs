use core::time::Duration;

use super::{Curve, Meter, Scale, Unit};

mod growth;
mod turns;

const REQUESTS: Scale = Scale {
    usual: 1.0,
    bulky: 1.0,
    burst: 1.0,
    lag: 0.0,
};
const COSTS: Scale = Scale {
    usual: 100.0,
    bulky: 100.0,
    burst: 100.0,
    lag: 0.0,
};

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// It keeps to `floor` for its first round.
fn cruise(floor: f64, round: f64) -> Curve {
    Curve::Cruise {
        floor,
        depth: 0.0,
        round,
    }
}

fn search(from: f64) -> Curve {
    Curve::Search { from, flat: 0.0 }
}

/// A meter of requests that begins `curve` at time zero, with nothing saved.
fn requests(curve: Curve) -> Meter {
    let mut meter = Meter::new(Unit::Request, ms(0));
    meter.begin(curve, REQUESTS, ms(0));
    meter
}

/// The same of costs, which are usually 100.
fn costs(curve: Curve) -> Meter {
    let mut meter = Meter::new(Unit::Cost, ms(0));
    meter.begin(curve, COSTS, ms(0));
    meter
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-9, "{actual} != {expected}");
}
