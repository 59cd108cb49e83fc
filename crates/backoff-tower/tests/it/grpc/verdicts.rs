//! The verdict for a `Status`.

use backoff_tower::{Reason, Repeat, Verdict, classify_status, classify_status_with};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::pushback;
use crate::ms;

const UNAVAILABLE: Verdict = Verdict::retry(Reason::ServerError);

#[test]
fn only_unavailable_is_retried_unless_others_are_chosen() {
    for code in (1..=16).map(Code::from_i32) {
        let status = Status::new(code, "");
        assert_eq!(
            classify_status(&status).reason().is_some(),
            code == Code::Unavailable
        );
        let reason = match code {
            Code::Unavailable | Code::Internal | Code::Unknown => Reason::ServerError,
            Code::ResourceExhausted => Reason::RateLimited,
            Code::DeadlineExceeded => Reason::Timeout,
            _ => Reason::Other,
        };
        assert_eq!(
            classify_status_with(&status, &[code]),
            Verdict::retry(reason)
        );
        let unchosen = match reason {
            Reason::Other => Verdict::PERMANENT,
            _ => Verdict::retry(reason).with_repeat(Repeat::Never),
        };
        assert_eq!(classify_status_with(&status, &[]), unchosen);
    }
}

#[test]
fn pushback_is_a_hint_or_a_refusal() {
    for (value, hint) in [("250", 250), ("0", 1), ("2147483647", 2_147_483_647)] {
        assert_eq!(
            classify_status(&pushback(value)),
            UNAVAILABLE.after(ms(hint))
        );
    }
    for value in ["-1", "", "soon", "1.5", "2147483648"] {
        assert_eq!(
            classify_status(&pushback(value)),
            UNAVAILABLE.with_repeat(Repeat::Never),
            "{value}"
        );
    }
    let mut twice = pushback("1");
    twice
        .metadata_mut()
        .append("grpc-retry-pushback-ms", 2.into());
    assert_eq!(classify_status(&twice).reason(), None);
    assert_eq!(classify_status_with(&pushback("1"), &[]).reason(), None);
}

#[test]
fn retry_info_is_the_least_wait() {
    let info = || ErrorDetails::with_retry_info(Some(ms(500)));
    let alone = Status::with_error_details(Code::Unavailable, "", info());
    assert_eq!(classify_status(&alone), UNAVAILABLE.after(ms(500)));
    for (value, hint) in [("100", 500), ("900", 900)] {
        let metadata = pushback(value).metadata().clone();
        let both = Status::with_error_details_and_metadata(Code::Unavailable, "", info(), metadata);
        assert_eq!(classify_status(&both), UNAVAILABLE.after(ms(hint)));
    }
}

#[test]
fn details_that_are_malformed_or_too_long_give_no_hint() {
    let garbage = Status::with_details(Code::Unavailable, "", vec![0xff; 9].into());
    assert_eq!(classify_status(&garbage), UNAVAILABLE);
    for (padding, hint) in [(65_000, 500), (65_536, 0)] {
        let info = ErrorDetails::with_retry_info(Some(ms(500)));
        let status = Status::with_error_details(Code::Unavailable, "x".repeat(padding), info);
        assert_eq!(classify_status(&status), UNAVAILABLE.after(ms(hint)));
    }
}
