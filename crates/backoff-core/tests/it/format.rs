//! The `defmt` formats that are not derived. Their text is interned, so only values are sent.

use backoff_core::{Budget, FastRng};
use defmt::Format;

fn sent(value: &impl Format) -> Vec<u8> {
    value.format(defmt::export::make_formatter());
    defmt::export::fetch_bytes()
}

#[test]
fn budget_sends_its_tokens() {
    assert!(sent(&Budget::new(77, 0.1)).ends_with(&77_u32.to_le_bytes()));
}

#[test]
fn generator_sends_its_state() {
    // What comes before the last eight bytes is the text's index, which differs each time.
    let state = |seed: u64| *sent(&FastRng::with_seed(seed)).last_chunk::<8>().unwrap();
    assert_eq!(state(1), state(1));
    assert_ne!(state(1), state(2));
}
