//! The child process that runs launches. It reads requests from its input until that ends.

#[allow(unsafe_code)]
mod opencl;
mod storage;

use crate::messages::{REPLY_MARK, Reply, Request, RunRequest, Variation};
use anyhow::{Context as _, Result};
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
const MOST_PROGRAMS: usize = 64;
const LONGEST_LOG: usize = 1 << 16;
/// Goes before a source, for the samplers that it declares itself.
const UNFILTERED: &str = "#undef CLK_FILTER_LINEAR\n#define CLK_FILTER_LINEAR CLK_FILTER_NEAREST\n";

/// The units as a driver gets them, and the options for linking them.
type Recipe = (Vec<Code>, Option<String>);

/// A device that has been used, with the programs that were built for it.
struct OpenDevice {
    programs: HashMap<Recipe, Program>,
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
        reply(&match serde_json::from_str(&line?)? {
            Request::ListDevices => Reply::Devices {
                devices: devices.iter().map(Device::describe).collect(),
                drivers_not_loaded: registered::drivers_not_loaded(),
            },
            Request::Run(request) => run(&request, &devices, &mut open).unwrap_or_else(|error| {
                let log = error
                    .downcast_ref::<BuildFailure>()
                    .map(|failure| failure.log.chars().take(LONGEST_LOG).collect());
                Reply::Failed { reason: format!("{error:#}"), log }
            }),
        });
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

fn run(
    request: &RunRequest,
    devices: &[Device],
    open: &mut HashMap<usize, OpenDevice>,
) -> Result<Reply> {
    let folder = Folder::open(request.launch.as_ref())?;
    let OpenDevice { programs, context } = match open.entry(request.device) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => {
            let context = devices.get(request.device).context("the device has gone")?.open()?;
            new.insert(OpenDevice { programs: HashMap::new(), context })
        }
    };

    begin("building");
    let (launch, mut units) = (&folder.launch, folder.code()?);
    for (code, unit) in units.iter_mut().zip(&launch.program.units) {
        code.content = folder.for_driver(unit, code);
        if code.language == Language::Source
            && matches!(request.variation, Some(Variation::Unfiltered))
        {
            code.content.splice(..0, UNFILTERED.bytes());
        }
    }
    if programs.len() >= MOST_PROGRAMS {
        programs.clear();
    }
    let program = match programs.entry((units, launch.program.link_options.clone())) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => {
            let program = build(context, new.key())?;
            new.insert(program)
        }
    };
    let Some(name) = &launch.kernel else { return Ok(Reply::Ran { nanoseconds: None }) };

    begin("filling the memory");
    let kernel =
        program.kernel(name).with_context(|| format!("the code gives no kernel {name}"))?;
    let mut storage = Storage::fill(context, &folder, request.variation)?;
    storage.pass_to(&kernel)?;

    begin(RUNNING);
    let nanoseconds = context.run(&kernel, launch)?;

    begin("reading the results");
    for index in 0..launch.memory.len() {
        let path = Path::new(&request.results).join(index.to_string());
        let bytes = storage.read(index)?;
        let written = create_file(&path).and_then(|mut file| file.write_all(&bytes));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(Reply::Ran { nanoseconds })
}
