//! One call in each form that needs no socket.

use std::cell::Cell;
use std::error::Error as StdError;
use std::future::pending;
use std::pin::pin;
use std::time::Duration;

use backoff_blocking::ManualClock;
use backoff_core::blocking::{self, CancelSignal};
use backoff_tokio::{Clock, Policy, Reason, Retrier, Settings, TokioTimer};
use backoff_tokio::{error_chain, retry, retry_stream_with, retry_with};
use backoff_tower::{BoxError, RetryLayer};
use futures::future::{BoxFuture, LocalBoxFuture};
use futures::{FutureExt, Stream, TryFutureExt, TryStreamExt};
use http::Method;
use http_body_util::BodyExt;
use tokio::time::sleep;
use tonic::Code;
use tower::limit::ConcurrencyLimit;
use tower::util::BoxCloneService;
use tower::{Service, ServiceExt, service_fn};

use super::server::{Error, Server};
use super::setup::{Call, Form, Guard, Stopping};
use super::world::{UNGUARDED, World, policy};
use crate::layers::{self, success};

/// A whole answer, or all that can be printed of the failure.
pub type Shown = Result<(), String>;

pub fn show(error: &(dyn StdError + 'static)) -> String {
    (error_chain(error).map(|link| format!("{link} | {link:#} | {link:?}\n"))).collect()
}

pub fn shown<V, E: StdError + 'static>(result: Result<V, E>) -> Shown {
    result.map(drop).map_err(|error| show(&error))
}

pub fn signal(call: &Call) -> BoxFuture<'static, ()> {
    match call.stopping {
        Stopping::Cancelled(after) => sleep(after).boxed(),
        Stopping::Never | Stopping::Dropped(_) => pending().boxed(),
    }
}

/// `began` is moved on past the wait for a layer's `poll_ready`, which comes before the call.
pub fn call<'a>(
    world: &'a World,
    call: &'a Call,
    began: &'a Cell<Duration>,
) -> LocalBoxFuture<'a, Shown> {
    let (server, again) = (&world.sites[0].server, world.gates_again(call));
    let policy = own_policy(call);
    let settings = world.settings(call, policy);
    match call.form {
        Form::Plain => retry(policy, |_| server.attempt(call))
            .gate(world.gates(call))
            .gate(again)
            .policy_for(call.policy_for, UNGUARDED)
            .timeout(call.timeout)
            .attempt_timeout(call.attempt_timeout)
            .cost(call.cost)
            .cancel_on(signal(call))
            .map(shown)
            .boxed_local(),
        Form::WithSettings => {
            let made = retry_with(&settings, |_| server.attempt(call)).gate(again);
            made.cancel_on(signal(call)).map(shown).boxed_local()
        }
        Form::Loop => {
            let mut retrier = Retrier::with(&settings).gate(again).cancel_on(signal(call));
            let looped = async move {
                retrier.ready().await?;
                while let Err(error) = server.attempt(call).await {
                    retrier.wait(error).await?;
                }
                retrier.succeeded();
                Ok::<_, backoff_tokio::Stopped<Error>>(())
            };
            looped.map(shown).boxed_local()
        }
        Form::Stream => {
            let made = retry_stream_with(&settings, |_| server.open(call)).gate(again);
            read(made.cancel_on(signal(call)).into_stream()).boxed_local()
        }
        Form::Failover => {
            let made =
                (world.failover).retry_on(TokioTimer, policy, |site, _| site.server.attempt(call));
            let made = made.options_of(&settings).gate(again);
            made.cancel_on(signal(call)).map(shown).boxed_local()
        }
        Form::FailoverStream => {
            let made = (world.failover)
                .retry_stream_on(TokioTimer, policy, |site, _| site.server.open(call));
            let made = made.options_of(&settings).gate(again).restartable();
            read(made.cancel_on(signal(call)).into_stream()).boxed_local()
        }
        Form::CallsLayer | Form::HttpLayer | Form::GrpcLayer => {
            layered(world, call, settings.gate(again), began).boxed_local()
        }
        _ => async move { blocked(world, call, &settings.gate(again)) }.boxed_local(),
    }
}

