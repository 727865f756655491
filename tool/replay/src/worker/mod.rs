//! The child process that runs launches. It reads requests from its input until that ends.

mod checked;
#[allow(unsafe_code)]
mod opencl;
mod sources;
mod storage;

use crate::messages::{REPLY_MARK, Reply, Request, RunRequest, Subject, Variation};
use anyhow::{Context as _, Result};
use checked::Checker;
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::encode::{Code, create_file};
use ocl_loader_capture::format::Language;
use ocl_loader_process::{captive, installation, registered};
use opencl::{BuildFailure, Context, Device, Program};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use storage::Storage;

/// Starts the tool as a worker.
pub const ARGUMENT: &str = "--replay-worker";
pub(crate) const RUNNING: &str = "running the kernel";
pub(crate) const BUILDING: &str = "building";
const FILLING: &str = "filling the memory";
const MOST_PROGRAMS: usize = 64;
const LONGEST_LOG: usize = 1 << 16;
/// Goes before a source, for the samplers that it declares itself.
const UNFILTERED: &str = "#undef CLK_FILTER_LINEAR\n#define CLK_FILTER_LINEAR CLK_FILTER_NEAREST\n";

/// The units as a driver gets them, and the options for linking them.
type Recipe = (Vec<Code>, Option<String>);

/// A device that has been used, with the programs that were built for it.
struct OpenDevice {
    programs: HashMap<Recipe, Program>,
    checker: Checker,
    context: Context,
}

fn reply(reply: &Reply) {
    let line = format!("\n{REPLY_MARK}{}\n", serde_json::to_string(reply).unwrap_or_default());
    _ = std::io::stdout().write_all(line.as_bytes());
}

fn begin(step: &str) {
    reply(&Reply::Step(step.into()));
}

/// The worker's `main`.
pub fn serve() -> Result<()> {
    // SAFETY: no other thread runs yet.
    #[allow(unsafe_code)]
    let input = unsafe { captive::enter() }?;
    let (devices, mut open) = (Device::all(&installation::loader()?)?, HashMap::new());
    for line in BufReader::new(input).lines() {
        let answer = match serde_json::from_str(&line?)? {
            Request::ListDevices => Ok(Reply::Devices {
                devices: devices.iter().map(Device::describe).collect(),
                drivers_not_loaded: registered::drivers().not_loaded,
            }),
            Request::Inspect(subject) => {
                open_device(&subject, &devices, &mut open).and_then(|it| it.inspect(&subject))
            }
            Request::Run(request) => {
                open_device(&request.subject, &devices, &mut open).and_then(|it| it.run(&request))
            }
        };
        reply(&answer.unwrap_or_else(|error| {
            let failure = error.downcast_ref::<BuildFailure>();
            let log = failure.map(|failure| failure.log.chars().take(LONGEST_LOG).collect());
            Reply::Failed { reason: format!("{error:#}"), log }
        }));
    }
    Ok(())
}

fn build(context: &Context, (units, link_options): &Recipe) -> Result<Program> {
    let mut programs = units.iter().map(|code| context.load(code)).collect::<Result<Vec<_>>>()?;
    let Some(link_options) = link_options else {
        programs[0].build(&units[0].options)?;
        return Ok(programs.remove(0));
    };
    for (program, code) in programs.iter().zip(units) {
        if code.language != Language::Binary {
            program.compile(&code.options)?;
        }
    }
    context.link(&programs, link_options)
}

fn open_device<'a>(
    subject: &Subject,
    devices: &[Device],
    open: &'a mut HashMap<usize, OpenDevice>,
) -> Result<&'a mut OpenDevice> {
    Ok(match open.entry(subject.device) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => {
            let context = devices.get(subject.device).context("the device has gone")?.open()?;
            new.insert(OpenDevice {
                programs: HashMap::new(),
                checker: Checker::default(),
                context,
            })
        }
    })
}

/// The launch, and its code as a driver gets it.
fn open_launch(subject: &Subject) -> Result<(Folder, Recipe)> {
    let folder = Folder { path: subject.folder.clone().into(), launch: subject.launch.clone() };
    let (program, mut units) = (&folder.launch.program, folder.code()?);
    for (code, unit) in units.iter_mut().zip(&program.units) {
        code.content = folder.for_driver(unit, code);
    }
    let link_options = program.link_options.clone();
    Ok((folder, (units, link_options)))
}

impl OpenDevice {
    fn inspect(&mut self, subject: &Subject) -> Result<Reply> {
        let (folder, recipe) = open_launch(subject)?;
        let kernel = folder.launch.kernel.as_deref().context("it is a build, and no launch")?;
        self.checker.sources.inspect(&self.context, &recipe, kernel).map(Reply::Inspected)
    }

    fn run(&mut self, request: &RunRequest) -> Result<Reply> {
        let (folder, mut recipe) = open_launch(&request.subject)?;
        let (context, launch) = (&self.context, &folder.launch);
        if let Some(checks) = request.checks {
            let (storage, nanoseconds, checkup) =
                self.checker.run(context, &folder, &recipe, checks, request.variation)?;
            save_results(&storage, request)?;
            return Ok(Reply::Ran { nanoseconds, checkup: Box::new(checkup) });
        }

        begin(BUILDING);
        if matches!(request.variation, Some(Variation::Unfiltered)) {
            for code in recipe.0.iter_mut().filter(|code| code.language == Language::Source) {
                code.content.splice(..0, UNFILTERED.bytes());
            }
        }
        if self.programs.len() >= MOST_PROGRAMS {
            self.programs.clear();
        }
        let program = match self.programs.entry(recipe) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let program = build(context, new.key())?;
                new.insert(program)
            }
        };
        let checkup = Box::default();
        let Some(name) = &launch.kernel else {
            return Ok(Reply::Ran { nanoseconds: None, checkup });
        };

        begin(FILLING);
        let kernel =
            program.kernel(name).with_context(|| format!("the code gives no kernel {name}"))?;
        let is_padded = matches!(request.variation, Some(Variation::Poison(_)));
        let mut storage = Storage::fill(context, &folder, request.variation, is_padded)?;
        storage.pass_to(&kernel, 0)?;

        begin(RUNNING);
        let nanoseconds = context.run(&kernel, launch)?;
        save_results(&storage, request)?;
        Ok(Reply::Ran { nanoseconds, checkup })
    }
}

fn save_results(storage: &Storage, request: &RunRequest) -> Result<()> {
    begin("reading the results");
    for index in request.wanted.iter().copied() {
        let path = Path::new(&request.results).join(index.to_string());
        let bytes = storage.read(index)?;
        let written = create_file(&path).and_then(|mut file| file.write_all(&bytes));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
