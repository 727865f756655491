//! The launches that the layer has saved, and those that were left out.

use super::text::put_log;
use anyhow::{Context, Result, bail};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::DESCRIPTION_FILE;
use ocl_loader_model::Site;
use ocl_loader_model::api::Function;
use ocl_loader_process::descendants::was_asked_to_stop;
use ocl_loader_replay::Failure;
use ocl_loader_session::{Observer, Process, numbered};
use ocl_loader_terminal::output::{NOTABLE, PLAIN, Page};
use ocl_loader_wire::launches::{Captured, Reader, UnwrittenUse};
use ocl_loader_wire::{Frame, Notice, Record};
use serde::Serialize;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct Saved {
    pub path: PathBuf,
    /// `None` for a build.
    pub kernel: Option<String>,
    pub number: u64,
    pub function: Function,
    pub frames: Vec<Frame>,
    pub program: String,
    pub process: u32,
    pub test_runner: Option<u32>,
    /// The name of the test that was running.
    pub test: Option<String>,
}

impl Saved {
    pub fn name(&self) -> &str {
        self.kernel.as_deref().unwrap_or_default()
    }
}

/// A use of bytes that may be unwritten. If the host makes it, `call` has its place, and no folder.
pub struct Usage {
    pub what: UnwrittenUse,
    pub call: Saved,
}

/// Launches of one kernel that were left out for one reason.
#[derive(Serialize)]
pub struct Omission {
    kernel: Option<String>,
    /// The number of the first such launch.
    launch: u64,
    count: usize,
    reason: String,
    log: Option<String>,
    /// Those that have made the launches.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    tests: BTreeSet<String>,
}

#[derive(Default, Serialize)]
pub struct Omissions(Vec<Omission>);

impl Omissions {
    pub fn add_failure(&mut self, saved: &Saved, Failure { reason, log, .. }: Failure) {
        let (kernel, launch) = (saved.kernel.clone(), saved.number);
        match self.0.iter_mut().find(|known| known.kernel == kernel && known.reason == reason) {
            Some(known) => {
                known.count += 1;
                known.tests.extend(saved.test.clone());
            }
            None => {
                let tests = BTreeSet::from_iter(saved.test.clone());
                self.0.push(Omission { kernel, launch, count: 1, reason, log, tests })
            }
        }
    }

    pub fn launches(&self) -> usize {
        self.0.iter().map(|omission| omission.count).sum()
    }

    /// `label` is such as "not saved".
    pub fn put(&self, page: &mut Page, label: &str) {
        /// More kernels than this with one reason, as from a cache of binaries, share an entry.
        const MOST_APART: usize = 3;
        for one in &self.0 {
            let is_alike = |other: &&Omission| other.reason == one.reason && other.log == one.log;
            let alike = Vec::from_iter(self.0.iter().filter(is_alike));
            if alike.len() <= MOST_APART {
                one.put(page, label, &[]);
            } else if alike[0].kernel == one.kernel {
                one.put(page, label, &alike[1..]);
            }
        }
    }
}

impl Omission {
    /// `others` have the same reason.
    fn put(&self, page: &mut Page, label: &str, others: &[&Self]) {
        const MOST_TESTS: usize = 3;
        let Self { kernel, launch, count, reason, log, tests } = self;
        let what =
            kernel.as_ref().map_or("a build".into(), |kernel| format!("{kernel}, launch {launch}"));
        let more = if *count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        page.put(NOTABLE, format_args!("{label}: "))
            .line(PLAIN, format_args!("{what}{more}: {reason}"));
        let error = log.iter().flat_map(|log| log.lines()).find(|line| line.contains("error"));
        put_log(page, error);
        let names =
            Vec::from_iter(others.iter().map(|it| it.kernel.as_deref().unwrap_or("a build")));
        if !names.is_empty() {
            page.line(PLAIN, format_args!("  likewise {}", names.join(", ")));
        }
        let tests = BTreeSet::from_iter(others.iter().flat_map(|it| &it.tests).chain(tests));
        for test in tests.iter().take(MOST_TESTS) {
            page.line(PLAIN, format_args!("  in {test}"));
        }
        if let rest @ 1.. = tests.len().saturating_sub(MOST_TESTS) {
            page.line(PLAIN, format_args!("  and in {rest} more; --json has them"));
        }
    }
}

pub struct Collector {
    /// The folder that the launches are saved in.
    parent: PathBuf,
    /// In the order of their calls.
    saved: Vec<Saved>,
    pub usages: Vec<Usage>,
    pub omissions: Omissions,
    /// The names in `--kernel` for which the layer has reported no launch.
    pub unmatched_kernels: Vec<String>,
    /// How many launches the layer has searched for NaNs.
    pub searched_for_nan: usize,
    /// The libraries of the program's drivers.
    pub drivers: BTreeSet<PathBuf>,
}

