//! `ocl-loader capture`.

use super::collector::{Collector, Omissions, Saved};
use super::text::{note_on_includes, note_on_kernel, program_failure, put_notes};
use super::{Passed, Sampling};
use crate::deep::turn_caches_off;
use crate::devices;
use crate::types::{ask_for_types, lacks_types, save_types};
use anyhow::{Context, Result};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::encode::create_folder;
use ocl_loader_replay::{Runner, Variables};
use ocl_loader_session::Options;
use ocl_loader_session::Session;
use ocl_loader_session::outcome::{Coverage, Outcome};
use ocl_loader_session::sink::Sink;
use ocl_loader_terminal::output::{self, BOLD, GOOD, NOTABLE, PLAIN, Page, Progress};
use ocl_loader_wire::Mode;
use ocl_loader_wire::launches::{CaptureSettings, Selection};
use serde::Serialize;
use std::path::PathBuf;
use std::time::Duration;

const TYPES_TIMEOUT: Duration = Duration::from_secs(60);

pub struct CaptureOptions {
    pub folder: PathBuf,
    pub sampling: Sampling,
}

#[derive(Serialize)]
struct Entry {
    folder: String,
    /// `None` for a build that has failed.
    kernel: Option<String>,
    launch: u64,
    has_results: bool,
    unfollowed_includes: Vec<String>,
}

#[derive(Serialize)]
struct Report<'a> {
    saved: Vec<Entry>,
    not_saved: &'a Omissions,
    unmatched_kernels: &'a [String],
    #[serde(flatten)]
    coverage: Coverage<'a>,
}

impl Report<'_> {
    fn is_complete(&self) -> bool {
        !self.saved.is_empty()
            && self.not_saved.launches() == 0
            && self.unmatched_kernels.is_empty()
    }

    fn page(&self, outcome: &Outcome) -> Page {
        let mut page = Page::default();
        for Entry { folder, kernel, launch, has_results, .. } in &self.saved {
            let what = match kernel {
                None => "a build that failed".into(),
                Some(kernel) if *has_results => format!("launch {launch} of {kernel}"),
                Some(kernel) => format!(
                    "launch {launch} of {kernel}, which was not seen to end: it has inputs and no results"
                ),
            };
            page.put(BOLD, folder).line(PLAIN, format_args!(": {what}"));
        }
        self.not_saved.put(&mut page, "not saved");
        let on_includes =
            |entry: &Entry| note_on_includes(&entry.folder, &entry.unfollowed_includes);
        put_notes(&mut page, self.saved.iter().filter_map(on_includes));
        put_notes(&mut page, self.unmatched_kernels.iter().map(note_on_kernel));
        put_notes(&mut page, outcome.caveats());
        let counts = match (self.saved.len(), self.not_saved.launches()) {
            (0, 0) => "nothing was saved, since no launch matched".into(),
            (saved, 0) => format!("{saved} saved"),
            (saved, missing) => format!("{saved} saved, {missing} not saved"),
        };
        page.line(
            if self.is_complete() { GOOD } else { NOTABLE },
            format_args!("ocl-loader capture: {counts}{}", program_failure(outcome)),
        );
        page
    }
}

/// Asks clang for the types that the driver has not told. That needs the device's macros, and so a
/// worker. The launches are whole without these types, so a worker that fails is passed over.
fn add_types(launches: &mut [(Saved, Folder)], devices: Variables) {
    if !launches.iter().any(|(_, folder)| lacks_types(&folder.launch)) {
        return;
    }
    let Ok(mut runner) = Runner::start(devices, TYPES_TIMEOUT) else { return };
    let mut progress = Progress::default();
    for (saved, folder) in launches {
        let Some(device) = runner.find(&folder.launch.device) else { continue };
        progress.show(&format!("Reading the types of {}...", saved.name()));
        let as_saved = folder.launch.clone();
        ask_for_types(&mut runner, device, folder);
        if folder.launch != as_saved {
            if let Err(error) = save_types(folder, &as_saved) {
                output::warning(format!(
                    "cannot save the types in {}: {error:#}",
                    folder.path.display()
                ));
            }
        }
    }
}

pub fn capture(mut options: Options, own: CaptureOptions) -> Result<i32> {
    let mut sink = Sink::open(options.output.as_deref(), &options.command)?;
    let folder = std::path::absolute(&own.folder)?;
    let settings = own.sampling.settings(&folder, Selection::Numbers(vec![1]));
    CaptureSettings { is_for_user: true, ..settings }.pass_to(&mut options.command);
    turn_caches_off(&mut options.command);
    let program_devices = devices::of_program(&options.command);
    let session = Session::prepare(options.command, Mode::Capture)?;
    create_folder(&folder, true)
        .with_context(|| format!("cannot make the folder {}", own.folder.display()))?;

    let mut collector = Collector::new(&folder, &own.sampling.kernels);
    let outcome = match session.run(&mut collector) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };
    let mut launches = collector.take();
    add_types(&mut launches, program_devices);
    let saved = launches.into_iter().map(|(saved, folder)| Entry {
        folder: own
            .folder
            .join(saved.path.file_name().unwrap_or_default())
            .to_string_lossy()
            .into(),
        kernel: saved.kernel,
        launch: saved.number,
        has_results: folder.launch.has_results,
        unfollowed_includes: folder.unfollowed_includes(),
    });
    let mut report = Report {
        saved: saved.collect(),
        not_saved: &collector.omissions,
        unmatched_kernels: &collector.unmatched_kernels,
        coverage: outcome.coverage(),
    };
    report.coverage.complete &= report.is_complete();
    sink.begin();
    if options.json {
        sink.json(&report)
    } else {
        sink.page(&report.page(&outcome))
    }
    Ok(outcome.exit_code(false, sink.has_lost_output() || !report.is_complete()))
}
