//! What a call keeps between its attempts, and the ways to its options.

use core::marker::PhantomData;
use core::ops::Deref;
use core::task::Waker;
use core::time::Duration;

use super::limits::Limits;
use super::option::CallOption;
use crate::failure::Reason;
use crate::gate::composed::{Composed, Visit};
use crate::gate::id::Later;
use crate::time::Clock;

pub(crate) struct State<O, M> {
    pub(super) options: O,
    pub(crate) output: M,
    pub(super) stage: Stage,
    /// When the count last started, if a deadline or a reset needed to know.
    pub(super) start: Option<Duration>,
    // The main policy's `Tally`. Apart, its fields leave room for `stage`.
    pub(super) retries: u32,
    pub(super) previous: u64,
}

/// What the call is waiting for.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub(super) enum Stage {
    Nothing,
    /// Its operation's capacity to send.
    Operation,
    Gate,
    /// A caller that had its turn asks its gates again, since that turn may be old by now.
    Confirmation,
    Retry,
}

/// A call's state `S` together with its clock and its type of error, which is what a step needs.
pub(crate) struct Call<'c, S, C, E> {
    pub(super) state: S,
    pub(super) clock: &'c C,
    error: PhantomData<fn(E)>,
}

/// A call that can take a step, and not only be read.
pub(crate) type Live<'a, C, E, O, M> = Call<'a, &'a mut State<O, M>, C, E>;

impl<O, M> State<O, M> {
    pub(crate) const fn new(options: O, output: M) -> Self {
        Self {
            options,
            output,
            stage: Stage::Nothing,
            start: None,
            retries: 0,
            previous: 0,
        }
    }

    pub(crate) fn into_parts(self) -> (O, M) {
        (self.options, self.output)
    }

    pub(crate) fn awaits_retry(&self) -> bool {
        self.stage == Stage::Retry
    }

    pub(crate) fn awaits_operation(&self) -> bool {
        self.stage == Stage::Operation
    }

    /// Whether a signal ends the wait for a retry. If not, `waker` is woken when one does.
    pub(crate) fn is_woken<E>(&mut self, waker: &Waker) -> bool
    where
        O: CallOption<E>,
    {
        self.options.is_draining(Some(&|| waker.clone())) || self.options.is_woken(waker)
    }
}

impl<'c, S, C, E, O: CallOption<E>, M> Call<'c, S, C, E>
where
    S: Deref<Target = State<O, M>>,
{
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) const fn new(state: S, clock: &'c C) -> Self {
        let error = PhantomData;
        Self {
            state,
            clock,
            error,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn limits<'a>(&'a self) -> Limits<'a>
    where
        O: 'a,
        M: 'a,
    {
        self.limits_for(None)
    }

    /// With the policy, if any, that `reason` has to itself.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn limits_for<'a>(&'a self, reason: Option<Reason>) -> Limits<'a>
    where
        O: 'a,
        M: 'a,
    {
        let mut limits = Limits {
            reason,
            ..Limits::default()
        };
        self.state.options.limit(&mut limits);
        limits
    }
}

impl<C: Clock, E, O: CallOption<E>, M> Live<'_, C, E, O, M> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn gates(&mut self) -> Composed<impl FnMut(Later<'_>, Visit<'_>)> {
        Composed::new(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |later: Later<'_>, visit: Visit<'_>| self.state.options.visit_gates(later, visit),
        )
    }
}
