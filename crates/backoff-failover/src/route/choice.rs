//! Which targets a call may go to, and in what order.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::history::History;
use crate::target::TargetGates;

#[derive(Clone, Default)]
pub(crate) struct Choice {
    /// By place. `None` allows all.
    pub(crate) allowed: Option<Arc<[bool]>>,
    /// Whether a busy target is waited for, though a worse one is free.
    pub(crate) waits: bool,
}

impl Choice {
    pub(crate) fn allows(&self, place: usize) -> bool {
        self.allowed.as_ref().is_none_or(|allowed| allowed[place])
    }

    /// The places that the call may go to now, best first. It tries every target before it tries
    /// any again, and among equals the one that has been left alone for longest.
    pub(super) fn order<'a>(
        &self,
        histories: &[History],
        target: impl Fn(usize) -> &'a TargetGates,
        now: Duration,
    ) -> Vec<usize> {
        let is_open = |place: &usize| self.allows(*place) && histories[*place].is_eligible();
        let mut places: Vec<_> = (0..histories.len()).filter(is_open).collect();
        let tier = |place: usize| {
            let history = &histories[place];
            let waited_out = if self.waits { history.rejections } else { 0 };
            (history.failures - waited_out, target(place).rank)
        };
        // Cached, since other calls change `last_turn` meanwhile.
        places.sort_by_cached_key(|&place| {
            let turn = target(place).last_turn.load(Relaxed);
            (tier(place), !histories[place].is_kept(), turn)
        });
        let is_up = |place: &usize| target(*place).down_for(now).is_none();
        if let Some(preferred) = self
            .waits
            .then(|| places.iter().copied().find(is_up))
            .flatten()
        {
            places.retain(|place| tier(*place) <= tier(preferred));
        }
        // A hedge goes to another target if it can.
        places.sort_by_key(|place| histories[*place].is_taken);
        places
    }
}
