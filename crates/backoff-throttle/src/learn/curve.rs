//! How a pace grows while nothing is rejected.
//!
//! ```text
//!  pace        x                              x   x  a rejection
//!             /                             . '
//!            /         . - - - - - - - - '        <- the floor: what the server accepted
//!      _ . '         '
//!      search       rest      linger      probe
//! ```
//!
//! Time along a curve is counted in *rounds*, which the [`Meter`](super::meter::Meter) sizes.

/// A search doubles this often in a round.
const SEARCH_DOUBLINGS: f64 = 2.0;
/// A cruise is this many doublings over its floor after two rounds, and the excess grows as a cube.
const PROBE: f64 = 0.1;
/// After this many rounds a cruise is a quarter over its floor, so the limit has probably risen.
const OUTGROWN: f64 = 2.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Curve {
    /// The limit is unknown, so the pace doubles from a guess, after `flat` rounds.
    Search { from: f64, flat: f64 },
    /// The server accepted `floor` a second. The pace begins `depth` doublings under it, which
    /// tests whether slowing down helps, and reaches it in a round of at least `round` seconds.
    Cruise { floor: f64, depth: f64, round: f64 },
}

impl Curve {
    pub(super) fn pace(self, rounds: f64) -> f64 {
        match self {
            Self::Search { from, flat } => {
                // On straight lines between the whole powers.
                let doublings = ((rounds - flat) * SEARCH_DOUBLINGS).clamp(0.0, 64.0);
                from * doublings.floor().exp2() * (1.0 + doublings.fract())
            }
            Self::Cruise { floor, depth, .. } if rounds < 1.0 => {
                floor * (depth * (rounds - 1.0)).exp2()
            }
            Self::Cruise { floor, .. } => floor * (PROBE * (rounds - 1.0).powi(3)).exp2(),
        }
    }

    pub(super) fn floor(self) -> Option<f64> {
        match self {
            Self::Search { .. } => None,
            Self::Cruise { floor, .. } => Some(floor),
        }
    }

    /// Whether the pace is still under what the server accepted.
    pub(super) fn is_resting(self, rounds: f64) -> bool {
        self.floor().is_some() && rounds < 1.0
    }

    pub(super) fn is_outgrown(self, rounds: f64) -> bool {
        self.floor().is_none() || rounds >= OUTGROWN
    }

    /// The rounds in which a search passes what would take `rounds` at its present pace.
    pub(super) fn searched(rounds: f64) -> f64 {
        let growth = SEARCH_DOUBLINGS * core::f64::consts::LN_2;
        (rounds * growth).ln_1p() / growth
    }
}

#[cfg(test)]
mod tests;
