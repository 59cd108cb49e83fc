//! No error prints a credential, wherever the request had it.

use std::error::Error as StdError;

use backoff_failover::Target;
use backoff_llm::{Secrets, hide_keys};
use backoff_mock::{Reply, Server};
use backoff_reqwest::reqwest::{self, Client, Request, RequestBuilder, Response};
use backoff_reqwest::reqwest_middleware::{self, ClientBuilder, Middleware, Next};
use backoff_reqwest::{Failure, RetryExt, RetryMiddleware, StreamExt};
use backoff_tokio::error_chain;
use backoff_tower::{BoxError, RetryLayer};
use http::{Extensions, HeaderMap};
use tokio::net::TcpSocket;
use tower::{Layer, ServiceExt};

use crate::{QUICK, client, live, two_targets};

/// Nothing in its shape gives it away, so only the request can.
const PLAIN: &str = "correct_horse_battery";

fn printed(error: &(dyn StdError + 'static)) -> String {
    let links = error_chain(error).map(|it| format!("{it} {it:#} {it:?} {it:#?}\n"));
    links.collect()
}

fn shown(outcome: Result<Response, impl Into<BoxError>>) -> String {
    match outcome {
        Ok(response) => printed(response.extensions().get::<Failure>().unwrap()),
        Err(error) => printed(&*error.into()),
    }
}

/// What each form of call prints of its failure.
async fn in_every_form(request: impl Fn() -> RequestBuilder) -> Vec<String> {
    let call = || request().retry_model_call(QUICK);
    let stream = || request().retry_model_stream(QUICK);
    let failover = two_targets((), ());
    let routed = failover.retry_model_call(QUICK, |_: &Target<()>| request());
    let (client, built) = request().build_split();
    let built = built.unwrap();
    let middleware = ClientBuilder::new(client.clone()).with(RetryMiddleware::model_calls(QUICK));

    let copy = built.try_clone().unwrap();
    let sdk = RetryLayer::model_sdk(QUICK, move |()| std::future::ready(request_of(&copy)));
    let first = stream().into_stream().next().await.unwrap();
    vec![
        shown(call().await),
        shown(call().error_for_status().await),
        printed(&first.unwrap_err()),
        printed(&routed.await.unwrap_err()),
        shown(middleware.build().execute(built).await),
        shown(sdk.layer(client).oneshot(()).await),
    ]
}

fn request_of(request: &Request) -> Result<Request, BoxError> {
    Ok(request.try_clone().unwrap())
}

#[track_caller]
fn assert_hidden(key: &str, text: &str) {
    for start in 0..=key.len() - 8 {
        assert!(!text.contains(&key[start..start + 8]), "{text}");
    }
}

fn quoting(status: u16, message: &str) -> Server {
    let body = format!(r#"{{"error": {{"message": "{message}"}}}}"#);
    Server::script([Reply::json(status, body).header("x-echo", message)])
}

fn with_default_key(key: &str) -> Client {
    let mut headers = HeaderMap::new();
    headers.insert("x-api-key", key.parse().unwrap());
    let builder = Client::builder().no_proxy().default_headers(headers);
    builder.build().unwrap()
}

#[test]
fn a_refused_connection_prints_only_the_urls_origin() {
    live(|| async {
        // It is bound and never listens, so it refuses.
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let host = socket.local_addr().unwrap();
        let url = format!("http://me:{PLAIN}@{host}/{PLAIN}/responses?key={PLAIN}&code={PLAIN}");
        let mut texts = in_every_form(|| client().post(&url)).await;
        texts.push(shown(client().get(&url).retry(QUICK).await));
        for text in texts {
            assert_hidden(PLAIN, &text);
            assert!(text.contains(&host.to_string()), "{text}");
        }
    });
}

#[test]
fn a_url_that_cannot_be_used_prints_no_password() {
    live(|| async {
        for scheme in ["ftp://", ""] {
            let url = format!("{scheme}me:{PLAIN}@127.0.0.1/?key={PLAIN}");
            assert_hidden(PLAIN, &shown(client().get(url).retry(QUICK).await));
        }
    });
}

#[test]
fn a_quoted_credential_is_hidden_wherever_the_request_had_it() {
    let places: [fn(String) -> RequestBuilder; 5] = [
        |url| client().post(url).bearer_auth(PLAIN),
        |url| client().post(url).header("x-goog-api-key", PLAIN),
        |url| (client().post(url)).header("cookie", format!("id={PLAIN}; theme=dark")),
        |url| client().post(format!("{url}?access_token={PLAIN}")),
        |url| client().post(url.replace("//", &format!("//me:{PLAIN}@"))),
    ];
    live(move || async move {
        for (place, status) in places.into_iter().flat_map(|it| [(it, 401), (it, 200)]) {
            let server = quoting(status, &format!("{PLAIN} may not use gpt-4o"));
            for text in in_every_form(|| place(server.url() + "/v1/responses")).await {
                assert_hidden(PLAIN, &text);
                assert!(
                    status == 200 || text.contains("[key] may not use gpt-4o"),
                    "{text}"
                );
            }
        }
    });
}

#[test]
fn a_credential_is_hidden_before_the_message_is_cut() {
    live(|| async {
        for offset in [458, 490, 500] {
            let server = quoting(
                401,
                &format!("{}{PLAIN} {}", "x".repeat(offset), "y".repeat(99)),
            );
            for text in in_every_form(|| client().post(server.url()).bearer_auth(PLAIN)).await {
                assert_hidden(PLAIN, &text);
            }
        }
    });
}

#[test]
fn a_key_in_the_clients_default_headers_is_hidden() {
    live(|| async {
        let key = "Zq81mKd0Vx7TnB3wLr9PyH2cFs6GjA4e";
        let (client, server) = (with_default_key(key), quoting(401, &format!("No: {key}.")));
        let request = || client.post(server.url());
        for text in in_every_form(request).await {
            assert_hidden(key, &text);
        }
        assert_hidden(key, &format!("{:?}", request().retry(QUICK)));
        assert_hidden(key, &format!("{:?}", request().retry_model_stream(QUICK)));
    });
}

#[test]
fn an_error_event_has_its_keys_hidden() {
    live(|| async {
        let other = "sk-ant-api03-made-up";
        let data = |a: &str, b: &str| format!(r#"{{"error": {{"message": "{a}\n{b}"}}}}"#);
        let events = format!("data: {}\n\n", data(PLAIN, other));
        let server = Server::script([Reply::events(events)]);
        let request = with_default_key(other)
            .post(server.url())
            .bearer_auth(PLAIN);
        let first = request.retry_model_stream(QUICK).into_stream().next().await;
        let error = first.unwrap().unwrap_err().into_error().unwrap();
        assert_eq!(error.event().unwrap().data(), data("[key]", "[key]"));
        assert_eq!(error.failure().unwrap().message(), Some("[key] [key]"));
    });
}

/// A later middleware whose error quotes the URL.
struct Quoting;

#[async_trait::async_trait]
impl Middleware for Quoting {
    async fn handle(
        &self,
        request: Request,
        _: &mut Extensions,
        _: Next<'_>,
    ) -> reqwest_middleware::Result<reqwest::Response> {
        let error = anyhow::anyhow!("no route to {}", request.url());
        Err(error.context("routing").into())
    }
}

#[test]
fn a_later_middlewares_error_prints_no_credential() {
    live(|| async {
        let server = Server::script([Reply::status(200)]);
        let layers = ClientBuilder::new(client().clone()).with(RetryMiddleware::new(QUICK));
        let request = (layers.with(Quoting).build()).get(format!("{}?key={PLAIN}", server.url()));
        let text = shown(request.send().await);
        assert_hidden(PLAIN, &text);
        assert!(text.contains("routing: no route to"), "{text}");
    });
}

#[test]
fn keys_are_known_by_their_shape() {
    const BASE64: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    let mut random = fastrand::Rng::with_seed(7);
    for (prefix, alphabet, length, most_missed) in [
        ("sk-proj-", BASE64, 48, 0),
        ("gsk_", &BASE64[..62], 52, 0),
        ("", &BASE64[..62], 32, 1),
        ("", &BASE64[..16], 32, 0),
        ("csk-", &BASE64[..36], 48, 0),
        ("AIza", BASE64, 35, 0),
        ("hf_", &BASE64[10..62], 34, 2),
    ] {
        let mut missed = 0;
        for _ in 0..1000 {
            let letters = (0..length).map(|_| char::from(*random.choice(alphabet).unwrap()));
            let key = prefix.to_owned() + &letters.collect::<String>();
            let text = hide_keys(&format!("We refuse {key}."), &Secrets::default());
            missed += usize::from(text.len() > "We refuse [key].".len() + 3);
        }
        println!(
            "{prefix} and {length} of {}: {missed} in 1000 missed",
            alphabet.len()
        );
        assert!(missed <= most_missed, "{prefix}: {missed}");
    }
}

#[test]
fn messages_models_and_ids_stay_readable() {
    for text in [
        "Invalid API key for claude-3-5-sonnet-20241022 (req_011CbcRdccocyfM6EjMahMvQ).",
        "No meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8 or Qwen/Qwen3-235B-A22B-Instruct-2507",
        "us.anthropic.claude-3-7-sonnet-20250219-v1:0 threw ServiceQuotaExceededException",
        "Limit for org-Zq81mKd0Vx7TnB3wLr9PyH2c (request id: 2024072510422562564674066306279)",
        r#"{"requestId": "3f2b8c1e-9a4d-4e7b-b6c5-0d1e2f3a4b5c", "code": "invalid_api_key"}"#,
        "Missing key 'response_format'. See https://platform.openai.com/docs/guides/error-codes.",
        "GenerateRequestsPerDayPerProjectPerModel-FreeTier: max token 10000000, 余额不足",
    ] {
        assert_eq!(hide_keys(text, &Secrets::default()), text);
    }
}
