const DISMISSALS: u32 = 8;

/// How many newcomers may be turned away on a forecast.
///
/// A worker that is turned away comes straight back with its next job, and would lose all its jobs
/// in an instant. So each turn that is taken earns one dismissal, and once they are all spent there
/// are no more until the line has emptied.
#[derive(Debug)]
pub(super) struct Dismissals(u32);

impl Dismissals {
    pub(super) const fn new() -> Self {
        Self(DISMISSALS)
    }

    pub(super) fn earn(&mut self) {
        if self.0 > 0 {
            self.0 = (self.0 + 1).min(DISMISSALS);
        }
    }

    pub(super) fn spend(&mut self) -> bool {
        self.0.checked_sub(1).map(|left| self.0 = left).is_some()
    }
}

impl Default for Dismissals {
    fn default() -> Self {
        Self::new()
    }
}
