//! The ways to send one HTTP request with retries.

use backoff_reqwest::reqwest::{Body, RequestBuilder, Response};
use backoff_reqwest::reqwest_middleware::ClientBuilder;
use backoff_reqwest::{RetryExt, RetryMiddleware};
use backoff_tokio::Settings;
use backoff_tower::{BoxError, RetryLayer};
use tower::{Layer, ServiceExt};

use crate::{QUICK, client};

#[derive(Clone, Copy, Debug)]
pub enum Form {
    Plain,
    Middleware,
    ModelCall,
    ModelMiddleware,
    Sdk,
}

pub const MODEL_FORMS: [Form; 3] = [Form::ModelCall, Form::ModelMiddleware, Form::Sdk];

impl Form {
    pub async fn send(
        self,
        settings: &Settings,
        build: impl Fn() -> RequestBuilder + Send + Sync + 'static,
    ) -> Result<Response, BoxError> {
        let middleware = match self {
            Self::Plain => return Ok(build().retry_with(settings).await?),
            Self::ModelCall => return Ok(build().retry_model_call_with(settings).await?),
            Self::Sdk => {
                let http = build().build_split().0;
                let layer =
                    RetryLayer::model_sdk(settings, move |()| std::future::ready(build().build()));
                return layer.layer(http).oneshot(()).await;
            }
            Self::Middleware => RetryMiddleware::with(settings),
            Self::ModelMiddleware => RetryMiddleware::model_calls_with(settings),
        };
        let (http, request) = build().build_split();
        let http = ClientBuilder::new(http).with(middleware).build();
        Ok(http.execute(request?).await?)
    }

    pub async fn post(self, url: String, body: fn() -> Body) -> Result<Response, BoxError> {
        self.send(&QUICK.into(), move || client().post(&url).body(body()))
            .await
    }
}

pub fn text() -> Body {
    "order".into()
}
