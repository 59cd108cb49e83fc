use std::time::Duration;

use backoff_core::{Gate, Quota};
use backoff_throttle::Throttle;
use backoff_throttle::share::Ledger;

use super::{Fleet, assert_near};

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
const NO_LIMIT: f64 = 1e9;

fn known() -> Throttle {
    Throttle::new().max_requests(60, SECOND)
}

#[test]
fn untold_limit_is_learned_once_and_split_evenly() {
    let mut fleet = Fleet::new(4, 40.0, Throttle::new);
    fleet.run(20_000);
    let before = fleet.rejections;
    assert_near(&fleet.run(30_000), 300, 5);
    assert!(
        fleet.rejections - before < 30,
        "{}",
        fleet.rejections - before
    );
    let paces = [0, 1].map(|it| fleet.throttle(it).pace().unwrap());
    assert!(
        paces[0] > 30.0 && (paces[0] / paces[1] - 1.0).abs() < 0.3,
        "{paces:?}"
    );
}

#[test]
fn what_a_light_or_idle_member_leaves_goes_to_the_others() {
    let mut fleet = Fleet::new(4, NO_LIMIT, known);
    fleet.run(1000);
    assert_near(&fleet.run(4000), 60, 4);
    fleet.processes[0].pause = None;
    fleet.processes[1].pause = Some(250);
    fleet.run(1000);
    let accepted = fleet.run(10_000);
    assert_near(&accepted[1..2], 40, 5);
    assert_near(&accepted[2..], 280, 5);
}

#[test]
fn dead_members_share_is_free_in_three_seconds_and_a_leavers_at_once() {
    let mut fleet = Fleet::new(3, NO_LIMIT, known);
    fleet.run(2000);
    let (now, store_now) = (fleet.now(2), Duration::from_millis(fleet.millis));
    let goodbye = fleet.processes.remove(2).member.leave(now);
    fleet.ledger.exchange(&goodbye, store_now);
    fleet.run(200);
    assert_near(&fleet.run(1000), 30, 4);
    fleet.processes.pop();
    fleet.run(3000);
    assert_near(&fleet.run(1000), 60, 4);
}

#[test]
fn known_limit_holds_through_an_outage_and_an_empty_store() {
    let mut fleet = Fleet::new(4, NO_LIMIT, known);
    fleet.run(2000);
    fleet.each(0..4, |it| it.is_in_touch = false);
    assert_near(&fleet.run(5000), 75, 3);
    fleet.ledger = Ledger::new(1);
    for process in 0..4 {
        fleet.processes[process].is_in_touch = true;
        fleet.run(600);
    }
    fleet.run(3000);
    fleet.ledger = Ledger::new(2);
    assert_near(&fleet.run(4000), 60, 3);
    assert!(fleet.peak(1000) <= 60 + 8, "{}", fleet.peak(1000));
}

#[test]
fn long_allowance_may_be_spent_in_a_burst_but_not_exceeded() {
    let mut fleet = Fleet::new(4, NO_LIMIT, || Throttle::new().max_cost(6000, MINUTE));
    fleet.each(0..4, |it| it.cost = 10);
    assert!(fleet.run(3000).iter().sum::<usize>() > 400);
    fleet.run(57_000);
    assert_near(&fleet.run(60_000), 150, 5);
    assert!(
        (590..=604).contains(&fleet.peak(60_000)),
        "{}",
        fleet.peak(60_000)
    );
}

#[test]
fn hold_reaches_idle_members_and_outlives_the_stores_data() {
    let mut fleet = Fleet::new(3, NO_LIMIT, Throttle::new);
    fleet.each(0..3, |it| it.pause = None);
    fleet.processes[2].is_in_touch = false;
    fleet.run(1050);
    fleet.throttle(0).hold_until(fleet.now(0) + 10 * SECOND);
    let end = fleet.now(1) + 10 * SECOND;
    fleet.run(100);
    assert!(fleet.throttle(1).held_until().unwrap().abs_diff(end) < SECOND / 100);
    fleet.ledger = Ledger::new(1);
    fleet.processes[2].is_in_touch = true;
    fleet.run(400);
    fleet.each(0..3, |it| it.pause = Some(0));
    assert_eq!(fleet.run(9480), [0, 0, 0]);
    assert!(!fleet.run(4000).contains(&0));
}

