//! The probing child. It runs drivers and layers, and before each step tells the tool whose code
//! comes next, so that a crash or a hang can be blamed on it.

use super::inventory::LivePlatform;
use super::journal::Journal;
use super::kernel;
use super::loader::OpenLoader;
use super::messages::*;
use anyhow::{Context, Result};
use ocl_loader_discovery::{Drivers, Entry, Event, Stage, layers};
use ocl_loader_os::{Registration, Settings, Variable};
use ocl_loader_process::captive;
use ocl_loader_process::installation;
use ocl_loader_process::paths::loader_path;
use std::ffi::OsStr;
use std::time::Instant;

/// The way back to the tool.
struct Channel(Journal);

impl Channel {
    fn send(&self, message: Message) {
        self.0.write(&message);
    }

    fn begin(&self, culprit: Option<Id>, stage: impl ToString) {
        self.send(Message::Begins(culprit, stage.to_string()));
    }

    fn report(&self, candidate: &Candidate, event: Event) {
        match event {
            Event::Begins(stage) => self.begin(Some(candidate.id), stage),
            Event::Concluded(status) => self.send(Message::Concluded(candidate.id, status.into())),
            Event::Found(_) => {}
        }
    }
}

pub fn serve() -> Result<()> {
    // SAFETY: no other thread runs yet.
    let mut journal = Journal::open(&unsafe { captive::enter() }?)?;
    let request = journal.take().pop().context("there is no request")?;
    let channel = Channel(journal);
    set_variable(Variable::Log.name(), "off");

    match request {
        Request::Start { drivers, layers, run_kernel } => {
            start(&drivers, &layers, run_kernel, &channel)?
        }
        Request::Identify(loader) => {
            show_only(&[]);
            hide_layers();
            let loader = OpenLoader::open(loader.as_ref())?;
            // The file is sent first, so that the tool has it even if asking for the name crashes.
            channel.send(Message::Loader(Loader { file: loader.file(), identity: None }));
            channel
                .send(Message::Loader(Loader { file: loader.file(), identity: loader.identity() }));
        }
        Request::Use { loader, run_kernel } => {
            channel.begin(None, "opening the loader");
            let loader = OpenLoader::open(loader.as_ref())?;
            channel.begin(None, "listing platforms and devices");
            let platforms = LivePlatform::all_through(&loader, &[]);
            channel.send(Message::Platforms(described(&platforms)));
            if run_kernel {
                platforms.iter().for_each(|live| run_kernels(live, &channel));
            }
        }
    }
    channel.begin(None, "the program exits");
    channel.send(Message::Done);
    Ok(())
}

fn set_variable(name: &str, value: impl AsRef<OsStr>) {
    // SAFETY: before a driver runs there is no other thread. Later calls replace a value, which
    // leaves the list and the old string in place for a driver's thread that is reading them.
    unsafe { std::env::set_var(name, value) }
}

/// Has a loader in this process find these drivers, and no other.
fn show_only(drivers: &[&OsStr]) {
    captive::showing_only(drivers).into_iter().for_each(|(name, value)| set_variable(name, value));
}

fn hide_layers() {
    let (name, value) = captive::hiding_layers();
    set_variable(name, value);
    set_variable(Variable::Layers.name(), "");
}

fn entries(candidates: &[Candidate]) -> Vec<Entry> {
    let entry = |candidate: &Candidate| {
        let registration =
            Registration::of_library(loader_path(&candidate.library), Variable::Vendors);
        let registration = Registration {
            place: loader_path(&candidate.place),
            is_pinned: candidate.is_pinned,
            ..registration
        };
        Entry { rank: candidate.rank, ..registration.into() }
    };
    candidates.iter().map(entry).collect()
}

fn described(platforms: &[LivePlatform]) -> Vec<Platform> {
    platforms.iter().map(|live| live.described.clone()).collect()
}

fn start(
    drivers: &[Candidate],
    layers: &[Candidate],
    run_kernel: bool,
    channel: &Channel,
) -> Result<()> {
    let settings = Settings::from_environment();
    hide_layers();
    // As in a program, drivers meet a loader that is already there.
    let loader = installation::loader().and_then(|path| OpenLoader::open(&path));
    let below_layers = if layers.is_empty() { None } else { Some(loader?.table()) };
    if let Some(base) = below_layers {
        channel.begin(None, "starting the drivers");
        LivePlatform::all_through(base, &[]);
    }

    let platforms = start_drivers(drivers, &settings, channel);
    if let Some(base) = below_layers {
        let observe = &mut |index, event: Event| channel.report(&layers[index], event);
        let top = layers::start_layers(&entries(layers), &settings, base, observe).top;
        channel.begin(None, "listing devices");
        channel.send(Message::Layered(described(&LivePlatform::all_through(top, &platforms))));
    }
    channel.send(Message::Platforms(described(&platforms)));
    if run_kernel {
        platforms.iter().for_each(|live| run_kernels(live, channel));
    }
    Ok(())
}

fn start_drivers(
    candidates: &[Candidate],
    settings: &Settings,
    channel: &Channel,
) -> Vec<LivePlatform<'static>> {
    // A driver that calls the loader must be told of the drivers before it, and of no other.
    show_only(&[]);
    set_variable(Variable::VisibleDevices.name(), "");
    let mut earlier = Vec::new();

    let (began, memory_before) = (Instant::now(), captive::resident_bytes());
    let entries = entries(candidates);
    let mut drivers = Drivers::new(&entries, settings);
    drivers.start(&|_| true, &mut |index, event| {
        if let Event::Found(_) = event {
            earlier.push(&*candidates[index].library);
            show_only(&earlier);
        }
        channel.report(&candidates[index], event);
    });
    let platforms = drivers.platforms.iter().enumerate().map(|(index, platform)| {
        channel.begin(Some(candidates[platform.entry].id), Stage::ListingDevices);
        LivePlatform::of_driver(index, candidates[platform.entry].id, platform)
    });
    let platforms = Vec::from_iter(platforms);

    let round = |number: f64| (number * 10.0).round() / 10.0;
    let growth = captive::resident_bytes()
        .zip(memory_before)
        .map(|(after, before)| (after - before).max(0.0) / 1e6);
    let cost = Cost {
        milliseconds: round(began.elapsed().as_secs_f64() * 1e3),
        megabytes: growth.map(round),
    };
    channel.send(Message::Started(Start { cost, signals: captive::handled_signals() }));
    platforms
}

fn run_kernels(live: &LivePlatform, channel: &Channel) {
    let entry = live.described.entry;
    for (id, Device { name, .. }) in live.devices.iter().zip(&live.described.devices) {
        channel.begin(entry, format_args!("running a kernel on {name}"));
        // SAFETY: the platform's own handles.
        if let Some(result) = unsafe { kernel::run(live.via, live.platform, *id) } {
            let (error, log) = result.err().map(|failure| (failure.error, failure.log)).unzip();
            channel.send(Message::Kernel(
                entry,
                KernelRun { device: name.clone(), error, log: log.flatten() },
            ));
        }
    }
}
