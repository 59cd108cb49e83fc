//! What must hold of every case, once its calls have ended.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::forms::Shown;
use super::server::{HANG, KEY, LATENCY, Record};
use super::setup::{Act, Bound, Call, Form, Guard, Health, LATE_CALLS, Medium, Stopping};
use super::world::{UNGUARDED, World};
use crate::secs;

#[derive(Debug)]
pub struct Ended {
    /// `None` if it was dropped.
    pub result: Option<Shown>,
    pub took: Duration,
}

pub fn check(world: &World, ends: &[Ended]) {
    let records = world.sites.each_ref().map(|site| site.server.records());
    for (call, end) in world.setup.calls.iter().zip(ends) {
        let own = records.iter().flatten().filter(|it| it.call == call.id);
        let acts: Vec<Act> = own.map(|it| it.act).collect();
        write_is_processed_at_most_once(call, &acts);
        call_ends_within_its_bounds(world, call, end, &acts);
        success_is_real_and_no_call_is_lost(world, call, end, &acts);
    }
    no_known_limit_is_passed(world, &records);
    permits_and_tokens_come_back(world, &records);
    key_is_never_shown(world, ends);
    healthy_server_is_never_opened(world);
    dead_server_is_left(world, &records[0]);
}

fn write_is_processed_at_most_once(call: &Call, acts: &[Act]) {
    let times = acts.iter().filter(|act| act.is_processed()).count();
    assert!(
        call.guard == Guard::Nothing || times <= 1,
        "a write was repeated: {acts:?} for {call:?}"
    );
}

fn call_ends_within_its_bounds(world: &World, call: &Call, end: &Ended, acts: &[Act]) {
    let was_dropped = matches!(call.stopping, Stopping::Dropped(_));
    assert!(end.result.is_some() || was_dropped, "no end: {call:?}");
    if let Bound::Attempts(attempts) = call.bound {
        let most = attempts + UNGUARDED.get_max_retries().unwrap();
        assert!(
            acts.len() <= most as usize,
            "too many attempts: {acts:?} for {call:?}"
        );
    }
    let overrun = match call.form {
        _ if world.setup.medium == Medium::Loopback => secs(20),
        // They cannot drop an attempt.
        Form::Loop | Form::Blocking | Form::BlockingFailover => HANG,
        // The body is read after the call.
        Form::HttpLayer | Form::GrpcLayer => LATENCY,
        _ => Duration::ZERO,
    };
    let is_late = (call.timeout).is_some_and(|limit| end.took > limit + overrun);
    assert!(
        !is_late || end.result.is_none(),
        "past its timeout: {end:?} for {call:?}"
    );
}

fn success_is_real_and_no_call_is_lost(world: &World, call: &Call, end: &Ended, acts: &[Act]) {
    let is_ok = end.result == Some(Ok(()));
    assert!(
        !is_ok || acts.contains(&Act::Answers),
        "a false success: {acts:?} for {call:?}"
    );

    let is_healthy =
        (world.setup.places.iter()).all(|it| it.health == Health::Always(Act::Answers));
    let is_patient = matches!(call.bound, Bound::Attempts(_))
        && (call.timeout, call.attempt_timeout, call.stopping) == (None, None, Stopping::Never);
    assert!(
        is_ok || !is_healthy || !is_patient,
        "a lost call: {end:?} for {call:?}"
    );
}

fn no_known_limit_is_passed(world: &World, records: &[Vec<Record>; 2]) {
    for (place, records) in world.setup.places.iter().zip(records) {
        for (index, latest) in records.iter().enumerate() {
            let (so_far, now) = (&records[..=index], latest.began);
            let within = |period: Duration| so_far.iter().filter(move |it| it.began + period > now);
            for &(most, period) in &place.max_requests {
                let sent = within(period).count() as u64;
                assert!(
                    sent <= most,
                    "over a limit: {sent} requests in {period:?}, by {latest:?}"
                );
            }
            if let Some((most, period)) = place.max_cost {
                let cost: u64 = within(period)
                    .map(|it| world.setup.calls[it.call].cost)
                    .sum();
                assert!(
                    cost <= most,
                    "over a limit: a cost of {cost}, by {latest:?}"
                );
            }
            // A server on a socket cannot tell when its caller left.
            if let Some(most) = place
                .max_running
                .filter(|_| world.setup.medium != Medium::Loopback)
            {
                let running = so_far
                    .iter()
                    .filter(|it| it.ended.is_none_or(|end| end > now))
                    .count();
                assert!(
                    running <= most,
                    "over a limit: {running} at once, by {latest:?}"
                );
            }
        }
    }
}

fn permits_and_tokens_come_back(world: &World, records: &[Vec<Record>; 2]) {
    for site in &world.sites {
        let left = (site.throttle.running(), site.throttle.waiting());
        assert_eq!(left, (0, 0), "a throttle's permit or place is lost");
    }
    let (counter, capacity) = (&world.counter, world.capacity.available_permits());
    assert_eq!(
        capacity, world.setup.capacity,
        "a service's capacity is lost"
    );
    let (admitted, ended) = (counter.admitted.load(Relaxed), counter.ended.load(Relaxed));
    assert_eq!(admitted, ended, "a gate's permit is lost");
    if world.setup.medium != Medium::Loopback {
        let sent: usize = records.iter().map(Vec::len).sum();
        assert_eq!(
            counter.made.load(Relaxed),
            sent,
            "a gate is not passed once for each attempt"
        );
    }
    let spent = (world.setup.budget - world.budget.available()) as usize;
    let retries = counter.retries.load(Relaxed);
    assert!(
        spent <= retries,
        "a token is lost: {spent} for {retries} retries"
    );
}

fn key_is_never_shown(world: &World, ends: &[Ended]) {
    let errors = ends.iter().filter_map(|end| end.result.clone()?.err());
    for text in errors.chain([world.log.text(), format!("{:?}", world.failover)]) {
        // A key that is cut short has leaked too.
        let leak = text.lines().find(|line| line.contains(&KEY[..16]));
        assert_eq!(leak, None, "the key is shown");
    }
}

fn healthy_server_is_never_opened(world: &World) {
    // On real time, a busy machine can make any server too slow.
    let is_timely = world.setup.medium != Medium::Loopback;
    for (place, site) in world.setup.places.iter().zip(&world.sites) {
        let is_opened = site.breaker.times_opened() > 0;
        assert!(
            !(is_opened && is_timely && place.health.is_up()),
            "a healthy server was opened: {place:?}"
        );
    }
}

fn dead_server_is_left(world: &World, records: &[Record]) {
    let callers = records.iter().map(|it| it.call);
    let late: HashSet<usize> = callers.filter(|id| *id >= world.setup.together).collect();
    let count = late.len();
    assert!(
        count <= LATE_CALLS / 2,
        "a dead server is not left: {count} of {LATE_CALLS} went there"
    );
}
