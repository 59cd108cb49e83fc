use std::error::Error as _;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use backoff_mock::{Ending, Reply, Server};
use backoff_reqwest::{Classified, Reason, RetryExt, Stop, Verdict, classify, classify_chain};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::PrivateKeyDer;
use tokio::net::TcpSocket;

use crate::{QUICK, SHORT, after, client, get, ok, reasons_before_answer};

#[tokio::test]
async fn a_refused_connection_is_retried_even_for_a_post() {
    // Bound, so that nothing else takes the port, but not listening.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    let request = client().post(format!("http://{}", socket.local_addr().unwrap()));
    let stopped = request.retry(QUICK).await.unwrap_err();
    assert_eq!(stopped.attempts(), 3);
    assert_eq!(stopped.reason(), Some(Reason::Network));
    assert!(stopped.error().unwrap().as_reqwest().unwrap().is_connect());
    assert!(!stopped.error().unwrap().is_timeout());
}

#[tokio::test]
async fn a_connection_that_is_reset_or_closed_is_a_network_failure() {
    for ending in [Ending::Reset, Ending::Cut] {
        let server = after(Reply::nothing(ending));
        let reasons = reasons_before_answer(get(&server).retry(QUICK)).await;
        assert_eq!(reasons, [Reason::Network], "{ending:?}");
    }
}

#[tokio::test]
async fn the_clients_own_timeout_is_a_timeout() {
    let server = after(Reply::nothing(Ending::Stall));
    let request = get(&server).timeout(SHORT).retry(QUICK);
    assert_eq!(reasons_before_answer(request).await, [Reason::Timeout]);
}

#[tokio::test]
async fn a_bad_url_is_permanent() {
    for url in ["not a url", "ftp://127.0.0.1/"] {
        let stopped = client().get(url).retry(QUICK).await.unwrap_err();
        assert_eq!((stopped.stop(), stopped.attempts()), (Stop::Permanent, 1));
        assert!(stopped.error().unwrap().as_reqwest().unwrap().is_builder());
    }
}

#[tokio::test]
async fn a_redirect_loop_is_permanent() {
    let server = Server::script([Reply::status(302).header("location", "/")]);
    let stopped = get(&server).retry(QUICK).await.unwrap_err();
    assert_eq!((stopped.stop(), stopped.attempts()), (Stop::Permanent, 1));
    assert!(stopped.error().unwrap().as_reqwest().unwrap().is_redirect());
}

#[tokio::test]
async fn a_rejected_certificate_is_permanent() {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivateKeyDer::try_from(own.signing_key.serialize_der()).unwrap();
    let config = rustls::ServerConfig::builder_with_provider(default_provider().into());
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = config.with_single_cert(vec![own.cert.into()], key).unwrap();
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut tls = rustls::ServerConnection::new(Arc::new(config)).unwrap();
        tls.complete_io(&mut listener.accept()?.0)
    });

    let stopped = client().get(url).retry(QUICK).await.unwrap_err();
    assert_eq!((stopped.stop(), stopped.attempts()), (Stop::Permanent, 1));
    assert!(format!("{stopped:?}").contains("InvalidCertificate"));
}

#[tokio::test]
async fn errors_from_reading_a_response_are_classified_too() {
    let server = Server::script([ok().then(Ending::Cut), ok(), Reply::status(503)]);
    let send = || async { get(&server).send().await.unwrap() };

    let cut = send().await.text().await.unwrap_err();
    assert_eq!(classify(&cut), Verdict::retry(Reason::StreamIncomplete));
    let not_json = send().await.json::<u8>().await.unwrap_err();
    assert_eq!(classify(&not_json), Verdict::PERMANENT);
    let status = send().await.error_for_status().unwrap_err();
    assert_eq!(classify(&status), Verdict::retry(Reason::ServerError));
}

/// A proxy that gives each `CONNECT` this answer, and closes.
fn client_behind_proxy(answer: &'static str, connections: usize) -> reqwest::Client {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let proxy = reqwest::Proxy::all(format!("http://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        for socket in listener.incoming().take(connections) {
            let mut socket = socket.unwrap();
            let lines = BufReader::new(&socket).lines().map(Result::unwrap);
            lines.take_while(|line| !line.is_empty()).count();
            socket.write_all(answer.as_bytes()).unwrap();
        }
    });
    let builder = reqwest::Client::builder().tls_certs_only([]);
    builder.proxy(proxy.unwrap()).build().unwrap()
}

#[tokio::test]
async fn a_proxy_that_gives_no_tunnel_is_retried_even_for_a_post() {
    let unused = Server::script([ok()]);
    let url = unused.url().replace("http", "https");
    for (answer, reason, attempts) in [
        ("", Some(Reason::Network), 3),
        ("HTTP/1.1 200", Some(Reason::Network), 3),
        ("HTTP/1.1 200 OK\r\n\r\n", Some(Reason::Network), 3),
        ("HTTP/1.1 503 Unavailable\r\n\r\n", Some(Reason::Network), 3),
        ("HTTP/1.1 407 Who\r\n\r\n", None, 1),
    ] {
        let request = client_behind_proxy(answer, attempts).post(&url);
        let stopped = request.retry(QUICK).await.unwrap_err();
        let outcome = (stopped.reason(), stopped.attempts() as usize);
        assert_eq!(outcome, (reason, attempts), "{answer:?}");
    }
}

#[tokio::test]
async fn known_errors_are_found_anywhere_in_a_chain() {
    let server = Server::script([Reply::nothing(Ending::Cut)]);
    let closed = get(&server).send().await.unwrap_err();
    let mut chain = std::iter::successors(closed.source(), |link| (*link).source());
    let hyper = chain.find_map(|link| link.downcast_ref::<hyper::Error>());
    assert!(hyper.unwrap().is_incomplete_message());
    let network = Verdict::retry(Reason::Network);
    assert_eq!(classify_chain(hyper.unwrap()), network);
    assert_eq!(classify_chain(&io::Error::other(closed)), network);

    let elapsed = || tokio::time::timeout(crate::ms(0), std::future::pending::<()>());
    let wrapped = io::Error::other(elapsed().await.unwrap_err());
    assert_eq!(classify_chain(&wrapped), Verdict::retry(Reason::Timeout));
    let overruled = Classified::permanent(wrapped);
    assert_eq!(classify_chain(&overruled), Verdict::PERMANENT);
}

#[tokio::test]
async fn a_refused_redirect_is_permanent_whatever_its_cause() {
    let server = Server::script([Reply::status(302).header("location", "/")]);
    let reset = || io::Error::from(io::ErrorKind::ConnectionReset);
    let policy = reqwest::redirect::Policy::custom(move |attempt| attempt.error(reset()));
    let builder = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    let request = builder.redirect(policy).build().unwrap().get(server.url());
    assert_eq!(
        classify(&request.send().await.unwrap_err()),
        Verdict::PERMANENT
    );
}
