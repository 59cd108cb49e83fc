//! The server of a load.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use backoff_core::{Reason, Verdict};
use rand_distr::Exp1;

use super::run::Run;
use super::{Hints, Load, Trouble};
use crate::limit::Limiter;
use crate::world::World;

pub(super) struct Server<'a> {
    load: &'a Load,
    world: &'a World,
    state: RefCell<State>,
    pub(super) run: RefCell<Run>,
}

struct State {
    /// Each limiter, and whether it counts cost.
    limiters: Vec<(Limiter, bool)>,
    /// When each accepted call ends. The server does its work even if the caller has gone.
    running: BinaryHeap<Reverse<Duration>>,
    stranger_at: f64,
    strays: usize,
    rejection_heard: bool,
}

impl<'a> Server<'a> {
    pub(super) fn new(load: &'a Load, world: &'a World) -> Self {
        let requests = load.requests.into_iter().flatten();
        let requests = requests.map(|it| (Limiter::new(it, 1.0), false));
        let cost = (load.cost).map(|it| (Limiter::new(it, load.costs.largest()), true));
        let state = State {
            limiters: requests.chain(cost).collect(),
            running: BinaryHeap::new(),
            stranger_at: 0.0,
            strays: 0,
            rejection_heard: false,
        };
        Self {
            load,
            world,
            state: RefCell::new(state),
            run: RefCell::default(),
        }
    }

    /// Answers a call from that process, and returns how long it took.
    pub(super) async fn call(&self, process: usize, job: usize, cost: u64) -> Result<f64, Verdict> {
        let (time, spread) = (self.world.now().as_secs_f64(), 0.5 + self.world.chance());
        let (took, lag) = (self.load.call * spread, self.load.rejection * spread);
        let answer = (self.trouble(time, job, lag)).and_then(|()| {
            self.admit(time, cost as f64, took)
                .map_err(|wait| (wait, lag))
        });
        let Err((wait, lag)) = answer else {
            self.run.borrow_mut().accepted.push((time, process));
            self.world.sleep(Duration::from_secs_f64(took)).await;
            let fails = self.world.chance() < self.load.errors;
            return (!fails)
                .then_some(took)
                .ok_or(Verdict::retry(Reason::ServerError));
        };
        self.run.borrow_mut().rejected.push(time);
        self.run.borrow_mut().first_wave += usize::from(!self.state.borrow().rejection_heard);
        self.world.sleep(Duration::from_secs_f64(lag)).await;
        self.state.borrow_mut().rejection_heard = true;
        let hint = match self.load.hints {
            Hints::None => 0.0,
            // The limiter's margin must not round a whole second up to two.
            Hints::Seconds => (wait - 1e-6).ceil().max(1.0),
            Hints::Exact => wait,
            Hints::Always(seconds) => seconds.into(),
        };
        Err(Verdict::retry(Reason::RateLimited).after(Duration::from_secs_f64(hint.min(60.0))))
    }

    /// Rejects an attempt for no limit, with the true wait and how long that takes to come back.
    fn trouble(&self, time: f64, job: usize, lag: f64) -> Result<(), (f64, f64)> {
        let strays = &mut self.state.borrow_mut().strays;
        match self.load.trouble {
            Trouble::Noise(share) if self.world.chance() < share => Err((1.0, lag)),
            Trouble::Spells {
                share,
                every,
                length,
            } if every - time % every < length && self.world.chance() < share => {
                Err((every - time % every, lag))
            }
            Trouble::Refused(refused) if job == refused => Err((1.0, lag)),
            Trouble::Strays(late) if [1.0, 3.0].get(*strays).is_some_and(|due| time >= *due) => {
                *strays += 1;
                Err((1.0, if *strays == 2 { late } else { lag }))
            }
            _ => Ok(()),
        }
    }

    fn admit(&self, time: f64, cost: f64, took: f64) -> Result<(), f64> {
        let (state, scale) = (&mut *self.state.borrow_mut(), self.load.scale_at(time));
        while let (Trouble::Stranger(rate), true) = (self.load.trouble, state.stranger_at <= time) {
            _ = state.limiters[0].0.take(state.stranger_at);
            state.stranger_at += self.world.draw::<f64>(Exp1) / rate;
        }
        let now = self.world.now();
        while state.running.peek().is_some_and(|end| end.0 <= now) {
            state.running.pop();
        }
        let most = self.load.running.map(|most| (most as f64 * scale).ceil());
        let is_full = most.is_some_and(|most| state.running.len() as f64 >= most);
        let full_for = (state.running.peek().filter(|_| is_full)).map(|end| end.0 - now);

        let amount = |is_cost: bool| if is_cost { cost } else { 1.0 };
        let waits = state.limiters.iter_mut().filter_map(|(limiter, is_cost)| {
            limiter.scale = scale;
            limiter.check(time, amount(*is_cost)).err()
        });
        let wait = waits
            .chain(full_for.map(|it| it.as_secs_f64()))
            .reduce(f64::max);
        let share = wait.map_or(1.0, |_| self.load.penalty);
        (state.limiters.iter_mut()).for_each(|(it, is_cost)| it.spend(share * amount(*is_cost)));
        if wait.is_none() && most.is_some() {
            state
                .running
                .push(Reverse(now + Duration::from_secs_f64(took)));
        }
        self.run.borrow_mut().limited += usize::from(wait.is_some());
        wait.map_or(Ok(()), Err)
    }
}
