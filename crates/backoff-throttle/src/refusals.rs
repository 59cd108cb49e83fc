const REFUSALS: u32 = 8;

/// How many newcomers may be turned away on a forecast.
///
/// A worker that is turned away comes straight back with its next job, and would lose all its jobs
/// in an instant. So each turn that is taken earns one refusal, and once they are all spent there
/// are no more until the queue has emptied.
#[derive(Debug)]
pub(crate) struct Refusals(u32);

impl Refusals {
    pub(crate) const fn new() -> Self {
        Self(REFUSALS)
    }

    pub(crate) fn earn(&mut self) {
        if self.0 > 0 {
            self.0 = (self.0 + 1).min(REFUSALS);
        }
    }

    pub(crate) fn spend(&mut self) -> bool {
        self.0.checked_sub(1).map(|left| self.0 = left).is_some()
    }
}

impl Default for Refusals {
    fn default() -> Self {
        Self::new()
    }
}
