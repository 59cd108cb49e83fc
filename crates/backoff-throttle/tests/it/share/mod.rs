//! Members and a ledger on virtual time. The simulator has the fleets that are large, or far apart.

mod ledger;
mod members;

use std::ops::Range;
use std::task::Waker;
use std::time::Duration;

use backoff_core::gate::{Admission, Ask, Gate, Outcome, Report};
use backoff_core::{Reason, Verdict};
use backoff_throttle::Throttle;
use backoff_throttle::share::{Ledger, Member};

/// A process with one caller, whose attempts end at once.
struct Process {
    member: Member,
    pass: <Throttle as Gate>::Pass,
    /// The milliseconds between its calls. `None` while it makes none.
    pause: Option<u64>,
    cost: u64,
    is_in_touch: bool,
    /// In milliseconds: when it next asks, and when it was last exchanged.
    asks: u64,
    posted: u64,
    accepted: Vec<u64>,
    posts: usize,
}

/// Processes whose clocks are hours apart, and a bucket that holds a second's worth.
struct Fleet {
    processes: Vec<Process>,
    ledger: Ledger,
    millis: u64,
    limit: f64,
    tokens: f64,
    /// That of each rejection, or zero for none.
    hint: Duration,
    rejections: usize,
}

impl Fleet {
    fn new(processes: u64, limit: f64, throttle: fn() -> Throttle) -> Self {
        let process = |id: u64| Process {
            member: Member::new(throttle(), (id + 1) << 32, 1, Waker::noop().clone()),
            pass: Default::default(),
            pause: Some(0),
            cost: 1,
            is_in_touch: true,
            asks: 0,
            posted: 0,
            accepted: Vec::new(),
            posts: 0,
        };
        Self {
            processes: (0..processes).map(process).collect(),
            ledger: Ledger::new(0),
            millis: 0,
            limit,
            tokens: limit,
            hint: Duration::ZERO,
            rejections: 0,
        }
    }

    fn now(&self, process: usize) -> Duration {
        Duration::from_millis(self.millis + 3_600_000 * (process as u64 + 1))
    }

    fn throttle(&self, process: usize) -> &Throttle {
        self.processes[process].member.throttle()
    }

    /// Returns what each process had accepted meanwhile.
    fn run(&mut self, millis: u64) -> Vec<usize> {
        let from = self.millis;
        while self.millis < from + millis {
            self.millis += 2;
            self.tokens = self.limit.min(self.tokens + self.limit / 500.0);
            for process in 0..self.processes.len() {
                self.exchange(process);
                self.call(process);
            }
        }
        let since = |it: &Process| it.accepted.iter().filter(|at| **at > from).count();
        self.processes.iter().map(since).collect()
    }

    fn exchange(&mut self, at: usize) {
        let (now, millis) = (self.now(at), self.millis);
        let process = &mut self.processes[at];
        let is_due = process.member.due(now).map(|due| due <= now);
        if !is_due.unwrap_or(millis >= process.posted + 100) {
            return;
        }
        (process.posted, process.posts) = (millis, process.posts + 1);
        let post = process.member.post(now);
        match process.is_in_touch {
            true => (process.member).hear(
                &self.ledger.exchange(&post, Duration::from_millis(millis)),
                now,
            ),
            false => process.member.miss(now),
        }
    }

    fn call(&mut self, at: usize) {
        let now = self.now(at);
        let (clock, waker, process) = (|| now, || Waker::noop().clone(), &mut self.processes[at]);
        let throttle = process.member.throttle();
        let Some(pause) = process.pause else {
            return throttle.leave(&mut process.pass);
        };
        let ask = Ask::new(&clock, &waker).with_cost(process.cost);
        if self.millis < process.asks || throttle.admit(&mut process.pass, &ask) != Admission::Go {
            return;
        }
        let mut outcome = Outcome::Failed(Verdict::retry(Reason::RateLimited).after(self.hint));
        if self.tokens >= process.cost as f64 {
            (self.tokens, outcome) = (self.tokens - process.cost as f64, Outcome::Succeeded);
            process.accepted.push(self.millis);
        } else {
            self.rejections += 1;
        }
        throttle.end(&mut process.pass, &Report::new(outcome, Some(&clock)));
        (process.pass, process.asks) = (Default::default(), self.millis + pause);
    }

    /// The most that were accepted in any `millis`.
    fn peak(&self, millis: u64) -> usize {
        let mut all: Vec<u64> = self
            .processes
            .iter()
            .flat_map(|it| it.accepted.clone())
            .collect();
        all.sort_unstable();
        let from = |at: usize| all[at..].partition_point(|it| *it < all[at] + millis);
        (0..all.len()).map(from).max().unwrap_or(0)
    }

    fn each(&mut self, which: Range<usize>, change: fn(&mut Process)) {
        self.processes[which].iter_mut().for_each(change);
    }
}

#[track_caller]
fn assert_near(counts: &[usize], expected: usize, percent: usize) {
    let is_near = |count: &usize| count.abs_diff(expected) * 100 <= expected * percent;
    assert!(
        counts.iter().all(is_near),
        "{counts:?} are not near {expected}"
    );
}
