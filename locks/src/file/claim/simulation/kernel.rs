//! The files, names and `flock`s, and what each call does to them.

use std::io::ErrorKind;

use super::call::{Answer, Call, Epoch, Fd, Name, Text, Who};
use super::scenario::{Actor, Keeper, Machine, Mount};
use crate::file::claim::record::Kind;
use crate::sys::{Flock, Mode};

/// A file's creator and its lowest free number, so that the order of creation leaves no trace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct InodeId(pub(super) Who, u8);

const NOBODY: Who = Who::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Inode {
    pub(super) id: InodeId,
    pub(super) text: Option<Text>,
    /// What it was created as.
    pub(super) kind: Kind,
    pub(super) is_writable: bool,
    /// For each machine: whether that has started since the file was made.
    pub(super) is_older_than: [bool; 3],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Handle {
    pub(super) who: Who,
    pub(super) fd: Fd,
    pub(super) inode: InodeId,
    keeper: Keeper,
    pub(super) lock: Option<Mode>,
}

/// Every list is sorted, so that equal states are equal values.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Kernel {
    pub(super) names: Vec<(Name, InodeId)>,
    pub(super) handles: Vec<Handle>,
    inodes: Vec<Inode>,
    pub(super) has_extras_folder: bool,
    pub(super) deletions: u8,
    boots: [u8; 3],
}

impl Kernel {
    pub(super) fn find(&self, name: Name) -> Option<InodeId> {
        if name == Name::Sentinel {
            return Some(InodeId(NOBODY, self.deletions));
        }
        self.names.iter().find(|(known, _)| *known == name).map(|(_, id)| *id)
    }

    pub(super) fn inode(&self, id: InodeId) -> &Inode {
        self.inodes.iter().find(|inode| inode.id == id).expect("a file in use exists")
    }

    pub(super) fn inode_mut(&mut self, id: InodeId) -> &mut Inode {
        self.inodes.iter_mut().find(|inode| inode.id == id).expect("a file in use exists")
    }

    pub(super) fn handle(&self, who: Who, fd: Fd) -> Handle {
        self.handles[self.index_of(who, fd)]
    }

    fn index_of(&self, who: Who, fd: Fd) -> usize {
        self.handles.iter().position(|it| (it.who, it.fd) == (who, fd)).expect("it is open")
    }

    pub(super) fn epoch(&self, machine: Machine) -> Epoch {
        Epoch { deletions: self.deletions, boots: self.boots[machine as usize] }
    }

    /// Answers a call that concerns files alone.
    pub(super) fn perform(&mut self, actors: &[Actor], who: Who, call: Call) -> Answer {
        let actor = actors[usize::from(who)];
        match call {
            Call::Create(..) | Call::Remove(Name::Claim | Name::Extra(..)) if !actor.may_write => {
                return Answer::Failed(ErrorKind::PermissionDenied);
            }
            Call::Create(name, _) if self.find(name).is_some() => return Answer::File(None),
            Call::Create(name, kind) => {
                let id = self.create(who, name, kind, None);
                return self.open(who, id, actor.keeper, None, Epoch::default());
            }
            Call::CreateLocked(name, text) => {
                let id = self.create(who, name, Kind::Local, text);
                return self.open(
                    who,
                    id,
                    keeper_of(name, actor),
                    Some(Mode::Exclusive),
                    Epoch::default(),
                );
            }
            Call::Open(name) => {
                let Some(id) = self.find(name) else { return Answer::File(None) };
                let epoch = if name == Name::Sentinel {
                    self.epoch(actor.machine)
                } else {
                    Epoch::default()
                };
                return self.open(who, id, keeper_of(name, actor), None, epoch);
            }
            Call::OpenBeneath(name, author) => {
                let is_same = |id: &InodeId| {
                    author.is_none() || self.inode(*id).text.map(|it| it.id) == author
                };
                let Some(id) = self.find(name).filter(is_same) else { return Answer::File(None) };
                return self.open(who, id, Keeper::Kernel, None, Epoch::default());
            }
            Call::Link(from, to) | Call::Rename(from, to) => {
                let Some(id) = self.find(from) else { return Answer::Failed(ErrorKind::NotFound) };
                if to == Name::Claim && self.find(to).is_some() {
                    return Answer::Failed(ErrorKind::AlreadyExists);
                }
                self.remove(to);
                self.name(to, id);
                if matches!(call, Call::Rename(..)) {
                    self.remove(from);
                }
            }
            Call::Remove(name) => self.remove(name),
            Call::LeadsTo(name, fd) => {
                return Answer::Is(self.find(name) == Some(self.handle(who, fd).inode));
            }
            Call::ListExtras | Call::RemoveExtrasFolder => {
                let as_extra = |&(name, _): &_| {
                    if let Name::Extra(role, id) = name { Some((role, id)) } else { None }
                };
                let extras: Vec<_> = self.names.iter().filter_map(as_extra).collect();
                self.has_extras_folder &= !(extras.is_empty() && actor.may_write);
                return if call == Call::ListExtras {
                    Answer::Extras(extras)
                } else {
                    Answer::Is(!self.has_extras_folder)
                };
            }
            Call::TryLock(fd, mode) => return Answer::Flock(self.try_lock(who, fd, mode)),
            Call::Unlock(fd) => {
                let index = self.index_of(who, fd);
                self.handles[index].lock = None;
            }
            Call::Read(fd) => return Answer::Text(self.inode(self.handle(who, fd).inode).text),
            Call::Write(fd, text) => self.inode_mut(self.handle(who, fd).inode).text = Some(text),
            Call::Close(fd) => {
                self.handles.remove(self.index_of(who, fd));
                self.free_unused();
            }
            Call::WasLostInPowerCut(fd) => {
                return Answer::Is(self.was_lost(actors, actor, self.handle(who, fd).inode));
            }
            _ => {}
        }
        Answer::Done
    }

