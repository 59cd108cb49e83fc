//! Loads whose every trait is drawn independently, as real servers mix them.

use backoff_core::Policy;

use super::{Costs, Demand, Hints, Load, Trouble};
use crate::limit::Limit;
use crate::world::World;

impl Load {
    /// The composed load that `seed` picks. It runs for 10 to 30 minutes.
    #[must_use]
    pub fn composed(seed: u64) -> Self {
        let world = World::new(seed);
        let (rate, call) = (world.between(0.5, 50.0), world.between(0.05, 15.0));
        let always = Hints::Always(world.pick(&[1, 1, 2, 5, 5, 10, 30]));
        let mut load = Self {
            call,
            rejection: call.min(world.between(0.02, 0.2)),
            policy: world.pick(&[Policy::MODEL_CALL, Policy::MODEL_CALL.forever()]),
            timeout: world.between(30.0, 600.0),
            hints: world.pick(&[
                Hints::None,
                Hints::None,
                Hints::Seconds,
                Hints::Exact,
                always,
                always,
            ]),
            ..Self::of(demand(&world, rate, call), world.evenly(600.0, 1800.0))
        };
        load.limit(&world, rate);
        load.twist(&world, rate);
        load.disturb(&world);
        load
    }

    fn limit(&mut self, world: &World, mut rate: f64) {
        let is_on_cost = world.chance() < 0.2;
        if is_on_cost {
            let largest = world.between(20.0, 300.0);
            self.costs = world.pick(&[Costs::Spread(1.0, largest), Costs::Few(0.05, largest)]);
            rate *= self.costs.mean();
        }
        // A limit on cost has room for three of the largest jobs.
        let least = if is_on_cost {
            3.0 * self.costs.largest()
        } else {
            1.0
        } / rate;
        let (length, burst) = (
            world.between(1.0, 60.0).max(least),
            world.between(least, 60.0),
        );
        let rate_in_window = (rate * length).round().max(1.0) / length;
        let limit = match world.pick(&[0, 1, 1, 2, 3, 4]) {
            0 => return,
            1 => Limit::Bucket { rate, burst },
            2 => Limit::Window {
                rate: rate_in_window,
                length,
            },
            3 => Limit::Sliding {
                rate: rate_in_window,
                length,
            },
            _ => {
                self.running = Some((rate / self.costs.mean() * self.call).ceil() as usize);
                return;
            }
        };
        match is_on_cost {
            true => self.cost = Some(limit),
            false => self.requests[0] = Some(limit),
        }
    }

    fn twist(&mut self, world: &World, rate: f64) {
        let happens = |chance: f64| self.has_limit() && world.chance() < chance;
        let (has_second, steps, has_penalty) = (happens(0.2), happens(0.25), happens(0.15));
        if has_second {
            let (rate, length) = ((rate * world.between(1.2, 4.0)).ceil(), 1.0);
            self.requests[1] = Some(Limit::Window { rate, length });
        }
        if steps {
            let at = self.seconds * world.evenly(0.2, 0.7);
            self.steps[0] = Some((at, world.pick(&[0.25, 4.0])));
        }
        if has_penalty {
            self.penalty = world.between(0.1, 1.0);
        }
    }

    fn disturb(&mut self, world: &World) {
        let spells = Trouble::Spells {
            share: world.evenly(0.4, 1.0),
            every: world.between(30.0, 300.0),
            length: world.between(1.0, 10.0),
        };
        let noise = Trouble::Noise(world.evenly(0.0, 0.2));
        self.trouble = world.pick(&[Trouble::None, Trouble::None, noise, spells]);
        self.errors = world.pick(&[0.0, 0.0, 0.0, 0.02]);
    }
}

fn demand(world: &World, rate: f64, call: f64) -> Demand {
    // The workers could ask for up to thirty times the limit, but for no more than 200 a second.
    let asked = (rate * world.between(1.0, 30.0)).min(200.0);
    let workers = (asked * call).clamp(4.0, 500.0) as usize;
    let every = world.between(20.0, 300.0);
    let size = (rate * every * world.evenly(0.2, 0.9)).clamp(5.0, 2000.0) as usize;
    world.pick(&[
        Demand::Workers {
            workers,
            jobs: usize::MAX,
        },
        Demand::Arrivals(rate * world.evenly(0.4, 1.4)),
        Demand::Batches { size, every },
    ])
}
