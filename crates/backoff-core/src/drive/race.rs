//! A hedged attempt: it runs alone until its delay, and then beside a second. To the form that drives
//! it, this is one attempt, which ends as the last of the two does.

use core::task::{Context, Poll, ready};
use core::time::Duration;
use std::boxed::Box;

use super::driver::{Parts, Setback};
use crate::call::{Attempt, Expiry, Failure, InFlight, Live};
use crate::failure::Stop;
use crate::gate::hedge::Mark;
use crate::options::{Options, Output, Watch};
use crate::time::{Clock, Timer, nanos};

/// A hedge that finds no room asks once more after this, by when a fleet has fetched a permit.
const SECOND_CHANCE: Duration = Duration::from_millis(50);

/// What a form of call races: attempts of the type `A`.
pub(super) trait Contest<A, E> {
    type Prize;

    /// Whether an attempt could be sent now. If none is then begun, it is told to `release`.
    fn is_ready(&mut self, _cx: &mut Context<'_>) -> bool {
        true
    }

    fn release(&mut self) {}

    fn begin(&mut self, attempt: Attempt) -> A;

    fn poll<C: Clock, O: Options<E>, M: Output<E>>(
        &mut self,
        runner: &mut Runner<A>,
        call: &mut Live<'_, C, E, O, M>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Self::Prize, Failure<E>>>;
}

pub(super) struct Runner<A> {
    pub(super) attempt: A,
    pub(super) flight: InFlight,
    /// Whether it has shown a sign of life since that was last noted, and when that was.
    pub(super) is_alive: bool,
    heard: Duration,
    is_hedge: bool,
}

pub(super) struct Race<A> {
    /// The one that the call has turned to. Once the race is over, it is the one that ended it.
    lead: Runner<A>,
    other: Option<Runner<A>>,
    delay: Option<Duration>,
    /// `None` once the hedge has been begun or skipped.
    mark: Option<Mark>,
    second_chance: Option<Duration>,
    alarm_at: Option<Duration>,
}

impl<A> Runner<A> {
    const fn new(attempt: A, flight: InFlight, is_hedge: bool) -> Self {
        Self {
            attempt,
            flight,
            is_alive: false,
            heard: flight.began(),
            is_hedge,
        }
    }
}

impl<A> Race<A> {
    /// Begins with the attempt that `first` makes, unless the call has no hedge.
    pub(super) fn begin<C: Clock, E, O: Options<E>, M: Output<E>>(
        call: &Live<'_, C, E, O, M>,
        (attempt, flight): (Attempt, InFlight),
        first: impl FnOnce(Attempt) -> A,
    ) -> Option<Box<Self>> {
        let hedge = call.limits().hedge?;
        Some(Box::new(Self {
            delay: hedge.delay(),
            mark: Some(hedge.begin(attempt.number() > 1)),
            lead: Runner::new(first(attempt), flight, false),
            other: None,
            second_chance: Some(SECOND_CHANCE),
            alarm_at: None,
        }))
    }

    pub(super) const fn flight(&self) -> InFlight {
        self.lead.flight
    }

    /// `idle` is a stream's limit on each attempt's silence.
    pub(super) fn poll<
        T: Timer,
        E,
        O: Options<E>,
        M: Output<E>,
        W: Watch<T::Sleep>,
        X: Contest<A, E>,
    >(
        &mut self,
        contest: &mut X,
        idle: Option<Duration>,
        driver: &mut Parts<'_, T, E, O, M, W>,
        cx: &mut Context<'_>,
    ) -> Poll<Result<X::Prize, Setback<E>>> {
        loop {
            let (cancelled, now) = (driver.is_cancelled(cx), driver.timer.now());
            let (call, mut soonest) = (&mut driver.call(), None);
            for _ in 0..=usize::from(self.other.is_some()) {
                let failure = match contest.poll(&mut self.lead, call, cx) {
                    Poll::Ready(Ok(prize)) => {
                        self.win(call, now);
                        return Poll::Ready(Ok(prize));
                    }
                    Poll::Ready(Err(failure)) => failure,
                    Poll::Pending => match self.next_expiry(call, idle, now) {
                        Some((Duration::ZERO, Expiry::Attempt)) => {
                            Failure::TimedOut { silence: None }
                        }
                        next => {
                            soonest = soonest.into_iter().chain(next.map(|it| it.0)).min();
                            self.switch(call);
                            continue;
                        }
                    },
                };
                self.learn_if_slow(&self.lead, call, now);
                let Some(other) = self.other.take() else {
                    return Poll::Ready(Err(Setback::Failed(failure)));
                };
                let flight = { core::mem::replace(&mut self.lead, other) }.flight;
                call.outlive(flight, failure, &mut self.lead.flight);
            }

            let is_late = call.timeout_left() == Some(Duration::ZERO);
            if let Some(stop) = cancelled
                .then_some(Stop::Cancelled)
                .or(is_late.then_some(Stop::Deadline))
            {
                self.learn_if_slow(&self.lead, call, now);
                self.dismiss_other(call, stop, now);
                return Poll::Ready(Err(Setback::Stopped(stop)));
            }
            let age = nanos::sub(now, self.lead.flight.began());
            let hedge_in = self
                .mark
                .and(self.delay)
                .map(|delay| nanos::sub(delay, age));
            match soonest.into_iter().chain(hedge_in).min() {
                _ if hedge_in == Some(Duration::ZERO) => self.hedge(contest, call, now, cx),
                Some(wait) => {
                    ready!(driver.poll_alarm(nanos::add(now, wait), &mut self.alarm_at, cx))
                }
                None => return Poll::Pending,
            }
        }
    }