    /// Follows `Files::was_lost_in_power_cut`.
    fn was_lost(&self, actors: &[Actor], judge: Actor, id: InodeId) -> bool {
        let is_old = |id| self.inode(id).is_older_than[judge.machine as usize];
        let is_left_witness = |&(name, id): &(Name, InodeId)| {
            matches!(name, Name::Witness(_))
                && judge.sees_witness_of(actors[usize::from(id.0)])
                && is_old(id)
        };
        is_old(id)
            && (judge.mount == Mount::Disk
                || (self.inode(id).is_writable && self.names.iter().any(is_left_witness)))
    }

    fn create(&mut self, who: Who, name: Name, kind: Kind, text: Option<Text>) -> InodeId {
        let is_free = |id: &InodeId| self.inodes.iter().all(|inode| inode.id != *id);
        let id = (0..u8::MAX).map(|number| InodeId(who, number)).find(is_free).expect("few files");
        let inode =
            Inode { id, text, kind, is_writable: kind != Kind::Local, is_older_than: [false; 3] };
        self.inodes.insert(self.inodes.partition_point(|it| it.id < id), inode);
        self.name(name, id);
        id
    }

    fn name(&mut self, name: Name, id: InodeId) {
        self.has_extras_folder |= matches!(name, Name::Extra(..));
        self.names.insert(self.names.partition_point(|(it, _)| *it < name), (name, id));
    }

    pub(super) fn remove(&mut self, name: Name) {
        self.names.retain(|(known, _)| *known != name);
        self.free_unused();
    }

    fn open(
        &mut self,
        who: Who,
        inode: InodeId,
        keeper: Keeper,
        lock: Option<Mode>,
        epoch: Epoch,
    ) -> Answer {
        let is_free = |fd: &Fd| self.handles.iter().all(|it| (it.who, it.fd) != (who, *fd));
        let fd = (0..16).find(is_free).expect("few open files");
        let index = self.handles.partition_point(|it| (it.who, it.fd) < (who, fd));
        self.handles.insert(index, Handle { who, fd, inode, keeper, lock });
        Answer::File(Some((fd, epoch)))
    }

    fn try_lock(&mut self, who: Who, fd: Fd, mode: Mode) -> Flock {
        let ours = self.handle(who, fd);
        let conflicts = |other: &Handle| {
            (other.inode, other.keeper) == (ours.inode, ours.keeper)
                && (other.who, other.fd) != (who, fd)
                && other.lock.is_some_and(|held| held == Mode::Exclusive || mode == Mode::Exclusive)
        };
        match ours.keeper {
            Keeper::Void => Flock::Taken,
            Keeper::Unsupported => Flock::Unsupported,
            _ if self.handles.iter().any(conflicts) => Flock::Busy,
            _ => {
                let index = self.index_of(who, fd);
                self.handles[index].lock = Some(mode);
                Flock::Taken
            }
        }
    }

    /// Whether the call neither affects nor depends on any other process.
    pub(super) fn is_private(&self, who: Who, call: Call) -> bool {
        match call {
            Call::Close(fd) | Call::Unlock(fd) => self.handle(who, fd).lock.is_none(),
            Call::TryLock(fd, _) => {
                matches!(self.handle(who, fd).keeper, Keeper::Void | Keeper::Unsupported)
            }
            Call::Read(fd) => self.inode(self.handle(who, fd).inode).text.is_some(),
            Call::Open(Name::Sentinel)
            | Call::LeadsTo(Name::Sentinel, _)
            | Call::CreateLocked(..)
            | Call::WasLostInPowerCut(_)
            | Call::Flush(_)
            | Call::Round
            | Call::Rest { .. }
            | Call::Report { .. } => true,
            _ => false,
        }
    }

    /// A ticket is the queue's to remove, so it goes with its owner here.
    pub(super) fn end_process(&mut self, who: Who) {
        self.handles.retain(|handle| handle.who != who);
        self.remove(Name::Prepared(who));
    }

    /// `loses` picks the creators whose unsynced writes never reached the disk.
    pub(super) fn restart(&mut self, machine: Machine, loses: impl Fn(Who) -> bool) {
        self.boots[machine as usize] += 1;
        for inode in &mut self.inodes {
            inode.is_older_than[machine as usize] = true;
            inode.text.take_if(|_| loses(inode.id.0));
        }
    }

    fn free_unused(&mut self) {
        let (names, handles) = (&self.names, &self.handles);
        self.inodes.retain(|inode| {
            names.iter().any(|(_, id)| *id == inode.id)
                || handles.iter().any(|it| it.inode == inode.id)
        });
    }
}

fn keeper_of(name: Name, actor: Actor) -> Keeper {
    if matches!(name, Name::Witness(_)) { Keeper::Kernel } else { actor.keeper }
}
