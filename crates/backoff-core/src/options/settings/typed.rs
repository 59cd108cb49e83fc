//! The list of options behind `Settings`, and behind a client's builder.

use core::fmt::{self, Display};
use std::boxed::Box;
use std::string::String;
use std::sync::{Arc, Mutex, PoisonError};
use std::vec::Vec;

use super::applied::{AnyOption, Applied, ShownText};
use crate::call::{CallOption, Limits};
use crate::gate::{Gate, Gates};
use crate::options::markers::*;
use crate::policy::{AsPolicy, Policy};

/// Makes an option afresh for each call.
type Maker<'a, E> = Arc<dyn Fn() -> AnyOption<'a, E> + Send + Sync + 'a>;

/// [`Settings`](crate::Settings) whose hooks see an `E`, and whose options may borrow for `'a`.
///
/// It is for crates that wrap a client. Keep one in a builder, write the builder's option methods
/// with [`settings_methods!`](crate::settings_methods), and start each call with
/// `retry(*settings.policy(), ..).options_of(&settings)`.
#[must_use]
pub struct TypedSettings<'a, E> {
    policy: Policy,
    gates: Gates<'a>,
    /// Each with whether it is the log, and whether the meter, of which there is one at most.
    options: Vec<(Maker<'a, E>, [bool; 2])>,
}

impl<'a, E> TypedSettings<'a, E> {
    /// A policy with no options. It allocates nothing, and nor does a call with it.
    pub fn new(policy: impl AsPolicy) -> Self {
        Self {
            policy: *policy.as_ref(),
            gates: Gates::new(),
            options: Vec::new(),
        }
    }

    /// The policy.
    pub const fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The budget, the throttle and the other gates.
    pub const fn gates(&self) -> &Gates<'a> {
        &self.gates
    }

    crate::__options!([keep], 'a, E);

    fn add(self, option: impl CallOption<E> + Clone + Send + Sync + 'a) -> Self {
        let mut limits = Limits::default();
        option.limit(&mut limits);
        let roles = [limits.is_logged, limits.is_metered];
        self.put((Arc::new(move || Box::new(option.clone())), roles))
    }

    fn put(mut self, (make, roles): (Maker<'a, E>, [bool; 2])) -> Self {
        (self.options).retain(|(_, taken)| !taken.contains(&true) || *taken != roles);
        self.options.push((make, roles));
        self
    }

    fn add_gate(mut self, gate: impl Gate<Pass: Send + 'static> + Send + Sync + 'a) -> Self {
        self.gates = self.gates.gate(gate);
        self
    }

    fn add_all(mut self, settings: Self) -> Self {
        self.gates.append(settings.gates);
        settings.options.into_iter().fold(self, Self::put)
    }

    pub(crate) fn applied(self) -> Applied<'a, E> {
        Applied {
            gates: Gated::new(self.gates),
            options: self.options.iter().map(|(make, _)| make()).collect(),
        }
    }

    pub(super) fn showing_text_to(settings: &TypedSettings<'static, String>) -> Self
    where
        E: Display,
    {
        let mut typed = Self::new(settings.policy);
        typed.gates = settings.gates.clone().detachable();
        (settings.options.iter().cloned()).fold(typed, |typed, (make, roles)| {
            typed.put((Arc::new(move || Box::new(ShownText(make()))), roles))
        })
    }
}

impl<E> Clone for TypedSettings<'_, E> {
    fn clone(&self) -> Self {
        Self {
            policy: self.policy,
            gates: self.gates.clone(),
            options: self.options.clone(),
        }
    }
}

impl<E> From<&Self> for TypedSettings<'_, E> {
    fn from(settings: &Self) -> Self {
        settings.clone()
    }
}

impl<E> fmt::Debug for TypedSettings<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypedSettings")
            .field("policy", &self.policy)
            .finish_non_exhaustive()
    }
}

/// A closure that all the calls share.
struct Hook<F>(Arc<Mutex<F>>);

impl<F> Hook<F> {
    fn new(hook: F) -> Self {
        Self(Arc::new(Mutex::new(hook)))
    }

    /// A hook that panicked in one call must not fail all the others.
    fn run(&self, call: impl FnOnce(&mut F)) {
        call(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

impl<F> Clone for Hook<F> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