    fn next_expiry<C: Clock, E, O: Options<E>, M: Output<E>>(
        &mut self,
        call: &Live<'_, C, E, O, M>,
        idle: Option<Duration>,
        now: Duration,
    ) -> Option<(Duration, Expiry)> {
        if core::mem::take(&mut self.lead.is_alive) {
            self.lead.heard = now;
        }
        let silence = nanos::sub(now, self.lead.heard);
        call.next_expiry(
            &self.lead.flight,
            idle.map(|limit| nanos::sub(limit, silence)),
        )
    }

    /// Begins the hedge, or skips it.
    fn hedge<C: Clock, E, O: Options<E>, M: Output<E>>(
        &mut self,
        contest: &mut impl Contest<A, E>,
        call: &mut Live<'_, C, E, O, M>,
        now: Duration,
        cx: &mut Context<'_>,
    ) {
        let mark = self
            .mark
            .take()
            .filter(|_| call.may_hedge(&self.lead.flight));
        if !(mark.zip(call.limits().hedge)).is_some_and(|(mark, hedge)| hedge.take(mark, now)) {
            return;
        }
        let admitted = (contest.is_ready(cx)).then(|| call.admit_hedge(&|| cx.waker().clone()));
        let Some((attempt, flight)) = admitted.flatten() else {
            call.limits().hedge.inspect(|hedge| hedge.give_back());
            if let Some(wait) = self.second_chance.take() {
                let age = nanos::sub(now, self.lead.flight.began());
                (self.mark, self.delay) = (mark, Some(nanos::add(age, wait)));
            }
            return contest.release();
        };
        let _entered = call.enter();
        self.other = Some(Runner::new(contest.begin(attempt), flight, true));
        call.switch();
    }

    fn switch<C: Clock, E, O: Options<E>, M: Output<E>>(
        &mut self,
        call: &mut Live<'_, C, E, O, M>,
    ) {
        if let Some(other) = &mut self.other {
            core::mem::swap(&mut self.lead, other);
            call.switch();
        }
    }

    fn win<C: Clock, E, O: Options<E>, M: Output<E>>(
        &mut self,
        call: &mut Live<'_, C, E, O, M>,
        now: Duration,
    ) {
        if self.lead.is_hedge {
            call.hedge_won();
        } else if let Some(hedge) = call.limits().hedge {
            hedge.learn(nanos::sub(now, self.lead.flight.began()));
            self.other.iter().for_each(|_| hedge.lost());
        }
        self.dismiss_other(call, Stop::Cancelled, now);
    }

    fn dismiss_other<C: Clock, E, O: Options<E>, M: Output<E>>(
        &mut self,
        call: &mut Live<'_, C, E, O, M>,
        stop: Stop,
        now: Duration,
    ) {
        if let Some(other) = self.other.take() {
            self.learn_if_slow(&other, call, now);
            // It is dropped before its gates hear of it.
            drop(other.attempt);
            call.dismiss(&other.flight, stop);
        }
    }

    /// A first attempt that gave no answer still counts as slow, if it outlasted the delay.
    fn learn_if_slow<C: Clock, E, O: Options<E>, M: Output<E>>(
        &self,
        runner: &Runner<A>,
        call: &Live<'_, C, E, O, M>,
        now: Duration,
    ) {
        let time = nanos::sub(now, runner.flight.began());
        if !runner.is_hedge && self.delay.is_some_and(|delay| time >= delay) {
            call.limits().hedge.inspect(|hedge| hedge.learn(time));
        }
    }
}
