//! A failure does not pass for a model's answer, and an answer is not paid for again.

use backoff_failover::Target;
use backoff_mock::{Reply, Server};
use backoff_reqwest::reqwest::RequestBuilder;
use backoff_reqwest::{Cause, Failure, RetryExt, StreamExt};

use crate::{QUICK, calls_at, client, live, ms, two_servers};

fn post(server: &Server) -> RequestBuilder {
    client().post(server.url() + "/v1/chat/completions")
}

/// The cause if the call failed, and how often the server was asked.
async fn call(reply: Reply) -> (Option<Cause>, usize) {
    let server = Server::script([reply]);
    let outcome = post(&server).retry_model_call(QUICK).error_for_status();
    let error = outcome.await.err().map(|it| it.into_error().unwrap());
    (
        error.map(|it| it.failure().unwrap().cause()),
        server.calls(),
    )
}

/// How many events were delivered, or else the cause of a failure that the provider reported, and
/// how often the server was asked.
async fn stream(events: &[&str]) -> (Result<usize, Option<Cause>>, usize) {
    let body: String = events
        .iter()
        .flat_map(|it| ["data: ", it, "\n\n"])
        .collect();
    let server = Server::script([Reply::events(body)]);
    let events = post(&server).retry_model_stream(QUICK).into_stream();
    let items: Vec<_> = events.collect().await;
    let outcome = match items.last().unwrap() {
        Ok(_) => Ok(items.len()),
        Err(stopped) => Err((stopped.error()).and_then(|it| it.failure().map(Failure::cause))),
    };
    (outcome, server.calls())
}

fn typed(kind: &str, body: impl Into<String>) -> Reply {
    (Reply::status(200).header("content-type", kind)).body(body.into())
}

