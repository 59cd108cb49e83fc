/// Which callers a throttle's queue serves first. The lower ones keep a small share of the turns, so
/// that they never starve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Priority {
    /// Work that can wait, such as a batch.
    Low,
    /// That of a call that does not say.
    #[default]
    Normal,
    /// Work that somebody is waiting for, such as a chat.
    High,
}
