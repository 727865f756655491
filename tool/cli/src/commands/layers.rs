//! `ocl-loader layers`, also known as `cllayerinfo`.

use anyhow::Result;
use ocl_loader_api::CL_LAYER_API_VERSION_100;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::survey::Survey;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::{Outcome, Prober};
use ocl_loader_terminal::output::{self, BOLD, PLAIN, Page};
use serde_json::json;

pub fn print(setup: &Setup, prober: &Prober, json: bool) -> Result<()> {
    let (mut page, mut rows) = (Page::default(), Vec::new());
    if setup.layers.is_empty() {
        page.line(PLAIN, "No layers.");
    } else {
        let survey = Survey::of(setup, prober)?;
        survey.warn_of_deaths(setup);
        for id in setup.layers.clone().rev() {
            let entry = &setup.entries[id];
            let registration = &entry.registration;
            let planned = entry.to_open().err().as_ref().map(Outcome::from);
            match planned.as_ref().or(survey.trial.outcomes.get(&id)) {
                Some(Outcome { verdict: Verdict::Loaded, quoted: name, .. }) => {
                    page.put(BOLD, name.as_deref().unwrap_or("(no name)"));
                    page.line(
                        PLAIN,
                        format_args!("  API {CL_LAYER_API_VERSION_100}  {registration}"),
                    );
                    let library = registration.library.as_ref().map(|path| path.to_string_lossy());
                    rows.push(json!({ "name": name, "file": registration.place.to_string_lossy(), "library": library }));
                }
                Some(outcome) => output::warning(format_args!("{registration}: {}", outcome.text)),
                None => {}
            }
        }
    }
    Ok(if json { output::json(&json!({ "layers": rows })) } else { page.print() }?)
}
