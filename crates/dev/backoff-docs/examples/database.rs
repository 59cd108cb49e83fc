//! Eight clients race to increment one row in PostgreSQL, and retry its serialization failures.
//!
//! `cargo run -p backoff-docs --example database -- postgresql://postgres@127.0.0.1/postgres`

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use backoff_tokio::{Jitter, Policy, Retrier, Schedule};
use futures::future::join_all;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Error, IsolationLevel, NoTls};

const CLIENTS: i64 = 8;
const EACH: i64 = 50;

const CONFLICTS: Policy = Schedule::exponential(Duration::from_millis(5), Duration::from_secs(1))
    .jitter(Jitter::Full)
    .max_attempts(20);

/// The server has rolled these back, so another attempt cannot do the work twice.
fn is_conflict(error: &Error) -> bool {
    let conflicts = [
        SqlState::T_R_SERIALIZATION_FAILURE,
        SqlState::T_R_DEADLOCK_DETECTED,
    ];
    error.code().is_some_and(|code| conflicts.contains(code))
}

async fn increment(client: &mut Client) -> Result<(), Error> {
    let serializable = client
        .build_transaction()
        .isolation_level(IsolationLevel::Serializable);
    let transaction = serializable.start().await?;
    let count: i64 = transaction
        .query_one("SELECT count FROM backoff_example", &[])
        .await?
        .get(0);
    transaction
        .execute("UPDATE backoff_example SET count = $1", &[&(count + 1)])
        .await?;
    transaction.commit().await
}

async fn connect(url: &str) -> Result<Client> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

/// One client's increments. Returns how many conflicts it met.
async fn work(url: &str) -> Result<u32> {
    let (mut client, mut conflicts) = (connect(url).await?, 0);
    for _ in 0..EACH {
        let mut retrier = Retrier::new(&CONFLICTS).when(is_conflict);
        while let Err(error) = increment(&mut client).await {
            retrier.wait(error).await?;
            conflicts += 1;
        }
    }
    Ok(conflicts)
}

#[tokio::main]
async fn main() -> Result<()> {
    let url = std::env::args().nth(1).context("give a PostgreSQL URL")?;
    let client = connect(&url).await?;
    client
        .batch_execute("CREATE TABLE backoff_example AS SELECT 0::bigint AS count")
        .await?;
    let conflicts = join_all((0..CLIENTS).map(|_| work(&url))).await;
    let count: i64 = client
        .query_one("SELECT count FROM backoff_example", &[])
        .await?
        .get(0);
    client.batch_execute("DROP TABLE backoff_example").await?;

    let conflicts = conflicts.into_iter().sum::<Result<u32>>()?;
    println!("{count} increments, after {conflicts} conflicts that were retried");
    ensure!(count == CLIENTS * EACH, "an increment was lost or repeated");
    Ok(())
}
