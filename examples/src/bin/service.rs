//! A tokio service that keeps counters in a folder, which other processes may use too.
//!
//! Start it with `cargo run --bin service FOLDER`, and connect to the address that it prints.
//! The line `add NAME` raises a counter, and `total` sums them all at one instant.
//! It has one thread, so a request that blocked while it waited would stall all the others.

use std::io::{self, ErrorKind};
use std::path::Path;

use mkit_locks::{Folder, LockOrder, Shared, Token, lock_level};
use tokio::fs;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

/// A connection is closed after this much input, so that no line can fill the memory.
const MOST_INPUT_BYTES: u64 = 1 << 20;

#[derive(LockOrder)]
enum Counters {
    #[level(file = "store.lock", shared)]
    Store,
    #[level(file = "counter-<name>.lock", after(Store))]
    Counter,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = Folder::open(std::env::args_os().nth(1).ok_or("usage: service FOLDER")?)?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", listener.local_addr()?);
    loop {
        let (client, _) = listener.accept().await?;
        tokio::spawn(converse(client, folder.clone()));
    }
}

/// Each call is a holder of its own, so clients wait for each other as processes do.
#[lock_level(entry(locks), acquires(Store))]
async fn converse(mut client: TcpStream, folder: Folder) -> io::Result<()> {
    let (input, mut output) = client.split();
    let mut lines = BufReader::new(input.take(MOST_INPUT_BYTES)).lines();
    while let Some(line) = lines.next_line().await? {
        let answer = match line.strip_prefix("add ") {
            Some(name) => add(locks.token(), &folder, name).await,
            None if line == "total" => total(locks.token(), &folder).await,
            None => Err(io::Error::other("say `add NAME` or `total`")),
        };
        let answer =
            answer.map_or_else(|error| format!("error: {error}\n"), |it| format!("{it}\n"));
        output.write_all(answer.as_bytes()).await?;
    }
    Ok(())
}

/// Different counters are raised side by side, since each only reads the store's lock.
#[lock_level(acquires(Shared<Store>))]
async fn add(locks: Token<'_>, folder: &Folder, name: &str) -> io::Result<u64> {
    // A name that could leave the folder is refused here, before it is used for a file.
    let _held = locks.lock_async((Store::at(folder).shared(), Counter::at(folder, name))).await?;
    let file = folder.path().join(format!("counter-{name}.txt"));
    let count = read_count(&file).await? + 1;
    let draft = file.with_extension("new");
    fs::write(&draft, count.to_string()).await?;
    fs::rename(draft, file).await?;
    Ok(count)
}

#[lock_level(acquires(Store))]
async fn total(locks: Token<'_>, folder: &Folder) -> io::Result<u64> {
    let _alone = locks.lock_async(Store::at(folder).label("total")).await?;
    let (mut files, mut sum) = (fs::read_dir(folder.path()).await?, 0);
    while let Some(file) = files.next_entry().await? {
        let name = file.file_name();
        if name.as_encoded_bytes().starts_with(b"counter-")
            && file.path().extension() == Some("txt".as_ref())
        {
            sum += read_count(&file.path()).await?;
        }
    }
    Ok(sum)
}

async fn read_count(file: &Path) -> io::Result<u64> {
    match fs::read_to_string(file).await {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(0),
        text => text?.parse().map_err(io::Error::other),
    }
}
