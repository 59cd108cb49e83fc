//! A write is not repeated, and a safe call is.

use std::convert::Infallible;

use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::RetryExt;
use backoff_reqwest::reqwest::{Body, Client, multipart};
use backoff_tokio::{Settings, TokioTimer, retry};
use backoff_tower::requests::FailedReply;
use backoff_tower::{BoxError, RetryLayer};
use bytes::Bytes;
use futures::{StreamExt, stream};
use http_body::Frame;
use http_body_util::{Full, StreamBody};
use tokio::net::TcpSocket;
use tower::{Layer, ServiceExt, service_fn};

use crate::forms::{Form, MODEL_FORMS, text};
use crate::{QUICK, calls_at, client, live, ms, paused, two_servers};

fn chunks(count: usize) -> Body {
    let chunk =
        |index: usize| Ok::<_, Infallible>(Frame::data(Bytes::from(vec![index as u8; 1024])));
    Body::wrap(StreamBody::new(stream::iter((0..count).map(chunk))))
}

const BODIES: [fn() -> Body; 3] = [text, Body::default, || chunks(3)];

/// A port that is ours, and on which nothing listens.
fn refusing() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

#[test]
fn post_is_sent_once_if_its_redirect_leads_to_a_port_that_refuses() {
    live(|| async {
        let (_port, elsewhere) = refusing();
        for form in [Form::Plain, Form::Middleware, Form::Sdk] {
            for (status, body) in [302, 303]
                .into_iter()
                .flat_map(|it| BODIES.map(|body| (it, body)))
            {
                let server = Server::script([Reply::status(status).header("location", &elsewhere)]);
                form.post(server.url() + "/orders", body).await.unwrap_err();
                assert_eq!(server.calls(), 1, "{form:?}, {status}");
            }
        }
    });
}

#[test]
fn post_whose_own_connection_is_refused_is_retried() {
    live(|| async {
        let (_port, url) = refusing();
        for form in [Form::Plain, Form::Middleware, Form::Sdk] {
            for body in BODIES {
                let (sender, retries) = std::sync::mpsc::channel();
                let settings = Settings::new(QUICK).on_retry(move |_, _| sender.send(()).unwrap());
                let url = format!("{url}/orders");
                let sent = form.send(&settings, move || client().post(&url).body(body()));
                sent.await.unwrap_err();
                assert_eq!(retries.try_iter().count(), 2, "{form:?}");
            }
        }
    });
}

#[test]
fn post_is_sent_once_if_its_redirect_to_itself_meets_a_rate_limit() {
    live(|| async {
        let server = Server::script([
            Reply::status(303).header("location", "/"),
            Reply::status(429),
        ]);
        Form::Plain.post(server.url(), text).await.unwrap();
        assert_eq!(server.calls(), 2);
    });
}

#[test]
fn post_still_follows_a_redirect_that_keeps_its_body() {
    live(|| async {
        let moved = Reply::status(307).header("location", "/new");
        let server = Server::script([moved, Reply::status(200)]);
        let response = Form::Plain.post(server.url(), text).await.unwrap();
        assert_eq!(response.status(), 200);
        assert_eq!(server.received()[1].body, "order");
    });
}

#[test]
fn refused_stream_repeats_a_post_only_before_a_redirect() {
    live(|| async {
        for (is_redirected, posts) in [(false, 3), (true, 1)] {
            let server = Server::http2(8, move |it| match is_redirected && !it.body.is_empty() {
                true => Reply::status(303).header("location", "/orders/1"),
                false => Reply::nothing(Ending::Refused),
            });
            let http = Client::builder().no_proxy().http2_prior_knowledge();
            let http = http.retry(backoff_reqwest::reqwest::retry::never());
            let request = http.build().unwrap().post(server.url()).body(text());
            request.retry(QUICK).await.unwrap_err();
            let received = server.received();
            assert_eq!(
                received.iter().filter(|it| it.body == "order").count(),
                posts
            );
        }
    });
}

