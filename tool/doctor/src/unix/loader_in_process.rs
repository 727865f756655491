//! One loader in one process of the user's program, as the dynamic linker has recorded it.

use super::other_loader::{self, attempts};
use crate::findings::entry::Entry;
use crate::findings::{Finding, Status};
use crate::knowledge::{SANITIZER, is_named_like_loader};
use ocl_loader_os::Variable;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::{Id, Loader, Prober};
use ocl_loader_process::environment::list;
use ocl_loader_process::unix::linker::trace::{Search, Trace};
use ocl_loader_process::unix::observe::Environment;
use ocl_loader_process::{launch, libraries};
use ocl_loader_terminal::shell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

/// The searches that gave the process a loader. What a loader opens is a driver, whatever its name.
pub fn loaders(trace: &Trace) -> Vec<&Search> {
    let is_loader = |search: &&Search| {
        search.found.as_deref().is_some_and(is_named_like_loader)
            && !is_named_like_loader(search.by.as_ref())
            && search.has_started
    };
    trace.searches.iter().filter(is_loader).collect()
}

/// A sanitizer wraps `dlopen`, so the dynamic linker takes it for the caller of each one. This marks
/// the calls that were for drivers as the loader's.
pub fn see_through_interceptor(trace: &mut Trace) {
    let Some((start, loader)) = trace.searches.iter().enumerate().find_map(|(index, search)| {
        Some((index, search.found.clone().filter(|file| is_named_like_loader(file))?))
    }) else {
        return;
    };
    if !attempts(trace, &loader).is_empty() {
        return;
    }
    let mut intercepts = BTreeMap::new();
    for index in Vec::from_iter(trace.opens().filter(|index| *index > start)) {
        let search = &trace.searches[index];
        let is_intercepted = *intercepts.entry(search.by.clone()).or_insert_with(|| {
            launch::find_program(search.by.as_ref())
                .is_some_and(|file| libraries::exports(&file, "dlopen"))
        });
        let is_driver = |file: &Path| libraries::exports(file, "clGetExtensionFunctionAddress");
        if is_intercepted && search.found.as_deref().is_none_or(is_driver) {
            trace.searches[index].by = loader.to_string_lossy().into();
        }
    }
}

pub struct LoaderInProcess<'a> {
    pub trace: &'a Trace,
    pub loader: Loader,
    /// The drivers and settings that the doctor's own variables give.
    pub doctors_setup: Setup,
    /// Those that the variables of the process give.
    pub setup: Setup,
    /// The variables in which the process differs from the doctor.
    pub changes: Vec<(OsString, Option<OsString>)>,
}

/// The variables that are set otherwise than in the doctor. `None` is a variable that is unset.
pub fn changes(environment: &Environment) -> Vec<(OsString, Option<OsString>)> {
    let names = BTreeSet::from_iter(
        environment.keys().cloned().chain(std::env::vars_os().map(|(name, _)| name)),
    );
    let differs = |name: &OsString| environment.get(name) != std::env::var_os(name).as_ref();
    names
        .into_iter()
        .filter(differs)
        .map(|name| (name.clone(), environment.get(&name).cloned()))
        .collect()
}

impl LoaderInProcess<'_> {
    /// Its value in the process. Empty if it is unset.
    pub fn variable(&self, name: &str) -> OsString {
        let change = self.changes.iter().find(|(changed, _)| changed == name);
        change.map_or(std::env::var_os(name), |(_, value)| value.clone()).unwrap_or_default()
    }

    /// The file of AddressSanitizer, if the process has it.
    pub fn sanitizer(&self) -> Option<&Path> {
        self.trace
            .searches
            .iter()
            .find(|search| search.name.contains(SANITIZER.0))?
            .found
            .as_deref()
    }

    /// The choice of devices that holds for this process.
    pub fn choice(&self) -> Option<ocl_loader_discovery::choice::Choice> {
        let program = self
            .trace
            .program
            .as_ref()
            .map(|program| launch::program_paths(program.as_ref()))
            .unwrap_or_default();
        self.setup.choice_for(self.trace.script.as_deref(), &program)
    }

    /// Starts probes with this process's variables and sanitizer, but with no device hidden by choice.
    pub fn prober(&self, prober: &Prober) -> Prober {
        let mut prober = self
            .changes
            .iter()
            .fold(prober.clone(), |prober, (name, value)| prober.setting(name, value.as_deref()));
        if let Some(sanitizer) = self.sanitizer() {
            let options = list([self.variable(SANITIZER.1), "detect_leaks=0".into()]);
            let preload = list([sanitizer.into(), self.variable("LD_PRELOAD")]);
            prober =
                prober.setting("LD_PRELOAD", Some(&preload)).setting(SANITIZER.1, Some(&options));
        }
        prober.setting(Variable::VisibleDevices.name(), Some("all".as_ref()))
    }

    /// For a driver that works, and that this loader never opened. `id` is in `doctors_setup`.
    pub fn why_not_tried(&self, id: Id) -> Finding {
        let finding = Finding::problem(
            Verdict::NotTried,
            "it works on this machine, but this process never tried it",
        );
        let is_ours = self.loader.is_ours();
        if is_ours
            && self.choice().is_some_and(|choice| !choice.needs(&self.doctors_setup.entries[id]))
        {
            return finding
                .with_status(Status::Note)
                .detail("the choice of devices names other drivers");
        }
        if self
            .setup
            .driver_candidates()
            .iter()
            .all(|candidate| candidate.place != self.doctors_setup.place(id))
        {
            let is_loaders =
                |name: &OsString| Variable::ALL.iter().any(|variable| name == variable.name());
            let settings = self.changes.iter().filter(|(name, _)| is_loaders(name));
            let settings = settings.map(|(name, value)| {
                format!(
                    "{}={}",
                    name.to_string_lossy(),
                    shell::quote(value.as_deref().unwrap_or_default())
                )
            });
            let settings = Vec::from_iter(settings).join(" ");
            return finding.detail(format_args!(
                "the process was started with {settings}; take that out of whatever starts it"
            ));
        }
        let explained = if is_ours {
            finding
        } else {
            other_loader::why_not_tried(
                Entry { setup: &self.doctors_setup, id },
                &self.loader,
                finding,
            )
        };
        if attempts(self.trace, self.loader.file()).is_empty() {
            explained.detail("it tried no driver at all: it may have made no OpenCL call, or set a loader's variable itself")
        } else {
            explained
        }
    }
}
