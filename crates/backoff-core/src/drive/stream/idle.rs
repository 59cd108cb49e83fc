use core::time::Duration;

/// A stream's limit on silence.
#[derive(Clone, Copy)]
pub(super) struct Idle {
    pub(super) before_commit: Option<Duration>,
    pub(super) after_commit: Option<Duration>,
}

impl Idle {
    pub(super) const fn always(limit: Option<Duration>) -> Self {
        Self {
            before_commit: limit,
            after_commit: limit,
        }
    }

    pub(super) const fn limit(self, is_committed: bool) -> Option<Duration> {
        match is_committed {
            true => self.after_commit,
            false => self.before_commit,
        }
    }
}
