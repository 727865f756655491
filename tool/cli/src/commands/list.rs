//! `ocl-loader list`.

use anyhow::Result;
use ocl_loader_discovery::choice::Choice;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::survey::{Survey, beside_other_loader};
use ocl_loader_probe::view::{Shown, View, count_devices, lacking};
use ocl_loader_probe::{Platform, Prober, Trial};
use ocl_loader_process::LOADER;
use ocl_loader_terminal::output::{self, BOLD, DIM, PLAIN, Page, count};
use ocl_loader_terminal::shell;
use serde_json::json;

/// The second line of a device: its selectors, its vendor and its memory.
fn particulars(device: &Shown) -> String {
    let memory = device.memory.map(|bytes| format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30)));
    let identities = [("uuid", &device.uuid), ("pci", &device.pci)]
        .map(|(kind, text)| Some(format!("{kind}:{}", text.as_ref()?)));
    let others = identities.into_iter().filter(|identity| *identity != device.selector);
    let parts =
        [device.selector.clone()].into_iter().chain(others).chain([device.vendor.clone(), memory]);
    Vec::from_iter(parts.flatten()).join("  ")
}

fn page(setup: &Setup, view: &View, seen: &[Platform], choice: Option<&Choice>) -> Page {
    let mut page = Page::default();
    for platform in seen {
        let index = platform.index.map_or("-".into(), |index| index.to_string());
        page.put(BOLD, format_args!("{index}  {}", platform.name));
        match platform.entry {
            Some(id) => {
                let (name, file) = (setup.name(id).to_string_lossy(), setup.place(id).display());
                page.line(DIM, format_args!("  (driver {name}, {file})"))
            }
            None => page.line(DIM, "  (from a layer)"),
        };
        for device in platform.devices.iter().map(|device| view.show(device)) {
            page.line(PLAIN, format_args!("   {device}"))
                .line(DIM, format_args!("        {}", particulars(&device)));
        }
        if platform.devices.is_empty() {
            page.line(DIM, "   no device");
        }
    }
    if let Some(choice) = choice {
        page.line(DIM, format_args!("In effect: {choice}"));
    }
    page
}

/// What programs get instead of `seen`, if that differs.
fn difference(seen: &[Platform], other: &Trial) -> Option<String> {
    let (fewer, more) = (lacking(seen, &other.platforms), lacking(&other.platforms, seen));
    let names = |devices: &[(_, &ocl_loader_probe::Device)]| {
        Vec::from_iter(devices.iter().map(|(_, device)| &*device.name)).join("; ")
    };
    let order = |platforms: &[Platform]| {
        let devices = platforms.iter().flat_map(|platform| &platform.devices);
        Vec::from_iter(devices.map(|device| device.name.clone()))
    };
    match &other.death {
        Some(death) => Some(format!("it {}", death.text)),
        None if !fewer.is_empty() => {
            Some(format!("it lacks {}: {}", count(fewer.len(), "device"), names(&fewer)))
        }
        None if !more.is_empty() => Some(format!("it also shows {}", names(&more))),
        None if order(seen) != order(&other.platforms) => {
            Some("it has the devices in another order".into())
        }
        None => None,
    }
}

pub fn print(prober: &Prober, json: bool) -> Result<()> {
    let setup = Setup::for_programs(prober)?;
    let (survey, other) = beside_other_loader(&setup, prober, || Survey::of(&setup, prober))?;
    let view = View::new(&setup, &survey.trial);
    let (seen, choice) = (view.seen(), setup.choice());
    if json {
        let choice =
            choice.as_ref().map(|choice| json!({ "devices": choice.list, "file": choice.place }));
        output::json(&json!({ "platforms": view.to_json(&seen), "choice": choice }))?;
    } else {
        page(&setup, &view, &seen, choice.as_ref()).print()?;
    }

    survey.warn_of_deaths(&setup);
    setup.store().faults.iter().for_each(output::warning);
    let doctor = shell::tool("doctor");
    if let Some(choice) = choice {
        let unmatched = view.pick(&choice).unmatched;
        if !unmatched.is_empty() {
            output::warning(format_args!("{choice}: {}", view.nothing_matches(&unmatched)));
        }
    }
    if count_devices(&seen) == 0 {
        output::warning(format_args!("no OpenCL device; `{doctor}` says why"));
    }
    let Some(loader) = &setup.loader else {
        output::warning(format_args!("programs find no {LOADER}; run `{doctor}`"));
        return Ok(());
    };
    // A driver that crashes or hangs does so on any loader, so a comparison would add nothing.
    if survey.deaths.is_empty() {
        if let Some(difference) = other.and_then(|other| difference(&seen, &other)) {
            output::warning(format_args!(
                "programs get another loader, {}, and {difference}; run `{doctor}`",
                loader.file().display()
            ));
        }
    }
    Ok(())
}
