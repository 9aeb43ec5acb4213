//! The transport's writes: side by side under stripes, or alone.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use mkit_locks::{Batch, Lock, Shared, Token, lock_level};

use super::order::{Stripe, Transport};
use super::store::Store;
use crate::Done;

/// Moves refs that exist, and counts each write in its stripe's file.
///
/// The batch sorts the stripes, and takes one only once if two refs share it.
#[lock_level(acquires(Shared<Transport>))]
pub fn move_refs(locks: Token, store: &Store, names: &[&str], work: &dyn Fn()) -> io::Result<()> {
    let stripes: Lock<Batch<Stripe>> = names.iter().map(|name| store.stripe(name)).collect();
    let mut reading = locks.lock(store.transport().shared())?;
    let held = reading.lock(stripes)?;
    work();
    names.iter().try_for_each(|name| count_write(held.file(&store.stripe(name))?))
}

/// Creates a ref, or takes a step over many files.
#[lock_level(acquires(Transport))]
pub fn rearrange(locks: Token, store: &Store, work: &dyn Fn()) -> Done {
    let _alone = locks.lock(store.transport())?;
    work();
    Ok(())
}

fn count_write(mut stripe: &File) -> io::Result<()> {
    let mut text = String::new();
    stripe.rewind()?;
    stripe.read_to_string(&mut text)?;
    let count: u64 = if text.is_empty() { 0 } else { text.parse().map_err(io::Error::other)? };
    stripe.rewind()?;
    stripe.write_all((count + 1).to_string().as_bytes())
}