#[test]
fn pace_outlives_each_leader_and_the_store() {
    let mut fleet = Fleet::new(4, 40.0, Throttle::new);
    fleet.run(20_000);
    fleet.each(0..4, |it| it.is_in_touch = false);
    let before = fleet.rejections;
    assert_near(&[fleet.run(10_000).iter().sum()], 400, 15);
    fleet.each(0..4, |it| it.is_in_touch = true);
    for left in (1..4).rev() {
        assert_near(&[fleet.run(10_000).iter().sum()], 400, 20);
        let leader = (0..=left)
            .max_by_key(|&it| fleet.processes[it].posts)
            .unwrap();
        fleet.processes[leader].pause = None;
        fleet.processes[leader].is_in_touch = false;
        fleet.each(0..4, |it| it.posts = 0);
    }
    assert!(
        fleet.rejections - before < 150,
        "{}",
        fleet.rejections - before
    );
}

#[test]
fn quota_that_one_member_hears_binds_the_others() {
    let mut fleet = Fleet::new(2, NO_LIMIT, Throttle::new);
    fleet.run(500);
    let now = fleet.now(0);
    let spent = Quota::requests()
        .with_limit(100)
        .with_remaining(0)
        .with_reset(5 * SECOND);
    fleet.throttle(0).hear_quota(&spent, &|| now);
    fleet.run(210);
    assert_eq!(fleet.run(4700), [0, 0]);
    assert!(!fleet.run(500).contains(&0));
}

#[test]
fn posts_follow_time_and_not_calls_and_a_quiet_member_is_spent() {
    let mut fleet = Fleet::new(2, NO_LIMIT, Throttle::new);
    fleet.processes[1].pause = Some(500);
    fleet.run(10_000);
    assert_near(
        &[fleet.processes[0].posts, fleet.processes[1].posts],
        100,
        2,
    );
    fleet.processes[0].pause = None;
    fleet.run(29_900);
    assert!(!fleet.processes[0].member.is_spent(fleet.now(0)));
    fleet.run(200);
    assert!(fleet.processes[0].member.is_spent(fleet.now(0)));
}

#[test]
fn limit_that_has_gone_is_forgotten_by_all() {
    let mut fleet = Fleet::new(2, 40.0, Throttle::new);
    fleet.run(10_000);
    fleet.limit = NO_LIMIT;
    fleet.run(25_000);
    assert_eq!(fleet.run(1000), [500, 500]);
    fleet.run(40_000);
    fleet.each(0..2, |it| it.posts = 0);
    fleet.run(1000);
    assert_eq!(
        (fleet.throttle(0).pace(), fleet.throttle(1).pace()),
        (None, None)
    );
    assert_eq!(
        [fleet.processes[0].posts, fleet.processes[1].posts],
        [10, 10]
    );
}

#[test]
fn a_fleet_that_rejoins_does_not_go_on_at_its_slowest_members_pace() {
    // In each of these, the member that comes to lead has been left little of the limit.
    for (outage, processes) in [(3290, 6), (5010, 6), (6730, 6), (10_170, 6), (9740, 5)] {
        let mut fleet = Fleet::new(processes, 50.0, Throttle::new);
        fleet.hint = SECOND;
        fleet.each(0..processes as usize, |it| it.is_in_touch = false);
        fleet.run(outage);
        fleet.each(0..processes as usize, |it| it.is_in_touch = true);
        // They settle for 2.5 s, and a search from 4 a second then takes two more to reach 50.
        fleet.run(4500);
        assert_near(&[fleet.run(5000).iter().sum()], 250, 25);
    }
}
