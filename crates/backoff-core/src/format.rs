//! `defmt::Format` for the data types that cannot derive it.

use defmt::{Format, Formatter, write};

#[cfg(target_has_atomic = "32")]
impl Format for crate::Budget {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "Budget {{ available: {=u32} }}", self.available());
    }
}

impl Format for crate::FastRng {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "FastRng({=u64})", self.0.get_seed());
    }
}
