//! How a case is drawn from its seed.

use backoff_tokio::{Priority, Reason};
use fastrand::Rng;

use super::setup::{
    Act, Bound, Call, Form, Guard, Health, LATE_CALLS, Medium, Place, Setup, Stopping,
};
use crate::{ms, secs};

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn maybe<T: Copy>(rng: &mut Rng, choices: &[T]) -> Option<T> {
    rng.bool().then(|| pick(rng, choices))
}

impl Form {
    fn all(medium: Medium) -> &'static [Self] {
        use Form::*;
        match medium {
            Medium::Paused => &[
                Plain,
                WithSettings,
                Loop,
                Stream,
                Failover,
                FailoverStream,
                CallsLayer,
                HttpLayer,
                GrpcLayer,
            ],
            Medium::Blocking => &[Blocking, BlockingFailover],
            Medium::Loopback => &[Reqwest, Middleware, ReqwestFailover],
        }
    }
}

impl Place {
    fn draw(rng: &mut Rng, medium: Medium) -> Self {
        let (healthy, act) = (Health::Always(Act::Answers), pick(rng, &Act::FAILURES));
        let (always, sometimes) = (Health::Always(act), Health::Sometimes(act));
        let health = pick(
            rng,
            &[healthy, healthy, always, always, sometimes, Health::Erratic],
        );
        // On real time, only a period longer than the case is free of the network's delays.
        let (short, long) = match medium {
            Medium::Loopback => (secs(600), secs(1200)),
            Medium::Paused | Medium::Blocking => (secs(1), secs(10)),
        };
        let requests = [
            maybe(rng, &[(5, short), (20, short)]),
            maybe(rng, &[(30, long)]),
        ];
        Self {
            health,
            max_requests: requests.into_iter().flatten().collect(),
            max_cost: maybe(rng, &[(30, short), (100, short)]),
            max_running: maybe(rng, &[1, 2, 5]),
        }
    }
}

impl Call {
    fn draw(rng: &mut Rng, id: usize, forms: &[Form]) -> Self {
        use Reason::*;
        let (after, never) = (ms(rng.u64(..150) * 10), Stopping::Never);
        let form = pick(rng, forms);
        let can_hedge = !matches!(form, Form::Loop | Form::Blocking | Form::BlockingFailover);
        Self {
            id,
            form,
            delay: pick(rng, &[ms(0), ms(0), ms(70), ms(400), ms(1500)]),
            cost: rng.u64(1..=10),
            bound: match rng.u32(..5) {
                0 => Bound::Deadline(secs(2)),
                attempts => Bound::Attempts(attempts),
            },
            guard: pick(
                rng,
                &[
                    Guard::Nothing,
                    Guard::Nothing,
                    Guard::Request,
                    Guard::Request,
                    Guard::Only,
                    Guard::Except,
                ],
            ),
            policy_for: pick(
                rng,
                &[
                    Other,
                    Timeout,
                    Network,
                    ServerError,
                    RateLimited,
                    StreamIncomplete,
                ],
            ),
            timeout: maybe(rng, &[ms(300), secs(1), secs(20)]),
            attempt_timeout: maybe(rng, &[ms(200), secs(1)]),
            stopping: pick(
                rng,
                &[
                    never,
                    never,
                    never,
                    Stopping::Cancelled(after),
                    Stopping::Dropped(after),
                ],
            ),
            twice: rng.bool(),
            priority: maybe(rng, &[Priority::Low, Priority::High]).unwrap_or_default(),
            tenant: maybe(rng, &[1, 2, 3]),
            hedge: maybe(rng, &[ms(10), ms(150)]).filter(|_| can_hedge),
        }
    }
}

impl Setup {
    pub fn draw(medium: Medium, seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let places = [Place::draw(rng, medium), Place::draw(rng, medium)];
        // Some cases have one form, so that no other can hide what it fails to tell the gates.
        let (all, one) = (Form::all(medium), [pick(rng, Form::all(medium))]);
        let forms = if rng.bool() { all } else { &one };
        let (together, has_breaker) = (rng.usize(4..=24), rng.u8(..4) > 0);
        let mut calls: Vec<_> = (0..together).map(|id| Call::draw(rng, id, forms)).collect();
        for call in &mut calls {
            if medium == Medium::Loopback {
                (call.delay, call.timeout) = (call.delay / 20, Some(ms(300)));
            }
        }
        let can_leave = has_breaker && places[1].health == Health::Always(Act::Answers);
        if places[0].health.is_dead() && can_leave && medium != Medium::Loopback {
            calls.extend((together..together + LATE_CALLS).map(|id| Call {
                delay: ms(0),
                timeout: None,
                stopping: Stopping::Never,
                ..Call::draw(rng, id, forms)
            }));
        }
        Self {
            medium,
            seed,
            places,
            has_breaker,
            budget: pick(rng, &[2, 1000]),
            capacity: pick(rng, &[1, 3, 100]),
            calls,
            together,
        }
    }
}
