//! Gates that only lead to another.

use core::convert::identity;
use core::time::Duration;

use super::{Admission, Ask, Gate, GateId, Quota, Report};
#[cfg(feature = "std")]
use super::{Gates, Permit};
use crate::failure::Stop;
use crate::time::Clock;

/// A gate as `.gate` takes it: `&G`, `Arc<G>`, or an `Option` of those, where `None` is no gate.
///
/// A gate that one call owned would be shared with nobody. Implement this for a gate of your own
/// whose clones share their state, or that serves one call by design.
#[diagnostic::on_unimplemented(
    message = "pass a `Gate` by reference or in an `Arc`, so that calls can share it",
    label = "this is a `{Self}`"
)]
pub trait SharedGate: Gate {}

/// Implements `Gate` by passing everything on to `$gate`, which is an `Option`. `$own` turns the
/// outer gate's pass into the inner one's.
macro_rules! forward_gate {
    ([$($generics:tt)*] $outer:ty, $kept:ty, |$this:ident| $gate:expr, $own:expr) => {
        impl<$($generics)*> Gate for $outer {
            type Pass = $kept;

            fn admit(&$this, pass: &mut $kept, ask: &Ask<'_>) -> Admission {
                $gate.map_or(Admission::Go, |gate| gate.admit($own(pass), ask))
            }

            fn end(&$this, pass: &mut $kept, report: &Report<'_>) {
                _ = $gate.map(|gate| gate.end($own(pass), report));
            }

            fn commit(&$this, pass: &mut $kept, clock: &dyn Clock) {
                _ = $gate.map(|gate| gate.commit($own(pass), clock));
            }

            fn reserve(&$this, pass: &mut $kept, ask: &Ask<'_>) -> Result<(), Stop> {
                $gate.map_or(Ok(()), |gate| gate.reserve($own(pass), ask))
            }

            fn covers_retry(&$this, pass: &mut $kept, ask: &Ask<'_>) -> bool {
                $gate.is_some_and(|gate| gate.covers_retry($own(pass), ask))
            }

            fn divert(&$this, pass: &mut $kept, ask: &Ask<'_>, wait: Option<Duration>) -> Option<Duration> {
                $gate?.divert($own(pass), ask, wait)
            }

            fn leave(&$this, pass: &mut $kept) {
                _ = $gate.map(|gate| gate.leave($own(pass)));
            }

            fn overhear(&$this, pass: &mut $kept, report: &Report<'_>) {
                _ = $gate.map(|gate| gate.overhear($own(pass), report));
            }

            fn hear_quota(&$this, quota: &Quota, clock: &dyn Clock) {
                _ = $gate.map(|gate| gate.hear_quota(quota, clock));
            }

            fn hear_reply(&$this, pass: &mut $kept, quotas: &[Quota], clock: &dyn Clock) {
                _ = $gate.map(|gate| gate.hear_reply($own(pass), quotas, clock));
            }

            #[cfg(feature = "std")]
            fn detach(&$this, pass: &mut $kept, clock: &dyn Clock) -> Option<Permit> {
                $gate?.detach($own(pass), clock)
            }

            fn copy_history(&$this, from: &mut $kept, to: &mut $kept) {
                _ = $gate.map(|gate| gate.copy_history($own(from), $own(to)));
            }

            fn identify(&$this, name: &mut dyn FnMut(GateId)) {
                _ = $gate.map(|gate| gate.identify(name));
            }

            fn gauges(&$this, clock: &dyn Clock, show: &mut dyn FnMut(&'static str, f64)) {
                _ = $gate.map(|gate| gate.gauges(clock, show));
            }

            #[cfg(feature = "std")]
            fn target(&$this, number: u16) -> Option<(&str, &Gates<'static>)> {
                $gate?.target(number)
            }
        }
    };
}

forward_gate!([G: Gate + ?Sized] &G, G::Pass, |self| Some(*self), identity);
impl<G: Gate + ?Sized> SharedGate for &G {}

forward_gate!([G: Gate] Option<G>, G::Pass, |self| self.as_ref(), identity);
impl<G: SharedGate> SharedGate for Option<G> {}

#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
forward_gate!([G: Gate + ?Sized] alloc::sync::Arc<G>, G::Pass, |self| Some(&**self), identity);
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
impl<G: Gate + ?Sized> SharedGate for alloc::sync::Arc<G> {}

/// A gate whose pass is boxed, so that gates of all types fit in one list.
#[cfg(feature = "std")]
pub(super) struct Erased<G>(pub(super) G);

#[cfg(feature = "std")]
pub(super) type AnyPass = Option<std::boxed::Box<dyn core::any::Any + Send>>;

#[cfg(feature = "std")]
forward_gate!(
    [G: Gate<Pass: Send + 'static>] Erased<G>, AnyPass, |self| Some(&self.0), Self::own
);

#[cfg(feature = "std")]
impl<G: Gate<Pass: Send + 'static>> Erased<G> {
    fn own(pass: &mut AnyPass) -> &mut G::Pass {
        let pass = pass.get_or_insert_with(|| std::boxed::Box::new(G::Pass::default()));
        pass.downcast_mut()
            .expect("a pass is given only to its own gate")
    }
}