impl Collector {
    pub fn new(parent: &Path, wanted_kernels: &[String]) -> Self {
        Self {
            parent: parent.into(),
            saved: Vec::new(),
            usages: Vec::new(),
            omissions: Omissions::default(),
            unmatched_kernels: wanted_kernels.into(),
            searched_for_nan: 0,
            drivers: BTreeSet::new(),
        }
    }

    /// Takes a notice from the layer. `sites` are the call stacks of its process, by their numbers.
    pub fn hear(
        &mut self,
        process: &Process,
        sites: &[impl AsRef<[Frame]>],
        function: Function,
        notice: Notice,
        test: Option<String>,
    ) {
        if let Notice::Captured(Captured { kernel: Some(kernel), .. })
        | Notice::SearchedForNan(kernel) = &notice
        {
            self.unmatched_kernels.retain(|wanted| wanted != kernel);
        }
        let call_at = |site: Site| Saved {
            path: PathBuf::new(),
            kernel: None,
            number: 0,
            function,
            frames: numbered(sites, site.0).map_or(Vec::new(), |stack| stack.as_ref().into()),
            program: process.program.clone(),
            process: process.id,
            test_runner: process.test_runner,
            test: test.clone(),
        };
        match notice {
            Notice::Captured(Captured { kernel, number, site, folder: Err(reason) }) => {
                let launch = Saved { kernel, number, ..call_at(site) };
                self.omissions.add_failure(&launch, Failure::because(&reason))
            }
            // Only the last part of the path is trusted: the program can overwrite its notices, and
            // a folder that is incomplete gets removed.
            Notice::Captured(Captured { kernel, number, site, folder: Ok(path) }) => {
                let Some(path) = Path::new(&path).file_name().map(|name| self.parent.join(name))
                else {
                    return;
                };
                self.saved.push(Saved { path, kernel, number, ..call_at(site) })
            }
            Notice::CaptureWithdrawn(path) => {
                let is_it = |saved: &Saved| saved.process == process.id && saved.path == path;
                if let Some(index) = self.saved.iter().rposition(is_it) {
                    self.saved.remove(index);
                }
            }
            Notice::UnwrittenUse(what) => {
                let site =
                    if let Reader::Host { site } = what.reader { site } else { Site::default() };
                self.usages.push(Usage { what, call: call_at(site) })
            }
            Notice::SearchedForNan(_) => self.searched_for_nan += 1,
            Notice::DriverLoaded(library) => _ = self.drivers.insert(library.into()),
            _ => {}
        }
    }

    /// Once the program has ended: the launches that can be used.
    pub fn take(&mut self) -> Vec<(Saved, Folder)> {
        self.take_if(|_| true)
    }

    pub fn take_if(&mut self, is_wanted: impl Fn(&Saved) -> bool) -> Vec<(Saved, Folder)> {
        let wanted: Vec<_>;
        (wanted, self.saved) = self.saved.drain(..).partition(is_wanted);
        let open = |saved: Saved| match tidy_and_open(&saved.path) {
            Ok(folder) => Some((saved, folder)),
            Err(error) => {
                self.omissions.add_failure(&saved, error.into());
                None
            }
        };
        wanted.into_iter().filter_map(open).collect()
    }
}

/// Replays can take minutes, so each launch is left out once the user has asked to stop.
pub fn ensure_not_stopped() -> Result<(), Failure> {
    if was_asked_to_stop() { Err(Failure::because("the tool was asked to stop")) } else { Ok(()) }
}

/// Opens a launch, after removing what its process has left half written.
fn tidy_and_open(path: &Path) -> Result<Folder> {
    if !path.join(DESCRIPTION_FILE).exists() {
        _ = fs::remove_dir_all(path);
        bail!("the program ended before the launch's inputs could be read");
    }
    let folder = Folder::open(path).context("its folder is damaged")?;
    if !folder.launch.has_results {
        for memory in &folder.launch.memory {
            _ = fs::remove_file(path.join(&memory.after));
        }
    }
    Ok(folder)
}

impl Observer for Collector {
    /// The call stacks of a process, by their numbers.
    type State = Vec<Vec<Frame>>;

    fn begin(&mut self) {}

    fn record(
        &mut self,
        process: &Process,
        sites: &mut Self::State,
        function: Function,
        record: Record,
    ) -> Option<()> {
        match record {
            Record::Notice(Notice::Site(frames)) => sites.push(frames),
            Record::Notice(notice) => self.hear(process, sites, function, notice, None),
            _ => return None,
        }
        Some(())
    }

    fn end(&mut self, _: Process, _: Self::State) {}
}
