//! A server on loopback that answers each command as a test says.

use std::io::{BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

pub struct StandIn {
    address: SocketAddr,
    seen: Arc<Seen>,
}

#[derive(Default)]
struct Seen {
    commands: Mutex<Vec<Vec<String>>>,
    connections: AtomicUsize,
    open: AtomicUsize,
    has_ended: AtomicBool,
}

/// The script's answer, for a log that has only the command's entry.
pub fn log(command: &[String], epoch: usize) -> String {
    log_of(
        epoch,
        "",
        "",
        &[format!("0 {}", command.get(5).map_or("{}", |it| it))],
    )
}

pub fn log_of(epoch: usize, ledger: &str, v1: &str, entries: &[String]) -> String {
    let text = |it: &str| format!("${}\r\n{it}\r\n", it.len());
    let (ledger, v1, count) = (text(ledger), text(v1), entries.len());
    let entries: String = entries.iter().map(|it| text(it)).collect();
    format!("*6\r\n:0\r\n:{epoch}\r\n:0\r\n{ledger}{v1}*{count}\r\n{entries}")
}

impl StandIn {
    /// `answer` is given the command, and how many came before it.
    pub fn start(answer: fn(&[String], usize) -> String) -> Self {
        // A fleet with no subscriber would disable its events' call sites for another test's too.
        static SUBSCRIBE: std::sync::Once = std::sync::Once::new();
        SUBSCRIBE.call_once(|| tracing_subscriber::fmt().with_writer(std::io::sink).init());

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, seen) = (listener.local_addr().unwrap(), Arc::<Seen>::default());
        let shared = Arc::clone(&seen);
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                if shared.has_ended.load(SeqCst) {
                    return;
                }
                shared.connections.fetch_add(1, SeqCst);
                shared.open.fetch_add(1, SeqCst);
                serve(&socket, &shared, answer);
                shared.open.fetch_sub(1, SeqCst);
            }
        });
        Self { address, seen }
    }

    pub fn url(&self, login: &str) -> String {
        format!("redis://{login}{}", self.address)
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    pub fn commands(&self) -> Vec<Vec<String>> {
        self.seen.commands.lock().unwrap().clone()
    }

    /// The keys of the exchanges so far.
    pub fn keys(&self) -> Vec<String> {
        let exchanges = self.commands().into_iter().filter(|it| it[0] == "EVALSHA");
        exchanges.map(|mut command| command.remove(3)).collect()
    }

    pub fn connections(&self) -> usize {
        self.seen.connections.load(SeqCst)
    }

    pub fn is_hung_up(&self) -> bool {
        self.seen.open.load(SeqCst) == 0
    }
}

fn serve(mut socket: &TcpStream, seen: &Seen, answer: fn(&[String], usize) -> String) {
    let (mut parser, mut reader) = (redis::Parser::new(), BufReader::new(socket));
    while let Ok(command) = parser.parse_value(&mut reader) {
        let command: Vec<String> = redis::from_redis_value(command).unwrap();
        let mut commands = seen.commands.lock().unwrap();
        _ = socket.write_all(answer(&command, commands.len()).as_bytes());
        commands.push(command);
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.seen.has_ended.store(true, SeqCst);
        _ = TcpStream::connect(self.address);
    }
}
