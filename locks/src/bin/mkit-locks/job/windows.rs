//! On Windows a lock belongs to one process, and children cannot keep it.
//!
//! So we join a job object, as does every process that descends from us. We keep the locks until
//! all the others have ended, and the system ends them all if we are killed.

#![expect(unsafe_code, reason = "std has no job objects and no console events")]

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::{Command, ExitStatus};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mkit_locks::Detached;
use windows_sys::Win32::Foundation::{HANDLE, STATUS_CONTROL_C_EXIT, TRUE};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation,
    QueryInformationJobObject, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;
use windows_sys::core::BOOL;

use super::cannot_run;
use crate::failure::{Failure, IO};

/// A job object does not promise to report the end of a process, so it has to be asked.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(crate) struct Supervisor {
    /// Never closed, since that would end us too.
    job_object: HANDLE,
}

impl Supervisor {
    pub(crate) fn start() -> Result<Self, Failure> {
        Self::join_job_object()
            .map_err(|cause| Failure::new(IO, format!("cannot set up a job object: {cause}")))
    }

    fn join_job_object() -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: the handle is checked and stays open, `limits` is of the class and size given,
        // and the handler touches only an atomic.
        unsafe {
            let job_object = CreateJobObjectW(ptr::null(), ptr::null());
            check((!job_object.is_null()).into())?;
            check(SetInformationJobObject(
                job_object,
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                byte_count(&limits),
            ))?;
            check(AssignProcessToJobObject(job_object, GetCurrentProcess()))?;
            check(SetConsoleCtrlHandler(Some(note_interruption), TRUE))?;
            Ok(Self { job_object })
        }
    }

    /// Tells whether Ctrl-C or Ctrl-Break has been pressed.
    #[expect(clippy::unused_self, reason = "only a supervisor listens for them")]
    pub(crate) fn interruption(&self) -> impl Fn() -> bool + Send + Sync + use<> {
        || IS_INTERRUPTED.load(Ordering::SeqCst)
    }

    pub(crate) fn run(
        &mut self,
        words: &[OsString],
        _locks: &Detached,
    ) -> Result<ExitStatus, Failure> {
        let run = || {
            if self.interruption()() {
                return Err(ErrorKind::Interrupted.into());
            }
            let status = Command::new(&words[0]).args(&words[1..]).status()?;
            while self.live_processes()? > 1 {
                std::thread::sleep(POLL_INTERVAL);
            }
            Ok(status)
        };
        run().map_err(|cause| cannot_run(&words[0], &cause))
    }

    fn live_processes(&self) -> io::Result<u32> {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        // SAFETY: the handle is open, and `counts` is of the class and size given.
        check(unsafe {
            QueryInformationJobObject(
                self.job_object,
                JobObjectBasicAccountingInformation,
                (&raw mut counts).cast(),
                byte_count(&counts),
                ptr::null_mut(),
            )
        })?;
        Ok(counts.ActiveProcesses)
    }

    /// Ends as the job did, or as Ctrl-C ends a program if that kept the job from starting.
    pub(crate) fn finish(self, ended: Result<ExitStatus, Failure>) -> Result<(), Failure> {
        let code = match ended {
            Ok(status) => status.code().unwrap_or(IO.into()),
            Err(_) if self.interruption()() => STATUS_CONTROL_C_EXIT,
            Err(failure) => return Err(failure),
        };
        std::process::exit(code)
    }
}

/// The console tells the job itself, so we only have to outlast it.
extern "system" fn note_interruption(_event: u32) -> BOOL {
    IS_INTERRUPTED.store(true, Ordering::SeqCst);
    TRUE
}

fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn byte_count<T>(value: &T) -> u32 {
    size_of_val(value).try_into().unwrap_or(u32::MAX)
}
