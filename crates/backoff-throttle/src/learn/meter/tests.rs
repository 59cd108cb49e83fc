use super::{Curve, Meter, Scale, Unit};
use crate::caller::{assert_near, ms};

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