#[test]
fn only_inference_is_repeated_after_a_server_error() {
    let inference = [
        "/",
        "/v1/chat/completions",
        "/v1/messages",
        "/v1/messages/count_tokens",
        "/v1/responses",
        "/v1/audio/transcriptions",
        "/v1beta/models/m:batchEmbedContents",
        "/v1beta/models/m:streamGenerateContent?alt=sse",
        "/model/m-v1:0/converse",
        "/openai/deployments/sort-files/embeddings",
        "/jobs/7/v1/completions",
    ];
    let writes = [
        "/v1/batches",
        "/v1/messages/batches",
        "/v1/files",
        "/v1/fine_tuning/jobs",
        "/v1/uploads/u/complete",
        "/v1/threads/t/messages",
        "/v1/vector_stores",
        "/v1/embed-jobs",
        "/v1/videos/edits",
        "/v1beta/models/m:batchGenerateContent",
        "/async-invoke",
    ];
    let calls = async |form: Form, path: &str| {
        let server = Server::script([Reply::status(500)]);
        form.post(server.url() + path, text).await.unwrap();
        server.calls()
    };
    live(move || async move {
        for form in MODEL_FORMS {
            for (paths, expected) in [(inference, 3), (writes, 1)] {
                for path in paths {
                    assert_eq!(calls(form, path).await, expected, "{form:?}, {path}");
                }
            }
        }
        // Only the caller of one request has said that it is a model call.
        for (form, expected) in MODEL_FORMS.into_iter().zip([3, 1, 1]) {
            assert_eq!(calls(form, "/v1/organization/invites").await, expected);
        }
    });
}

#[test]
fn batch_is_created_once_if_it_times_out_and_again_if_it_is_turned_away() {
    live(|| async {
        let settings = Settings::new(QUICK).attempt_timeout(ms(400));
        for form in MODEL_FORMS {
            let server = Server::script([Reply::status(429), Reply::nothing(Ending::Stall)]);
            let url = server.url() + "/v1/batches";
            form.send(&settings, move || client().post(&url))
                .await
                .unwrap_err();
            assert_eq!(server.calls(), 2, "{form:?}");
        }
    });
}

#[test]
fn stream_that_starts_a_run_is_opened_once() {
    live(|| async {
        for reply in [
            Reply::status(500),
            Reply::events(""),
            Reply::nothing(Ending::Stall),
        ] {
            let server = Server::script([reply]);
            let request = client().post(server.url() + "/v1/threads/runs");
            let request = request.retry_model_stream(QUICK).attempt_timeout(ms(400));
            request.into_stream().next().await.unwrap().unwrap_err();
            assert_eq!(server.calls(), 1);
        }
    });
}

#[test]
fn conflict_is_retried_only_while_an_idempotency_key_may_be_in_use() {
    live(|| async {
        let conflict = Reply::status(409);
        for (key, reply, calls) in [
            ("7", conflict.clone(), 2),
            ("", conflict.clone(), 1),
            ("7", conflict.header("stripe-should-retry", false), 1),
            (
                "7",
                Reply::status(500).header("stripe-should-retry", false),
                1,
            ),
            (
                "7",
                Reply::status(400).header("stripe-should-retry", true),
                2,
            ),
        ] {
            let server = Server::script([reply, Reply::status(200)]);
            let request = client().post(server.url()).header("idempotency-key", key);
            request.retry(QUICK).await.unwrap();
            assert_eq!(server.calls(), calls);
        }
    });
}

#[test]
fn streamed_upload_is_sent_again_whole_if_it_is_within_the_limit() {
    live(|| async {
        let bodies: [(fn() -> Body, _, _); 2] =
            [(|| chunks(4096), 200, 2), (|| chunks(4097), 429, 1)];
        for form in [Form::Plain, Form::Middleware] {
            for (body, status, calls) in bodies {
                let server = Server::script([Reply::status(429), Reply::status(200)]);
                let response = form.post(server.url(), body).await.unwrap();
                assert_eq!(
                    (response.status().as_u16(), server.calls()),
                    (status, calls)
                );
                let received = server.received();
                assert!(received[0].body.len() >= 4 << 20);
                assert!(received[0].body == received[calls - 1].body);
            }
        }
        let server = Server::script([Reply::status(429), Reply::status(200)]);
        let request = client().post(server.url()).body(chunks(5000)).retry(QUICK);
        assert_eq!(request.replay_body(8 << 20).await.unwrap().status(), 200);
        assert_eq!(server.received()[1].body.len(), 5000 * 1024);
    });
}

