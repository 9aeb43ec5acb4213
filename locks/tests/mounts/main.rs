//! Locks on real file systems, whose clients cache names, attributes and content.
//!
//! `.ci/mounts` runs these in a virtual machine, once for each file system. `MOUNTS_FOLDER`
//! holds two mounts of it, `first` and `second`, and for NFS and SMB the `server`'s disk.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "../support/mod.rs"]
mod support;

mod host;
mod share;
mod worker;

mod exclusion;
mod only_9p;
mod only_btrfs;
mod only_nfs4;
mod only_smb;
mod readers;
mod recovery;
mod serving;
mod waiting;
