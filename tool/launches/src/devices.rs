//! Which devices a worker sees.

use anyhow::{Result, bail};
use ocl_loader_os::Variable;
use ocl_loader_probe::Prober;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::survey::Survey;
use ocl_loader_probe::view::View;
use ocl_loader_replay::{Runner, Variables};
use ocl_loader_terminal::output;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

const CHOOSING: [Variable; 3] = [Variable::Select, Variable::Disable, Variable::VisibleDevices];

/// The variables that give a worker the same devices as this program has.
pub fn of_program(command: &Command) -> Variables {
    let choosing = CHOOSING.map(Variable::name);
    let set = command.get_envs().filter(|(name, _)| choosing.iter().any(|known| name == known));
    set.filter_map(|(name, value)| Some((name.into(), value?.into()))).collect()
}

/// The variables that give a worker these drivers in place of the registered ones, which could clash
/// with them.
pub fn of_libraries(libraries: &BTreeSet<PathBuf>) -> Result<Variables> {
    // The drivers had other names and places when a choice was made, so it would not fit.
    let mut variables = Vec::from(CHOOSING.map(|variable| (variable.name().into(), "".into())));
    variables.push((Variable::Vendors.name().into(), std::env::join_paths(libraries)?));
    Ok(variables)
}

/// Starts a runner, and warns of each driver that it could not load. The user may have meant to replay
/// on that one.
pub fn start(variables: Variables, timeout: Duration) -> Result<Runner> {
    let runner = Runner::start(variables, timeout)?;
    for driver in &runner.drivers_not_loaded {
        output::warning(format_args!(
            "a driver did not load, so no launch can be replayed on it: {driver}"
        ));
    }
    Ok(runner)
}

/// Starts a runner on the devices that the user has listed in this option. Fails if there is none.
pub fn start_on(option: &str, list: &OsStr, timeout: Duration, prober: &Prober) -> Result<Runner> {
    let setup = Setup::on_our_loader();
    let choice = setup.parse_choice(list)?;
    let variable = (Variable::VisibleDevices.name().into(), list.into());
    let runner = start(vec![variable], timeout)?;
    // A survey starts each driver once more, so it is made only if an item of the list may have
    // matched nothing.
    if !runner.devices.is_empty() && choice.selectors.len() == 1 {
        return Ok(runner);
    }
    let survey = Survey::of_drivers(&setup.driver_candidates(), prober)?;
    let view = View::new(&setup, &survey.trial);
    let unmatched = view.pick(&choice).unmatched;
    let no_match = format!("{option}: {}", view.nothing_matches(&unmatched));
    match (runner.devices.is_empty(), unmatched.is_empty()) {
        (true, true) => bail!("{option} leaves no device of: {}", view.everything()),
        (true, false) => bail!(no_match),
        (false, false) => output::warning(no_match),
        (false, true) => {}
    }
    Ok(runner)
}
