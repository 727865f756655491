//! What `check`, `trace` and `profile` share: the program, readied to run under the layer.

use super::run;
use crate::arguments::InspectOptions;
use anyhow::Result;
use ocl_loader_os::{Variable, obeys};
use ocl_loader_probe::Prober;
use ocl_loader_process::installation;
use ocl_loader_report::Options;

pub fn prepare(options: InspectOptions, prober: &Prober) -> Result<Options> {
    let (mut command, layer) =
        (run::prepare(&options.run, prober)?, installation::inspection_layer()?);
    // Where no variable can name the layer, our loader takes it from its own folder.
    if obeys(Variable::Layers) || options.own_loader {
        run::add_layer(&mut command, &layer)?;
    }
    if !options.own_loader {
        run::put_loader_first(&mut command)?;
    }
    Ok(Options { command, output: options.output, json: options.json })
}
