mod evidence;
mod ruling;

use super::{Doubt, Ruling, Standing, Tally};

fn noisy(noise: f64) -> Doubt {
    Doubt {
        noise,
        ..Doubt::new()
    }
}

fn accept(doubt: &mut Doubt, attempts: u32) {
    for _ in 0..attempts {
        doubt.sent();
        doubt.succeeded();
    }
}

fn reject(doubt: &mut Doubt, attempts: u32) {
    for _ in 0..attempts {
        doubt.sent();
        doubt.rejected();
    }
}