#[test]
fn multipart_form_is_sent_again_with_the_same_boundary() {
    live(|| async {
        for form in [Form::Plain, Form::Middleware, Form::ModelCall] {
            let server = Server::script([Reply::status(429), Reply::json(200, "{}")]);
            let url = server.url();
            let build = move || {
                let parts = multipart::Form::new().text("purpose", "batch");
                let file = multipart::Part::stream(chunks(100));
                client().post(&url).multipart(parts.part("file", file))
            };
            let response = form.send(&QUICK.into(), build).await.unwrap();
            assert_eq!(response.status(), 200, "{form:?}");
            let [first, second] = &server.received()[..] else {
                panic!("{} requests", server.calls());
            };
            assert!(first.body.len() > 100 * 1024 && first.body == second.body);
            assert_eq!(first.headers, second.headers);
        }
    });
}

#[test]
fn failure_under_status_200_is_an_error_under_tower() {
    const BUSY: &str = r#"{"error":{"type":"overloaded_error","message":"Overloaded"}}"#;
    paused(|| async {
        let service =
            service_fn(async |_| Ok::<_, BoxError>(http::Response::new(Full::<Bytes>::from(BUSY))));
        let request = http::Request::post("/v1/messages").body(Full::<Bytes>::default());
        let service = RetryLayer::model_calls(QUICK).layer(service);
        let error = service.oneshot(request.unwrap()).await.unwrap_err();
        assert_eq!(
            error
                .downcast_ref::<FailedReply>()
                .unwrap()
                .response()
                .body(),
            BUSY
        );
    });
}

#[test]
fn answer_that_forbids_a_retry_is_asked_for_once_if_its_body_breaks() {
    live(|| async {
        let cut = |reply: Reply| {
            Server::script([reply.header("x-should-retry", false).then(Ending::Cut)])
        };
        for form in MODEL_FORMS {
            let server = cut(Reply::json(200, "{"));
            form.post(server.url(), text).await.unwrap_err();
            assert_eq!(server.calls(), 1, "{form:?}");
        }
        let server = cut(Reply::events(": wait\n\n"));
        let mut events = client()
            .post(server.url())
            .retry_model_stream(QUICK)
            .into_stream();
        events.next().await.unwrap().unwrap_err();
        assert_eq!(server.calls(), 1);
    });
}

#[test]
fn write_that_an_outer_timeout_drops_is_sent_once() {
    live(|| async {
        for (method, calls) in [(http::Method::POST, 1), (http::Method::PUT, 2)] {
            let server = Server::script([Reply::nothing(Ending::Stall), Reply::status(200)]);
            let request = || client().request(method.clone(), server.url()).retry(QUICK);
            let call = retry(QUICK, |attempt| request().send_once(attempt));
            let result = call.attempt_timeout(ms(400)).await;
            assert_eq!((server.calls(), result.is_ok()), (calls, calls == 2));
        }
        let failover = two_servers(Reply::nothing(Ending::Stall), Reply::status(200));
        let call = failover.retry_on(TokioTimer, QUICK, |target, attempt| {
            client().post(target.url()).retry(QUICK).send_once(attempt)
        });
        call.attempt_timeout(ms(400)).await.unwrap_err();
        assert_eq!(calls_at(&failover), [1, 0]);
    });
}

#[test]
fn refused_connection_is_retried_by_the_manuals_recipe_for_ureq() {
    use backoff_blocking::{Classify, Verdict};

    let (_port, url) = refusing();
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let call = backoff_blocking::retry(QUICK, |_| agent.get(&url).call());
    let call = call.classify(|error| match error {
        ureq::Error::Io(cause) => cause.classify(),
        _ => Verdict::PERMANENT,
    });
    assert_eq!(call.detailed().call().unwrap_err().attempts(), 3);
}
