//! Mistakes must fail to compile, with a message that says what to do.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::{Mutex, PoisonError};

/// Checks `source`, in a crate that depends only on `dependency`.
fn check(dependency: &str, source: &str) -> Output {
    // Each dependency has one folder.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("diagnostics")
        .join(dependency);
    fs::create_dir_all(folder.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = 'mistake'\nedition = '2024'\n[workspace]\n[dependencies]\n\
         retries = {{ package = '{dependency}', path = {:?}, default-features = false }}",
        crates.join(dependency)
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::copy(crates.join("../Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    fs::write(
        folder.join("src/lib.rs"),
        format!("use retries::*;\n{source}"),
    )
    .unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "check",
        "--offline",
        "--quiet",
        "--color=never",
        "--target-dir=../target",
    ]);
    cargo.current_dir(folder).output().unwrap()
}

/// What the compiler says of `source`.
fn errors(dependency: &str, source: &str) -> String {
    let output = check(dependency, source);
    assert!(!output.status.success(), "this compiled: {source}");
    String::from_utf8(output.stderr).unwrap()
}

fn assert_advice(dependency: &str, source: &str, advice: &str) {
    let errors = errors(dependency, source);
    assert!(errors.contains(advice), "{source}\n{errors}");
}

const ADD_A_CLASSIFIER: &str = "add `.when(|e| ..)`, `.classify(|e| ..)` or `.any_error()`";

#[test]
fn async_forms_ask_for_a_classifier() {
    for body in [
        "retry(&Policy::DEFAULT, async |_| Err::<(), u8>(1)).await",
        "retry(&Policy::DEFAULT, async |_| Err::<(), u8>(1)).on_retry(|_, _| ()).timeout(None).await",
        "Retrier::new(&Policy::DEFAULT).wait(1_u8).await",
    ] {
        let source = format!("pub async fn f() {{ _ = {body}; }}");
        assert_advice("backoff-tokio", &source, ADD_A_CLASSIFIER);
    }
}

#[test]
fn blocking_forms_ask_for_a_classifier() {
    for body in [
        "retry(&Policy::DEFAULT, |_| Err::<(), u8>(1)).call()",
        "retry(&Policy::DEFAULT, |_| Err::<(), u8>(1)).on_retry(|_, _| ()).call()",
        "Retrier::new(&Policy::DEFAULT).wait(1_u8)",
    ] {
        let source = format!("pub fn f() {{ _ = {body}; }}");
        assert_advice("backoff-blocking", &source, ADD_A_CLASSIFIER);
    }
}

#[test]
fn core_asks_for_a_good_policy_a_limit_and_a_seed() {
    const SCHEDULE: &str =
        "Schedule::exponential(core::time::Duration::ZERO, core::time::Duration::MAX)";
    for (value, advice) in [
        (
            format!("{SCHEDULE}.multiplier(0.5).forever()"),
            "`multiplier` must be a finite number of at least 1",
        ),
        (
            "Policy::DEFAULT.max_attempts(0)".to_owned(),
            "use 1 for no retries",
        ),
    ] {
        assert_advice(
            "backoff-core",
            &format!("pub const BAD: Policy = {value};"),
            advice,
        );
    }
    let call = |policy: &str| {
        let call = format!(
            "blocking::retry_on(SleepFn::new(NoClock, |_| ()), {policy}, |_| Err::<(), _>(Reason::Other))"
        );
        format!("pub fn f() {{ _ = {call}.call(); }}")
    };
    assert_advice(
        "backoff-core",
        &call("Policy::DEFAULT"),
        "add `.rng(FastRng::with_seed(..))`",
    );
    assert_advice(
        "backoff-core",
        &call(SCHEDULE),
        "becomes a `Policy` by naming a limit",
    );
}

#[test]
fn what_is_shared_or_repeated_says_how_to_pass_it() {
    for (option, advice) in [
        (
            ".budget(Budget::new(9, 0.1))",
            "`Gate` by reference or in an `Arc`",
        ),
        (
            ".gate(Throttle::new())",
            "`Gate` by reference or in an `Arc`",
        ),
        (".wake_on(async {})", "a future fires only once"),
    ] {
        let call = "retry(&Policy::DEFAULT, async |_| Err::<(), _>(Reason::Other))";
        assert_advice(
            "backoff-tokio",
            &format!("pub fn f() {{ _ = {call}{option}; }}"),
            advice,
        );
    }
    let source = "pub fn f(s: &Settings) { _ = retry(s, async |_| Err::<(), _>(Reason::Other)); }";
    assert_advice("backoff-tokio", source, "for `Settings`, call `retry_with`");
}

#[test]
fn sealed_traits_are_only_bounds() {
    for (parameter, call, refusal) in [
        ("Options<u8>", "verdict(&1)", "method `verdict` is private"),
        ("Options<u8>", "draw()", "method `draw` is private"),
        (
            "Options<u8>",
            "is_woken(todo!())",
            "method `is_woken` is private",
        ),
        (
            "Output<u8>",
            "detail(Default::default())",
            "Seal: Default` is not satisfied",
        ),
    ] {
        let source = format!("pub fn f(mut it: impl options::{parameter}) {{ it.{call}; }}");
        assert_advice("backoff-core", &source, refusal);
    }
}

#[test]
fn adapter_of_a_third_party_compiles_without_a_warning() {
    let source = "
        pub mod runtime {
            retries::adapter!(super::Never);
            pub struct Settings;
        }
        #[allow(unused)]
        pub fn in_a_function() { adapter!(Never); }
        #[derive(Default)]
        pub struct Never;
        impl Clock for Never {
            fn now(&self) -> core::time::Duration { core::time::Duration::ZERO }
        }
        impl Timer for Never {
            type Sleep = core::future::Pending<()>;
            fn sleep(&mut self, _: core::time::Duration) -> Self::Sleep { core::future::pending() }
        }";
    let output = check("backoff-core", source);
    assert_eq!(String::from_utf8(output.stderr).unwrap(), "");
}

#[test]
fn blocking_call_has_no_hedge() {
    let call = "retry(&Policy::DEFAULT, |_| Ok::<_, Reason>(())).hedge(&Hedge::new()).call()";
    let source = format!("pub fn f() {{ _ = {call}; }}");
    assert_advice("backoff-blocking", &source, "no method named `hedge`");
}
