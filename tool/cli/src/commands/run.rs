//! `ocl-loader run`, and what the other commands that run a program share with it.

use crate::arguments::{ProgramOptions, RunOptions};
use anyhow::{Result, ensure};
use ocl_loader_discovery::selection::names_driver;
use ocl_loader_os::{Variable, fold_case, obeys};
use ocl_loader_probe::Prober;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::survey::Survey;
use ocl_loader_probe::view::View;
use ocl_loader_process::environment::{append, ensure_listable, value};
use ocl_loader_process::paths::is_bare;
use ocl_loader_process::{launch, libraries, redirection};
use ocl_loader_session::{Amendments, Passed, run_amended};
use ocl_loader_terminal::output;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

pub fn put_loader_first(command: &mut Command) -> Result<()> {
    redirection::put_loader_first(command, output::warning)
}

fn leave_out_broken(command: &mut Command, prober: &Prober) -> Result<()> {
    let setup = Setup::new(None, |variable| value(command, variable.name()));
    let deaths = Survey::of_drivers(&setup.driver_candidates(), prober)?.deaths;
    for (id, death) in &deaths {
        output::warning(format_args!(
            "leaving out {}, which {}",
            setup.name(*id).to_string_lossy(),
            death.text
        ));
    }
    if !deaths.is_empty() {
        command.env(Variable::Disable.name(), setup.disabling(deaths.into_keys()));
    }
    Ok(())
}

/// `--devices` counts platforms as a plain `list` does, but `--drivers` makes the loader count fewer.
/// So each index is replaced by a selector that does not depend on the count.
fn keep_indices(
    devices: &OsStr,
    drivers: &OsStr,
    setup: &Setup,
    prober: &Prober,
) -> Result<OsString> {
    let choice = setup.parse_choice(devices)?;
    if !choice.selectors.iter().any(|selector| selector.depends_on_other_drivers()) {
        return Ok(devices.into());
    }
    let survey = Survey::of_drivers(&setup.driver_candidates(), prober)?;
    let (view, patterns) = (View::new(setup, &survey.trial), fold_case(drivers.as_encoded_bytes()));
    let is_selected = |id: &usize| {
        patterns
            .split(',')
            .any(|pattern| names_driver(pattern.trim(), &fold_case(&setup.registration(*id).name)))
    };
    let stable = |position| {
        view.platform(position).entry.filter(is_selected).map(|_| view.stable_selector(position))
    };
    Ok(view.stabilise(&choice, stable).into())
}

pub fn add_layer(command: &mut Command, layer: &Path) -> Result<()> {
    ensure!(
        obeys(Variable::Layers),
        "a layer cannot be named to an elevated program; use a prompt that is not elevated"
    );
    let layer =
        if layer.exists() || !is_bare(layer) { std::path::absolute(layer)? } else { layer.into() };
    ensure!(libraries::resolve(&layer).is_some(), "there is no layer {}", layer.display());
    ensure_listable(&layer)?;
    append(command, Variable::Layers.name(), layer);
    Ok(())
}

/// The command with the variables for these options. [`put_loader_first`] is yet to be called.
pub fn prepare(options: &RunOptions, prober: &Prober) -> Result<Command> {
    let mut command = launch::command(&options.command);
    command.envs(options.drivers.iter().map(|drivers| (Variable::Select.name(), drivers)));
    if let Some(devices) = options.devices.as_ref() {
        let list = match &options.drivers {
            Some(drivers) if !devices.is_empty() => {
                keep_indices(devices, drivers, &Setup::on_our_loader(), prober)?
            }
            _ => devices.clone(),
        };
        command.env(Variable::VisibleDevices.name(), list);
    }
    for layer in &options.layer {
        add_layer(&mut command, layer)?;
    }
    if options.skip_broken {
        leave_out_broken(&mut command, prober)?;
    }
    if amends_builds(options) {
        let replace =
            options.replace.as_ref().map(std::path::absolute).transpose()?.map(Into::into);
        Amendments { replace, build_options: options.build_options.clone() }.pass_to(&mut command);
    }
    Ok(command)
}

fn amends_builds(options: &RunOptions) -> bool {
    options.replace.is_some() || options.build_options.is_some()
}

pub fn execute(options: RunOptions, prober: &Prober) -> Result<i32> {
    if amends_builds(&options) {
        let program = ProgramOptions { own_loader: false, run: options };
        return run_amended(super::inspect::under_layer(&program, prober)?);
    }
    let mut command = prepare(&options, prober)?;
    put_loader_first(&mut command)?;
    Ok(launch::hand_over(&mut command)
        .unwrap_or_else(|error| output::failure_to_start(&command, &error)))
}
