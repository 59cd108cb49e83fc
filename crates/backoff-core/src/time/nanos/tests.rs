use super::*;

#[test]
fn conversion_agrees_with_division_on_both_sides_of_a_second() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100_000 {
        let any = rng.u64(..) >> rng.u32(..64);
        let whole = any - any % PER_SECOND;
        for nanos in [any, whole, whole.wrapping_sub(1)] {
            assert_eq!(to_duration(nanos), Duration::from_nanos(nanos));
        }
    }
}

#[test]
fn sums_and_differences_agree_with_the_standard_ones() {
    let edges = [0, 1, 2, u64::MAX / 2, u64::MAX - 1, u64::MAX]
        .map(|secs| [0, 1, 500_000_000, 999_999_999].map(|nanos| Duration::new(secs, nanos)));
    for &a in edges.as_flattened() {
        for &b in edges.as_flattened() {
            assert_eq!(add(a, b), a.saturating_add(b));
            assert_eq!(sub(a, b), a.saturating_sub(b));
        }
    }
}

#[test]
fn long_durations_saturate() {
    let last = Duration::new(ENDLESS / PER_SECOND - 1, 999_999_999);
    assert_eq!(u128::from(from_duration(last)), last.as_nanos());
    assert_eq!(from_duration(last + Duration::from_nanos(1)), ENDLESS);
    assert_eq!(from_duration(Duration::MAX), ENDLESS);
}
