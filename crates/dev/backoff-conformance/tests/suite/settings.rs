//! `Settings`, in every form of call.

use std::sync::{Arc, Mutex};

use backoff_conformance::*;

use super::gates::in_every_form;
use super::serves;
use crate::adapter::gate::Admission::Wait;
use crate::adapter::options::TypedSettings;
use crate::adapter::{
    Budget, Event, Policy, Reason, Retrier, Settings, Stop, Throttle, Wakeup, retry_stream_with,
    retry_with,
};
use crate::{World, finish, items};

#[test]
fn they_are_kept_in_a_field_and_shared_between_threads() {
    fn kept<T: Clone + Send + Sync + 'static>(settings: T) -> T {
        settings
    }
    assert_eq!(*kept(Settings::default()).policy(), Policy::DEFAULT);
    assert_eq!(*Settings::from(&Settings::from(&POLICY)).policy(), POLICY);
}

#[test]
fn each_function_takes_their_policy_and_their_options() {
    let (world, gate) = (World::new(), Arc::new(Scripted::new([])));
    let settings = Settings::new(POLICY.max_attempts(1)).gate(Arc::clone(&gate));
    let (script, items) = (
        Script::new([(0, Err(network(1)))]),
        serves([], Some(network(1))),
    );
    let (streams, spent) = (Script::new([items]), (Stop::Exhausted, 1, Some(1)));
    let call = retry_with(&settings, world.operation(&script));
    assert_eq!(outcome(finish!(world, call)), spent);
    let stream = retry_stream_with(&settings, |attempt| world.open(&streams, attempt, 0));
    assert_eq!(outcome(items!(world, stream).next().unwrap()), spent);
    let mut retrier = Retrier::with(&settings).timer(world.timer());
    assert!(world.settle(retrier.ready()).is_ok());
    assert_eq!(outcome(world.settle(retrier.wait(network(1)))), spent);
    assert_eq!(gate.ends().len(), 3);
}

#[test]
fn hooks_see_the_errors_text_and_each_call_starts_afresh() {
    in_every_form!(world, POLICY, network(1), |run| {
        let log = Arc::new(Mutex::new(Vec::new()));
        let note = || {
            let log = Arc::clone(&log);
            move |text: String| log.lock().unwrap().push(text)
        };
        let (a, b, c, d) = (note(), note(), note(), note());
        let settings = Settings::new(POLICY)
            .policy_for(Reason::Network, POLICY)
            .policy_for(Reason::Network, POLICY.max_attempts(2))
            .on_retry(move |error, retry| a(format!("{error}: {retry}")))
            .on_wait(move |wait| b(format!("{:?}", wait.expected())))
            .observe(move |event| {
                if let Event::Stop { error, .. } = event {
                    c(format!("{error:?}"));
                }
            })
            .on_end(move |end| d(format!("{:?}", end.elapsed())));
        for _ in 0..2 {
            assert_eq!(run!(.options_of(&settings)), (Stop::Exhausted, 2, Some(1)));
            let retry = "fault 1: retry 1 of 1 in 1.0s (network)";
            let expected = [retry, "Some(1s)", "Some(\"fault 1\")", "1s"];
            assert_eq!(std::mem::take(&mut *log.lock().unwrap()), expected);
        }
    });
}

#[test]
fn limits_replace_and_gates_add_up() {
    in_every_form!(world, POLICY, network(1), |run| {
        let gates = [[Wait(secs(1))], [Wait(secs(2))]].map(|it| Arc::new(Scripted::new(it)));
        let budget = Arc::new(Budget::new(1, 0.1));
        let settings = Settings::new(POLICY)
            .throttle(None::<&Throttle>)
            .budget(Arc::clone(&budget))
            .timeout(secs(1))
            .cost(2)
            .gate(Arc::clone(&gates[0]));
        let more = Settings::default()
            .budget(Arc::clone(&budget))
            .timeout(secs(50))
            .cost(3);
        let merged = settings.options_of(more.gate(Arc::clone(&gates[1])));
        assert_eq!(*merged.policy(), POLICY);
        assert_eq!(run!(.options_of(merged)), (Stop::Budget, 2, Some(1)));
        assert_eq!(
            (world.now(), gates[0].seen()[0]),
            (secs(4), (3, Some(secs(50)), false, false))
        );
    });
}

#[test]
fn call_adds_to_them_and_a_typed_list_may_borrow() {
    let (world, script) = (World::new(), Script::new([(2, Err(permanent(1)))]));
    let (wakeup, mut faults) = (Wakeup::new(), Vec::new());
    let shared = Settings::new(POLICY)
        .attempt_timeout(secs(5))
        .reset_after(secs(2));
    let settings = TypedSettings::from(&shared.wake_on(wakeup.clone()));
    let settings = settings.on_retry(|fault: &Fault, retry| {
        faults.push((fault.0, retry.number()));
        wakeup.wake();
    });
    let call = call!(world, POLICY, script)
        .options_of(&settings)
        .any_error();
    assert_eq!(outcome(world.run(call.timeout(secs(7)))).0, Stop::Deadline);
    drop(settings);
    assert_eq!(
        (faults[..2].to_vec(), script.starts()[1]),
        (vec![(1, 1); 2], 2)
    );
    assert_eq!(script.each(|_, it| it.remaining())[0], Some(secs(5)));
}
