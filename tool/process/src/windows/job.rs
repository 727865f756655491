//! A set of processes, which their children join.

use super::check;
use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
use std::ptr::{null, null_mut};
use windows_sys::Win32::System::JobObjects::*;

pub struct Job(OwnedHandle);

impl Job {
    /// A new job that holds this process, and the children that it starts from now on.
    pub fn around(process: RawHandle, flags: JOB_OBJECT_LIMIT) -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // Without this, `CreateProcess` would fail for a program that asks for a child outside the job.
        limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        let (size, limits) = (size_of_val(&limits) as u32, (&raw const limits).cast());
        // SAFETY: a new handle that is ours, and a structure of the size given.
        unsafe {
            let job = HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null()));
            let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
            let handle = job.as_raw_handle();
            check(SetInformationJobObject(
                handle,
                JobObjectExtendedLimitInformation,
                limits,
                size,
            ))?;
            check(AssignProcessToJobObject(handle, process)).map(|()| Self(job))
        }
    }

    pub fn running(&self) -> u32 {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (size, place) = (size_of_val(&counts) as u32, (&raw mut counts).cast());
        let (job, query) = (self.0.as_raw_handle(), JobObjectBasicAccountingInformation);
        // SAFETY: a structure of the size given. It stays zero on failure.
        unsafe { QueryInformationJobObject(job, query, place, size, null_mut()) };
        counts.ActiveProcesses
    }
}
