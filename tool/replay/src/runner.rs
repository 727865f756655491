//! Starts a worker process and sends it requests. One worker serves many runs, since starting a driver and building a
//! program take long. One that has crashed or hung is replaced at the next request.

use crate::messages::{
    Checks, Checkup, Inspection, REPLY_MARK, Reply, Request, RunRequest, Subject, Variation,
};
use crate::{oclgrind, pocl, worker};
use anyhow::Result;
use ocl_loader_capture::decode::{Bytes, Folder};
use ocl_loader_capture::format::{Device, Memory};
use ocl_loader_process::captive::Captive;
use ocl_loader_process::launch::describe_end;
use ocl_loader_process::scratch::Scratch;
use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(5);
const PIPE_SIZE: usize = 1 << 16;
/// How many bytes are kept of what drivers and kernels print in one run.
const MOST_PRINTED: usize = 1 << 20;

/// The variables with which a worker's loader chooses its drivers and devices.
pub type Variables = Vec<(OsString, OsString)>;

/// Why a request has no result.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Failure {
    pub reason: String,
    /// The build log, or else what the driver has printed.
    pub log: Option<String>,
    /// Whether it was the kernel that crashed or hung, and not its build or the driver's start.
    #[serde(skip)]
    pub is_in_kernel: bool,
    /// Whether it was the build, which would fail again for any launch of the kernel.
    #[serde(skip)]
    pub is_in_build: bool,
    #[serde(skip)]
    pub is_timeout: bool,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::new(format!("{error:#}"), None)
    }
}

impl Failure {
    pub fn because(reason: &str) -> Self {
        Self::new(reason.into(), None)
    }

    fn new(reason: String, log: Option<String>) -> Self {
        Self { reason, log, is_in_kernel: false, is_in_build: false, is_timeout: false }
    }
}

pub struct Run {
    /// How long the kernel took, by the device's own clock.
    pub time: Option<Duration>,
    /// What the kernel or the driver has printed.
    pub printed: String,
    /// Each item of the launch's memory. One that was not asked for is as before the run.
    pub memory: Vec<Bytes>,
    /// Empty unless the kernel has checked itself.
    pub checkup: Checkup,
    /// Dropped last, since Windows cannot remove a file that is mapped.
    _files: Scratch,
}

pub struct Runner {
    variables: Variables,
    /// How long each step may take, such as a build or a run.
    timeout: Duration,
    worker: Option<Worker>,
    scratch: Scratch,
    pub devices: Vec<Device>,
    /// The registered drivers whose devices are missing from those, since they failed to load.
    pub drivers_not_loaded: Vec<String>,
}

impl Runner {
    pub fn start(variables: Variables, timeout: Duration) -> Result<Self> {
        let mut runner = Self {
            variables,
            timeout,
            worker: None,
            scratch: Scratch::swept()?,
            devices: Vec::new(),
            drivers_not_loaded: Vec::new(),
        };
        match runner.ask(&Request::ListDevices) {
            Ok((Reply::Devices { devices, drivers_not_loaded }, _)) => {
                (runner.devices, runner.drivers_not_loaded) = (devices, drivers_not_loaded)
            }
            Ok(_) => {}
            Err(failure) => {
                anyhow::bail!("{}; `ocl-loader doctor` tries each driver", failure.reason)
            }
        }
        Ok(runner)
    }

    /// The index of the device that a launch was captured on.
    pub fn find(&self, wanted: &Device) -> Option<usize> {
        let is_alike =
            |device: &Device| (&device.name, &device.platform) == (&wanted.name, &wanted.platform);
        let same = self.devices.iter().position(|device| device == wanted);
        same.or_else(|| self.devices.iter().position(is_alike))
    }

    /// For a runner of checked kernels. Any other leaves its drivers as the program had them.
    pub fn prepare_for_checks(&mut self) {
        let variable = (pocl::SAFER_METHOD.0.into(), pocl::SAFER_METHOD.1.into());
        let is_wanted = self.devices.iter().any(|it| pocl::has_safer_method(it) == Some(true));
        if is_wanted && !self.variables.contains(&variable) {
            self.variables.push(variable);
            self.end_worker();
        }
    }

    /// The next run then starts a new worker.
    pub fn end_worker(&mut self) {
        self.worker = None;
    }

    pub fn inspect(&mut self, folder: &Folder, device: usize) -> Result<Inspection, Failure> {
        match self.ask(&Request::Inspect(Box::new(subject(folder, device))))? {
            (Reply::Inspected(inspection), _) => Ok(inspection),
            _ => Err(Failure::because("the replay has given another answer than was asked for")),
        }
    }

    pub fn run(
        &mut self,
        folder: &Folder,
        device: usize,
        variation: Option<Variation>,
    ) -> Result<Run, Failure> {
        self.run_with(
            folder,
            device,
            variation,
            None,
            &Vec::from_iter(0..folder.launch.memory.len()),
        )
    }