#[test]
fn a_web_page_is_a_failure_and_audio_and_files_are_not() {
    live(|| async {
        let page = "<!DOCTYPE html><title>Sign in</title>";
        for reply in [
            typed("text/html; charset=utf-8", page),
            typed("text/html", page.repeat(9999)),
            typed("text/html", "Please sign in"),
            Reply::status(200).body(page),
            Reply::status(302),
        ] {
            assert_eq!(call(reply).await, (Some(Cause::Unknown), 1));
        }
        for reply in [
            typed("audio/mpeg", "ID3"),
            typed("text/plain", page),
            typed("text/html", page).header("content-disposition", "attachment"),
            typed("text/html", r#"{"choices": [{"text": "Hi"}]}"#),
        ] {
            assert_eq!(call(reply).await, (None, 1));
        }
        let server = Server::script([typed("text/html", page)]);
        for (path, is_file) in [("/v1/files/1/content", true), ("/v1/models", false)] {
            let request = client().get(server.url() + path);
            assert_eq!(request.retry_model_call(QUICK).await.is_ok(), is_file);
        }
    });
}

#[test]
fn a_failover_passes_over_a_web_page_whatever_its_closure_returns() {
    live(|| async {
        let failover = two_servers(typed("text/html", "<html>"), Reply::json(200, "{}"));
        let build = |target: &Target<Server>| post(target).retry_model_call(QUICK);
        let answer = failover.retry_model_call(QUICK, build).await.unwrap();
        assert_eq!(answer.target.name(), "second");
    });
}

#[test]
fn an_ending_that_is_not_known_to_be_good_needs_an_answer() {
    live(|| async {
        let text = r#"{"candidates": [{"content": {"parts": [{"text": "Hi"}]}}]}"#;
        for (reason, cause, calls) in [
            ("MISSING_THOUGHT_SIGNATURE", Cause::BadRequest, 1),
            ("PUP_LIMITED_DISABLED", Cause::BadKey, 1),
            ("NO_IMAGE", Cause::Unknown, 3),
            ("BRAND_NEW", Cause::Unknown, 3),
        ] {
            let end = format!(r#"{{"candidates": [{{"finishReason": "{reason}"}}]}}"#);
            assert_eq!(
                call(Reply::json(200, end.clone())).await,
                (Some(cause), calls)
            );
            assert_eq!(stream(&[&end]).await, (Err(Some(cause)), calls));
            assert_eq!(stream(&[text, &end]).await, (Ok(2), 1));
        }
        for empty in [
            r#"{"content": [], "stop_reason": "odd"}"#,
            r#"{"output": {"message": {"role": "assistant", "content": []}}, "stopReason": "odd"}"#,
            r#"{"choices": [{"message": {}, "native_finish_reason": "odd", "finish_reason": "stop"}]}"#,
        ] {
            assert_eq!(
                call(Reply::json(200, empty)).await,
                (Some(Cause::Unknown), 3)
            );
        }
        for answer in [
            r#"{"content": [{"type": "text", "text": "Hi"}], "stop_reason": "odd"}"#,
            r#"{"output": {"message": {"content": [{"text": "Hi"}]}}, "stopReason": "odd"}"#,
            r#"{"output": {"text": "Hi", "finish_reason": "odd"}}"#,
            r#"{"generation": "Hi", "stop_reason": "odd"}"#,
            r#"{"candidates": [{"finishReason": "SAFETY"}]}"#,
            r#"{"promptFeedback": {"blockReason": "OTHER"}}"#,
            r#"{"response": "", "done": true, "done_reason": "load"}"#,
        ] {
            assert_eq!(call(Reply::json(200, answer)).await, (None, 1), "{answer}");
        }
    });
}

#[test]
fn an_answer_that_the_caller_is_to_continue_is_returned_once() {
    live(|| async {
        for answer in [
            r#"{"content": [{"type": "text", "text": "Hi"}], "stop_reason": "server_timeout"}"#,
            r#"{"output": [], "incomplete_details": {"reason": "reasoning_deadline_exceeded"}}"#,
            r#"{"candidates": [{"finishReason": "CONTINUATION"}]}"#,
        ] {
            assert_eq!(call(Reply::json(200, answer)).await, (None, 1), "{answer}");
        }
        let events = [
            r#"{"type": "content_block_delta", "delta": {"text": "Hi"}}"#,
            r#"{"type": "message_delta", "delta": {"stop_reason": "server_timeout"}}"#,
            r#"{"type": "message_stop"}"#,
        ];
        assert_eq!(stream(&events).await, (Ok(3), 1));
    });
}

#[test]
fn a_limit_for_the_day_is_a_spent_quota_unless_it_soon_has_room() {
    live(|| async {
        let (spent, limited) = ((Some(Cause::SpentQuota), 1), (Some(Cause::RateLimited), 3));
        for (message, expected) in [
            (
                "Over tokens per day (TPD). Please try again in 27m3.5s.",
                spent,
            ),
            ("You have exceeded your daily rate limit.", spent),
            (
                "Over requests per day (RPD). Please try again in 5ms.",
                limited,
            ),
            (
                "Your plan has 20 requests per minute and 1000 per day.",
                limited,
            ),
        ] {
            for code in ["rate_limit_exceeded", "odd"] {
                let body = format!(r#"{{"error": {{"code": "{code}", "message": "{message}"}}}}"#);
                assert_eq!(call(Reply::json(429, body)).await, expected, "{message}");
            }
        }
    });
}

#[test]
fn comments_are_signs_of_life() {
    live(|| async {
        let thinking = (0..30).fold(Reply::events(""), |it, _| it.later(ms(50), ": wait\n\n"));
        let server = Server::script([thinking.later(ms(1), "event: message_stop\ndata: {}\n\n")]);
        let request = post(&server).retry_model_stream(QUICK);
        let items: Vec<_> = request.idle_timeout(ms(1000)).into_stream().collect().await;
        assert!(matches!(items[..], [Ok(_)]), "{items:?}");
        assert_eq!(server.calls(), 1);
    });
}

#[test]
fn a_sessions_error_says_whether_the_session_goes_on() {
    live(|| async {
        let error = |status: &str| {
            let error = r#""type": "model_overloaded_error", "message": "Busy.""#;
            let status = format!(r#""retry_status": {{"type": "{status}"}}"#);
            format!(r#"{{"type": "session.error", "error": {{{error}, {status}}}}}"#)
        };
        let idle = |reason: &str| {
            format!(r#"{{"type": "session.status_idle", "stop_reason": {{"type": "{reason}"}}}}"#)
        };
        let text = r#"{"type": "agent.message", "content": [{"type": "text", "text": "Hi"}]}"#;
        let workflow = r#"{"type": "workflow_run.error", "error": {"message": "No."}}"#;
        let (usage, deleted) = (
            r#"{"type": "session.usage"}"#,
            r#"{"type": "session.deleted"}"#,
        );
        let survived = [&error("retrying"), workflow, text, &idle("end_turn"), usage];
        assert_eq!(stream(&survived).await, (Ok(5), 1));
        let terminated = r#"{"type": "session.status_terminated"}"#;
        assert_eq!(stream(&[text, terminated]).await, (Ok(2), 1));
        for status in ["exhausted", "terminal"] {
            assert_eq!(
                stream(&[&error(status)]).await,
                (Err(Some(Cause::Overload)), 1)
            );
        }
        let gave_up = stream(&[text, &idle("retries_exhausted")]).await;
        assert_eq!(gave_up, (Err(Some(Cause::Unknown)), 1));
        assert_eq!(stream(&[text, deleted]).await, (Err(None), 1));
    });
}

#[test]
fn a_failover_moves_on_from_a_target_that_does_not_serve_the_region() {
    live(|| async {
        for (status, error, moves) in [
            (
                400,
                r#""status": "FAILED_PRECONDITION", "message": "User location is not supported.""#,
                1,
            ),
            (
                400,
                r#""message": "Access is not allowed from unsupported countries, regions, or territories.""#,
                1,
            ),
            (403, r#""code": "unsupported_country_region_territory""#, 1),
            (
                403,
                r#""message": "This model is not available in your region.""#,
                1,
            ),
            (
                400,
                r#""message": "Unsupported parameter: 'user_location'.""#,
                0,
            ),
            (
                400,
                r#""message": "That country is not supported.", "param": "tools""#,
                0,
            ),
        ] {
            let refusal = Reply::json(status, format!(r#"{{"error": {{{error}}}}}"#));
            let is_region = call(refusal.clone()).await.0 == Some(Cause::UnservedRegion);
            let failover = two_servers(refusal, Reply::json(200, "{}"));
            let answer = failover
                .retry_model_call(QUICK, |it: &Target<Server>| post(it))
                .await;
            assert_eq!(
                (answer.is_ok(), is_region),
                (moves == 1, moves == 1),
                "{error}"
            );
            assert_eq!(calls_at(&failover), [1, moves], "{error}");
        }
    });
}
