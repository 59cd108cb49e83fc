//! Every kind of tower layer as one type of service, around servers in memory.

use std::io;
use std::time::Duration;

use backoff_tower::calls::Calls;
use backoff_tower::grpc::Grpc;
use backoff_tower::requests::{Http, ReplayBody};
use backoff_tower::{BoxError, RetryLayer, Settings};
use bytes::Bytes;
use futures::{StreamExt, stream};
use http::{HeaderMap, Method, Request, Response};
use http_body::Frame;
use http_body_util::StreamBody;
use tokio::time::sleep;
use tonic::Code;
use tonic::body::Body;
use tower::util::BoxCloneService;
use tower::{Layer, ServiceExt, service_fn};

use crate::Arrivals;

pub type Answer = Response<Body>;
pub type AnyService = BoxCloneService<(), Answer, BoxError>;
pub type Part = io::Result<Frame<Bytes>>;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Calls,
    Get,
    Post,
    Grpc,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Calls, Self::Get, Self::Post, Self::Grpc];

    pub fn around(self, settings: Settings, inner: AnyService) -> AnyService {
        match self {
            Self::Calls => calls(RetryLayer::new(settings), inner),
            Self::Get => requests(RetryLayer::http(settings), Method::GET, inner),
            Self::Post => requests(RetryLayer::http(settings), Method::POST, inner),
            Self::Grpc => grpc(RetryLayer::grpc(settings), inner),
        }
    }
}

pub fn calls(layer: RetryLayer<Calls>, inner: AnyService) -> AnyService {
    BoxCloneService::new(layer.layer(inner))
}

pub fn requests(layer: RetryLayer<Http>, method: Method, inner: AnyService) -> AnyService {
    let inner = inner.map_request(|_: Request<ReplayBody<Body>>| ());
    let request = move |()| {
        let request = Request::builder().method(method.clone());
        request.body(Body::empty()).unwrap()
    };
    let service = tower::util::MapRequest::new(layer.layer(inner), request);
    BoxCloneService::new(service.map_response(|response| response.map(Body::new)))
}

pub fn grpc(layer: RetryLayer<Grpc>, inner: AnyService) -> AnyService {
    let inner = inner.map_request(|_: Request<Body>| ());
    let request = |()| Request::new(Body::empty());
    BoxCloneService::new(tower::util::MapRequest::new(layer.layer(inner), request))
}

/// A server that gives every request what `answer` makes.
pub fn server<F: Future<Output = Answer> + Send + 'static>(
    answer: impl Fn() -> F + Clone + Send + 'static,
) -> (AnyService, Arrivals) {
    let arrivals = Arrivals::default();
    let noted = arrivals.clone();
    let service = service_fn(move |()| {
        noted.add();
        let answer = answer();
        async move { Ok(answer.await) }
    });
    (BoxCloneService::new(service), arrivals)
}

/// A server whose every answer is a success, and takes `time`.
pub fn healthy(time: Duration) -> (AnyService, Arrivals) {
    server(move || async move {
        sleep(time).await;
        success()
    })
}

/// A success by the rules of both HTTP and gRPC, with no body.
pub fn success() -> Answer {
    head_only(grpc_status(Code::Ok))
}

pub fn head_only(headers: HeaderMap) -> Answer {
    let mut answer = Response::new(Body::empty());
    *answer.headers_mut() = headers;
    answer
}

/// A 200 whose body is these parts, after a pause.
pub fn body_after(pause: Duration, parts: Vec<Part>) -> Answer {
    let pause = sleep(pause);
    let parts = stream::once(async {
        pause.await;
        stream::iter(parts)
    });
    Response::new(Body::new(StreamBody::new(parts.flatten())))
}

pub fn grpc_status(code: Code) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert("grpc-status", (code as i32).into());
    headers
}
