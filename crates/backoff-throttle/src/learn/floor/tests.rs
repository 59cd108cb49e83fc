//! Every meter here is marked at [`at(0.0)`](at), with nothing sent.

mod cruise;
mod measure;
mod stock;
mod window;

use std::time::Duration;

use super::{Curve, Meter, Refusal, Scale, Unit};
use crate::caller::assert_near;

/// A server with no burst has nothing in hand when it refuses.
const NO_BURST: Scale = Scale {
    usual: 1.0,
    bulky: 1.0,
    burst: 0.0,
    lag: 0.0,
};

/// Rounds along a cruise.
const RESTING: f64 = 0.5;
const SETTLED: f64 = 2.0;
const OUTGROWN: f64 = 3.0;

/// So many seconds after the mark, which is not the clock's zero.
fn at(seconds: f64) -> Duration {
    Duration::from_secs_f64(100.0 + seconds)
}

fn refusal(sent: f64, seconds: f64) -> Refusal {
    Refusal {
        at: at(seconds),
        sent,
        weight: 1.0,
        hint: None,
    }
}

fn searching(unit: Unit) -> Meter {
    Meter::new(unit, at(0.0))
}

/// It has no pace, so that none bounds or raises the next floor.
fn cruising(unit: Unit, floor: f64, rounds: f64) -> Meter {
    let mut meter = searching(unit);
    meter.curve = Curve::Cruise {
        floor,
        depth: 0.1,
        round: 1.0,
    };
    (meter.rounds, meter.measured) = (rounds, Some(floor));
    meter
}

/// The floor after a rejection, where there is no noise.
fn slow(meter: &mut Meter, refusal: Refusal, scale: Scale) -> f64 {
    meter.slow(refusal, 0.0, scale, refusal.at);
    meter.floor().unwrap()
}