    /// `wanted` has the indices of the memory that is to be read after the run.
    pub(crate) fn run_with(
        &mut self,
        folder: &Folder,
        device: usize,
        variation: Option<Variation>,
        checks: Option<Checks>,
        wanted: &[usize],
    ) -> Result<Run, Failure> {
        let files = Scratch::within(&self.scratch)?;
        let (subject, results) = (subject(folder, device), files.0.clone().into());
        let request = RunRequest { subject, variation, checks, wanted: wanted.into(), results };
        let (Reply::Ran { nanoseconds, checkup }, printed) =
            self.ask(&Request::Run(Box::new(request)))?
        else {
            return Err(Failure::because("the replay has given another answer than was asked for"));
        };
        let read = |(index, memory): (usize, &Memory)| {
            if !wanted.contains(&index) {
                return folder.before(memory);
            }
            let bytes = Bytes::of(&files.0.join(index.to_string()))?;
            anyhow::ensure!(bytes.len() as u64 == memory.size, "the launch changed while it ran");
            Ok(bytes)
        };
        let memory = folder.launch.memory.iter().enumerate().map(read).collect::<Result<_>>()?;
        let time = nanoseconds.map(Duration::from_nanos);
        Ok(Run { time, printed, memory, checkup: *checkup, _files: files })
    }

    fn ask(&mut self, request: &Request) -> Result<(Reply, String), Failure> {
        let mut worker = self.worker.take().map_or_else(|| Worker::start(&self.variables), Ok)?;
        let answer = worker.ask(request, self.timeout)?;
        if let Some(reason) = oclgrind::reason_for_giving_up(&answer.1) {
            return Err(Failure::new(reason, Some(answer.1)));
        }
        self.worker = Some(worker);
        match answer {
            (Reply::Failed { reason, log }, _) => {
                Err(Failure { is_in_build: log.is_some(), ..Failure::new(reason, log) })
            }
            answer => Ok(answer),
        }
    }
}

fn subject(folder: &Folder, device: usize) -> Subject {
    Subject { folder: folder.path.clone().into(), launch: folder.launch.clone(), device }
}

struct Worker {
    captive: Captive,
    unfinished_line: Vec<u8>,
}

impl Worker {
    fn start(variables: &Variables) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(worker::ARGUMENT).envs(variables.iter().cloned()).stdin(Stdio::piped());
        command.envs(oclgrind::higher_limits());
        Ok(Self { captive: Captive::spawn(command)?, unfinished_line: Vec::new() })
    }

    /// Gives the reply, and what else was printed until then.
    fn ask(&mut self, request: &Request, timeout: Duration) -> Result<(Reply, String), Failure> {
        let line = serde_json::to_string(request).unwrap_or_default() + "\n";
        if let Some(input) = &mut self.captive.child.stdin {
            // This fails only if the worker has died, which the loop below reports.
            _ = input.write_all(line.as_bytes());
        }
        let (mut step, mut since) = (String::from("starting the drivers"), Instant::now());
        let (mut printed, mut piece) = (String::new(), vec![0; PIPE_SIZE]);
        let end = loop {
            // Checked before reading, so that the last output of a worker that has ended is not lost.
            let exit = self.captive.child.try_wait().transpose();
            let size = self.captive.read(&mut piece, TICK).unwrap_or(0);
            for line in self.whole_lines(&piece[..size]).lines() {
                match line
                    .strip_prefix(REPLY_MARK)
                    .and_then(|reply| serde_json::from_str(reply).ok())
                {
                    Some(Reply::Step(next)) => (step, since) = (next, Instant::now()),
                    // A GPU that has met a bad address is of no more use to this worker.
                    Some(Reply::Failed { reason, log }) if step == worker::RUNNING => {
                        return Err(Failure::new(reason, log));
                    }
                    Some(reply) => return Ok((reply, printed)),
                    None if line.is_empty() || printed.len() > MOST_PRINTED => {}
                    None => printed.extend([line, "\n"]),
                }
            }
            match exit {
                Some(status) if size == 0 => {
                    break Some(status.map_or("ends".into(), describe_end));
                }
                _ if since.elapsed() > timeout => break None,
                _ => {}
            }
        };
        Err(Failure {
            is_timeout: end.is_none(),
            reason: match end {
                Some(end) => format!("the replay {end} while {step}"),
                None => format!(
                    "the replay is still {step} after {} s; --replay-timeout allows more",
                    timeout.as_secs_f64()
                ),
            },
            log: Some(printed).filter(|printed| !printed.is_empty()),
            is_in_kernel: step == worker::RUNNING,
            is_in_build: step == worker::BUILDING,
        })
    }

    fn whole_lines(&mut self, piece: &[u8]) -> String {
        let text = &mut self.unfinished_line;
        text.extend(piece);
        let end = text.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let end = if text.len() - end > MOST_PRINTED { text.len() } else { end };
        String::from_utf8_lossy(text.drain(..end).as_slice()).into()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.captive.end();
    }
}