/// An attempt that is dropped has no error to forbid a repeat, so the manual has a write leave out
/// timeouts. HTTP and gRPC need no such help.
fn own_policy(call: &Call) -> Policy {
    match (call.guard, call.form) {
        (_, Form::HttpLayer | Form::GrpcLayer) => policy(call),
        (Guard::Request, _) => policy(call).except(&[Reason::Timeout]),
        _ => policy(call),
    }
}

async fn read<V, E: StdError + 'static>(items: impl Stream<Item = Result<V, E>>) -> Shown {
    let mut items = pin!(items);
    while (items.try_next().await.map_err(|error| show(&error))?).is_some() {}
    Ok(())
}

async fn layered(world: &World, call: &Call, settings: Settings, began: &Cell<Duration>) -> Shown {
    let (
        server,
        Call {
            id, form, guard, ..
        },
    ) = (world.sites[0].server.clone(), call);
    let (id, form, guard) = (*id, *form, *guard);
    let inner = service_fn(move |()| match (form, server.visit(id)) {
        (Form::CallsLayer, visit) => (visit.whole(guard).map_ok(|()| success()))
            .err_into::<BoxError>()
            .boxed(),
        (_, visit) => visit.response(form == Form::GrpcLayer).boxed(),
    });
    let inner = ConcurrencyLimit::with_semaphore(inner, world.capacity.clone());
    let inner = BoxCloneService::new(inner);
    let grpc = |settings| {
        RetryLayer::grpc(settings).retry_codes([Code::Unavailable, Code::ResourceExhausted])
    };
    let service = match (form, guard) {
        (Form::CallsLayer, _) => layers::calls(RetryLayer::new(settings), inner),
        (Form::HttpLayer, Guard::Request) => {
            layers::requests(RetryLayer::http(settings), Method::POST, inner)
        }
        (Form::HttpLayer, _) => layers::requests(RetryLayer::http(settings), Method::GET, inner),
        (_, Guard::Request) => layers::grpc(grpc(settings), inner),
        _ => layers::grpc(grpc(settings).safe_to_repeat(), inner),
    };
    let mut service = service.ready_oneshot().await.unwrap();
    began.set(world.now());
    let answer = service.call(()).await.map_err(|error| show(&*error))?;
    let (status, code) = (answer.status(), answer.headers().get("grpc-status"));
    if !status.is_success() || code.is_some_and(|code| code != "0") {
        return Err(format!("{status}, gRPC {code:?}"));
    }
    shown(answer.into_body().collect().await)
}

/// Cancels a blocking call from that time on.
struct At(ManualClock, Option<Duration>);

impl CancelSignal for At {
    fn is_cancelled(&self) -> bool {
        self.1.is_some_and(|at| self.0.now() >= at)
    }
}

fn blocked(world: &World, call: &Call, settings: &Settings) -> Shown {
    let (clock, policy) = (world.manual.clone(), *settings.policy());
    let signal = match call.stopping {
        Stopping::Cancelled(after) => At(clock.clone(), Some(clock.now() + after)),
        Stopping::Never | Stopping::Dropped(_) => At(clock.clone(), None),
    };
    let attempt = |server: &Server| {
        let visit = server.visit(call.id);
        world.manual.advance(visit.time());
        visit.result(call.guard)
    };
    if call.form.is_failover() {
        let made =
            (world.failover).blocking_retry_on(clock, policy, |site, _| attempt(&site.server));
        return shown(made.options_of(settings).cancel_on(signal).call());
    }
    let made = blocking::retry_on(clock, policy, |_| attempt(&world.sites[0].server));
    shown(made.options_of(settings).cancel_on(signal).call())
}
