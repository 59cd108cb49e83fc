use std::io;
use std::sync::{Arc, Mutex};

use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::{RetryExt, StreamExt};

use crate::{QUICK, client, ok};

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn no_credential_query_or_provider_text_is_logged() {
    // Global, since a subscriber for one thread misses call sites that another thread met first.
    let log = Log::default();
    let writer = log.clone();
    let subscriber = tracing_subscriber::fmt().with_writer(move || writer.clone());
    let subscriber = subscriber.with_max_level(tracing::Level::WARN);
    subscriber.with_ansi(false).init();

    let error = r#"{"error": {"code": "server_error", "message": "SECRET"}}"#;
    let server = Server::script([
        Reply::json(500, error).header("set-cookie", "SECRET"),
        Reply::nothing(Ending::Reset),
        ok().then(Ending::Cut),
        ok(),
        Reply::events(format!("data: {error}\n\n")),
    ]);
    let url = server.url().replace("//", "//me:SECRET@") + "/SECRET?key=SECRET";
    let request = || client().post(&url).header("x-api-key", "SECRET");

    let call = request().retry_model_call(QUICK.max_attempts(4));
    assert!(!format!("{call:?}").contains("SECRET"));
    call.logged("secretive").await.unwrap();
    let stream = request().retry_model_stream(QUICK).logged("secretive");
    let stopped = stream.into_stream().next().await.unwrap().unwrap_err();
    assert!(!stopped.to_string().contains("SECRET"));

    let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    assert!(!log.contains("SECRET"), "{log}");
    let lines = log.lines().filter(|line| line.contains("secretive"));
    let errors = [
        "status 500",
        "the request failed: ",
        "the body broke off",
        "the stream reported an error",
        "the stream reported an error",
    ];
    assert_eq!(lines.clone().count(), errors.len(), "{log}");
    for (line, error) in lines.zip(errors) {
        assert!(line.contains(error), "{line}");
    }
}
