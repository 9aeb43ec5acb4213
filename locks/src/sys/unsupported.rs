//! Systems without file locks, such as WebAssembly. No [`Dir`] can be opened, so nothing else is reached.

use std::io::{ErrorKind, Result};
use std::path::{Path, PathBuf};

use super::{Access, DirEntry, FileId, Flock, KernelLock, Metadata, Mode, Mount, Rights};

pub(crate) use std::convert::identity as explain;

pub(crate) fn metadata(_path: &Path) -> Result<Metadata> {
    Err(ErrorKind::Unsupported.into())
}

pub(crate) fn canonicalize(_path: &Path) -> Result<PathBuf> {
    Err(ErrorKind::Unsupported.into())
}

/// Gives the signatures of the other back ends a body.
macro_rules! never {
    ($($name:ident($($input:ty),*) $(-> $output:ty)?;)*) => {$(
        pub(crate) fn $name($(_: $input),*) $(-> $output)? {
            unreachable!("no folder can be opened on this system")
        }
    )*};
    ($receiver:ty: $($name:ident($($input:ty),*) $(-> $output:ty)?;)*) => {$(
        pub(crate) fn $name(self: $receiver, $(_: $input),*) $(-> $output)? {
            unreachable!("no folder can be opened on this system")
        }
    )*};
}

#[derive(Debug)]
pub(crate) struct Dir(());

impl Dir {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        metadata(path).map(|_| Self(()))
    }

    never! { &Self:
        id() -> FileId;
        mount(&Path) -> Mount;
        open_file(&Path, Access) -> Result<File>;
        create_file(&Path, Rights) -> Result<File>;
        create_folder(&Path, Rights) -> Result<()>;
        open_folder(&Path) -> Result<File>;
        remove_file(&Path) -> Result<()>;
        remove_folder(&Path) -> Result<()>;
        link(&Path, &Path) -> Result<()>;
        rename(&Path, &Path) -> Result<()>;
        rename_new(&Path, &Path) -> Result<()>;
        touch(&Path) -> Result<()>;
        metadata(&Path) -> Result<Metadata>;
        fresh_metadata(&Path) -> Result<Metadata>;
        list(&Path, &mut dyn FnMut(DirEntry<'_>)) -> Result<()>;
        ensure_writable(&Path) -> Result<()>;
    }
}

#[derive(Debug)]
pub(crate) struct File(());

impl File {
    never! { Self: close() -> Result<()>; }
    never! { &Self:
        metadata() -> &Metadata;
        std() -> &std::fs::File;
        try_lock(Mode) -> Result<Flock>;
        lock(Mode) -> Result<Flock>;
        unlock();
        read(usize) -> Result<Vec<u8>>;
        write(&[u8]) -> Result<()>;
        sync() -> Result<()>;
        pass_to_children() -> Result<()>;
        close_promptly();
        is_open_elsewhere() -> bool;
    }
}

#[derive(Debug)]
pub(crate) struct KernelLocks(());

impl KernelLocks {
    never! { read() -> Self; }
    never! { &Self: may_be_locked(u64) -> bool; on(&Dir, &Path) -> Vec<KernelLock>; }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Blocker(());

impl Blocker {
    never! { this_thread() -> Self; }
    never! { Self: interrupt(); }
}

pub(crate) mod machine {
    use std::path::PathBuf;

    pub(crate) const SYSTEM: &str = "";
    pub(crate) const SEES_EVERY_LOCK: bool = false;

    never! {
        host() -> Option<String>;
        boot_id() -> Option<String>;
        pid_namespace() -> Option<String>;
        uptime() -> Option<std::time::Duration>;
        process(u32) -> Option<crate::sys::Process>;
        temp_folders() -> Vec<PathBuf>;
        random() -> std::io::Result<u128>;
        check_file_name(&str) -> Result<(), &'static str>;
        path_from_bytes(&[u8]) -> PathBuf;
    }
}
