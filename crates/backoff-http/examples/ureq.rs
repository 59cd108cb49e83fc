//! Blocking retries with ureq. `backoff-http` judges the reply, and `backoff-blocking` waits.
//!
//! `cargo run -p backoff-http --example ureq`

use std::time::{Duration, SystemTime};

use backoff_blocking::{Attempt, Classified, Classify, Policy, Reason, Verdict, retry};
use backoff_mock::{Ending, Reply, Server};
use ureq::{Agent, Error};

const POLICY: Policy = Policy::DEFAULT.deadline(Duration::from_secs(30));

fn main() -> Result<(), Classified<Error>> {
    let server = Server::script([
        Reply::nothing(Ending::Reset),
        Reply::status(429).header("retry-after", 1),
        Reply::status(200).body("the index"),
    ]);
    // ureq's status error has no headers, and the hint is in them.
    let config = Agent::config_builder().http_status_as_error(false);
    let agent: Agent = config.proxy(None).build().into();

    let index = retry(&POLICY, |attempt| get(&agent, &server.url(), attempt))
        .on_retry(|error, retry| println!("{error}: retrying in {:.1?}", retry.delay()))
        .call()?;
    println!("got {index:?} in {} calls", server.calls());
    Ok(())
}

/// A GET is idempotent, so it may be sent again whatever went wrong.
fn get(agent: &Agent, url: &str, attempt: Attempt) -> Result<String, Classified<Error>> {
    let request = agent.get(url).config().timeout_global(attempt.remaining());
    let mut response = request.build().call().map_err(transport)?;
    let status = response.status();
    if !status.is_success() {
        let verdict = backoff_http::classify(status, response.headers(), SystemTime::now());
        return Err(Classified::new(Error::StatusCode(status.as_u16()), verdict));
    }
    response.body_mut().read_to_string().map_err(transport)
}

fn transport(error: Error) -> Classified<Error> {
    let verdict = match &error {
        Error::Io(cause) => cause.classify(),
        Error::Timeout(_) => Verdict::retry(Reason::Timeout),
        Error::HostNotFound | Error::ConnectionFailed => Verdict::retry(Reason::Network),
        _ => Verdict::PERMANENT,
    };
    Classified::new(error, verdict)
}

#[test]
fn the_index_arrives() -> Result<(), Classified<Error>> {
    main()
}
