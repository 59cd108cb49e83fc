//! What a test logs.

use std::io;
use std::sync::{Arc, LazyLock, Mutex};

use tracing::subscriber::{DefaultGuard, NoSubscriber};
use tracing::{Dispatch, Level};
use tracing_subscriber::fmt::format::FmtSpan;

/// What `work` logs, with no quotes.
pub async fn logs_of(work: impl Future<Output = ()>) -> String {
    let log = Log::default();
    let _logging = log.capture();
    work.await;
    log.text().replace('"', "")
}

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<u8>>>);

impl Log {
    /// Takes this thread's events and spans, and leaves the global subscriber to other tests.
    pub fn capture(&self) -> DefaultGuard {
        // With only one subscriber alive, tracing lets whichever thread first meets a call site
        // decide for all whether it is wanted.
        static SECOND: LazyLock<Dispatch> = LazyLock::new(|| Dispatch::new(NoSubscriber::new()));
        LazyLock::force(&SECOND);
        let log = self.clone();
        let format = tracing_subscriber::fmt().with_writer(move || log.clone());
        let format = format.with_ansi(false).with_span_events(FmtSpan::CLOSE);
        tracing::subscriber::set_default(format.with_max_level(Level::DEBUG).finish())
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
