//! One call by reqwest, to a server on a socket. Each request carries the key twice.

use std::net::Ipv4Addr;

use backoff_mock::{Ending, Reply};
use backoff_reqwest::reqwest::{RequestBuilder, Response};
use backoff_reqwest::reqwest_middleware::ClientBuilder;
use backoff_reqwest::{RetryExt, RetryMiddleware, RetryRequest, Settings};
use backoff_tokio::TokioTimer;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use http::Method;
use tokio::net::TcpSocket;

use super::forms::{Shown, show, shown, signal};
use super::server::{KEY, Server};
use super::setup::{Act, Call, Form, Guard, Health};
use super::world::{Site, World, policy};
use crate::{client, ms};

const ANSWER: &str = r#"{"choices":[{"message":{"content":"Hello"},"finish_reason":"stop"}]}"#;

pub enum Socket {
    Listening(backoff_mock::Server),
    /// Bound, so that nobody else listens there.
    Refusing(TcpSocket),
}

impl Socket {
    pub fn new(health: Health, server: Server) -> Self {
        if health == Health::Always(Act::Refuses) {
            let socket = TcpSocket::new_v4().unwrap();
            socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
            return Self::Refusing(socket);
        }
        Self::Listening(backoff_mock::Server::start(move |request| {
            let call = request.headers["call"].to_str().unwrap().parse().unwrap();
            reply(server.visit(call).act)
        }))
    }

    fn url(&self) -> String {
        match self {
            Self::Listening(server) => server.url(),
            Self::Refusing(socket) => format!("http://{}", socket.local_addr().unwrap()),
        }
    }
}

fn reply(act: Act) -> Reply {
    let quoting = |status: u16| {
        Reply::json(
            status,
            format!(r#"{{"error":{{"message":"No luck with {KEY}"}}}}"#),
        )
    };
    match act {
        Act::Answers => Reply::json(200, ANSWER),
        // The nearest that a server with the request in hand can do.
        Act::Refuses => quoting(408),
        Act::Limits => quoting(429).header("retry-after-ms", 20),
        Act::Denies => quoting(401),
        Act::Fails => quoting(504),
        Act::Resets => Reply::nothing(Ending::Reset),
        Act::Hangs => Reply::nothing(Ending::Stall),
        Act::Cuts => Reply::json(200, &ANSWER[..20]).then(Ending::Cut),
    }
}

/// Half of the calls that may be repeated are model calls, which read the server's messages.
fn is_model_call(call: &Call) -> bool {
    call.guard != Guard::Request && call.id % 2 == 1
}

fn request(site: &Site, call: &Call) -> RequestBuilder {
    let (base, key) = (site.socket.as_ref().unwrap().url(), site.key);
    let method = match call.guard == Guard::Request || is_model_call(call) {
        true => Method::POST,
        false => Method::GET,
    };
    let request = client().request(method, format!("{base}/v1/chat/completions?key={key}"));
    request.bearer_auth(key).header("call", call.id)
}

fn retried(site: &Site, call: &Call, settings: &Settings) -> RetryRequest<'static> {
    match is_model_call(call) {
        true => request(site, call).retry_model_call_with(settings),
        false => request(site, call).retry_with(settings),
    }
}

pub fn call<'a>(world: &'a World, call: &'a Call) -> LocalBoxFuture<'a, Shown> {
    let made = async move {
        let response = send(world, call).await?;
        if !response.status().is_success() {
            return Err(response.status().to_string());
        }
        // From here on, an error is reqwest's own.
        shown(response.bytes().await.map_err(|error| error.without_url()))
    };
    made.boxed_local()
}

async fn send(world: &World, call: &Call) -> Result<Response, String> {
    let (policy, first) = (policy(call).base_and_cap(ms(20), ms(20)), &world.sites[0]);
    let (settings, again) = (world.settings(call, policy), world.gates_again(call));
    match call.form {
        Form::Reqwest => {
            let made = retried(first, call, &settings)
                .gate(again)
                .error_for_status();
            made.cancel_on(signal(call)).await.map_err(|it| show(&it))
        }
        Form::Middleware => {
            let layer = match is_model_call(call) {
                true => RetryMiddleware::model_calls_with(&settings),
                false => RetryMiddleware::with(&settings),
            };
            let client = ClientBuilder::new(client().clone()).with(layer.gate(again));
            let request = request(first, call).build().unwrap();
            client
                .build()
                .execute(request)
                .await
                .map_err(|it| show(&it))
        }
        _ => {
            let made = (world.failover).retry_on(TokioTimer, policy, |site, attempt| {
                retried(&site, call, &Settings::new(policy)).into_attempt(attempt)
            });
            let made = made
                .options_of(&settings)
                .gate(again)
                .cancel_on(signal(call));
            made.await.map(|it| it.value).map_err(|it| show(&it))
        }
    }
}
