use super::{Post, risen};

#[test]
fn count_rises_through_its_wrap_but_not_by_falling() {
    let half = Post::WRAP / 2;
    for (from, to, rise) in [
        (5, 12, 7),
        (Post::WRAP - 2, 3, 5),
        (12, 5, 0),
        (0, half - 1, half - 1),
        (0, half, 0),
    ] {
        assert_eq!(risen(from, to), rise, "from {from} to {to}");
    }
}
