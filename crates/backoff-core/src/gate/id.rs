/// Tells one gate from another, so that a call passes each only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GateId {
    address: usize,
    /// A gate has the same address as the first gate inside it.
    kind: &'static str,
}

impl GateId {
    /// The identity of this value, for as long as it is not moved.
    #[inline]
    pub fn of<G: ?Sized>(gate: &G) -> Self {
        Self {
            address: core::ptr::from_ref(gate).addr(),
            kind: core::any::type_name::<G>(),
        }
    }
}

/// Whether a call has this gate again, after the one that is now being asked. The last is the one that
/// is passed, so a call's own gate stands in for the same one in a list or on a failover's target.
pub(crate) type Later<'a> = &'a dyn Fn(GateId) -> bool;

pub(crate) const NONE_LATER: Later<'static> = &|_| false;
