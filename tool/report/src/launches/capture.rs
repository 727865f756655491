//! `ocl-loader capture`.

use super::collector::{Collector, Omissions};
use super::{Passed, Sampling};
use crate::Options;
use crate::outcome::{Coverage, Outcome};
use crate::session::Session;
use crate::sink::Sink;
use anyhow::{Context, Result};
use ocl_loader_capture::encode::create_folder;
use ocl_loader_process::launch::describe_program_end;
use ocl_loader_terminal::output::{BOLD, GOOD, NOTABLE, PLAIN, Page};
use ocl_loader_wire::Mode;
use ocl_loader_wire::launches::{CaptureSettings, Selection};
use serde::Serialize;
use std::path::PathBuf;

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
}

#[derive(Serialize)]
struct Report<'a> {
    saved: Vec<Entry>,
    not_saved: &'a Omissions,
    #[serde(flatten)]
    coverage: Coverage<'a>,
}

impl Report<'_> {
    fn is_complete(&self) -> bool {
        !self.saved.is_empty() && self.not_saved.launches() == 0
    }

    fn page(&self, outcome: &Outcome) -> Page {
        let mut page = Page::default();
        for Entry { folder, kernel, launch, has_results } in &self.saved {
            let ending = if *has_results {
                ""
            } else {
                ", which was not seen to end: it has inputs and no results"
            };
            let what = kernel.as_ref().map(|kernel| format!("launch {launch} of {kernel}{ending}"));
            page.put(BOLD, folder).line(
                PLAIN,
                format_args!(": {}", what.as_deref().unwrap_or("a build that failed")),
            );
        }
        self.not_saved.put(&mut page, "not saved");
        outcome.caveats().iter().for_each(|note| _ = page.put(NOTABLE, "note: ").line(PLAIN, note));
        let mut line = match (self.saved.len(), self.not_saved.launches()) {
            (0, 0) => "nothing was saved, since no launch matched".into(),
            (saved, 0) => format!("{saved} saved"),
            (saved, missing) => format!("{saved} saved, {missing} not saved"),
        };
        if !outcome.status.success() {
            line += &format!("; the program {}", describe_program_end(outcome.status));
        }
        page.line(
            if self.is_complete() { GOOD } else { NOTABLE },
            format_args!("ocl-loader capture: {line}"),
        );
        page
    }
}

pub fn capture(mut options: Options, own: CaptureOptions) -> Result<i32> {
    let mut sink = Sink::open(options.output.as_deref(), &options.command)?;
    let folder = std::path::absolute(&own.folder)?;
    let settings = own.sampling.settings(&folder, Selection::Numbers(vec![1]));
    CaptureSettings { is_for_user: true, ..settings }.pass_to(&mut options.command);
    let session = Session::prepare(options.command, Mode::Capture)?;
    create_folder(&folder, true)
        .with_context(|| format!("cannot make the folder {}", own.folder.display()))?;

    let mut collector = Collector::new(&folder);
    let outcome = match session.run(&mut collector) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };
    let saved = collector.take().into_iter().map(|(saved, folder)| Entry {
        folder: own
            .folder
            .join(saved.path.file_name().unwrap_or_default())
            .to_string_lossy()
            .into(),
        kernel: saved.kernel,
        launch: saved.number,
        has_results: folder.launch.has_results,
    });
    let report = Report {
        saved: saved.collect(),
        not_saved: &collector.omissions,
        coverage: outcome.coverage(),
    };
    sink.begin();
    if options.json {
        sink.json(&report)
    } else {
        sink.page(&report.page(&outcome))
    }
    Ok(outcome.exit_code(false, sink.has_lost_output() || !report.is_complete()))
}
