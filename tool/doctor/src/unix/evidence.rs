//! Why a driver fails or has no device, from what it says and from what cures it.

use super::access::group_with_access;
use super::causes;
use super::copies::copies_near;
use super::hardware::{self, CARDS, Presence};
use super::machine::{has, surroundings};
use super::rights::{fix_on_host, manages_devices};
use crate::findings::filters;
use crate::findings::{Finding, Status};
use crate::knowledge::{
    self, Cause, DRIVERS, Driver, Needs, RUSTICL_CPU, RUSTICL_VARIABLE, Workaround,
};
use crate::system::Case;
use anyhow::Result;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::{Candidate, Trial};
use ocl_loader_process::libraries;
use ocl_loader_process::scratch::Scratch;
use ocl_loader_process::unix::linker::message::{self, Complaint};
use ocl_loader_terminal::shell;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const SHOWN_LIBRARIES: usize = 6;
/// How many folders are added in turn, since a library that is found may need a further one.
const SEARCH_ROUNDS: usize = 4;

impl Case<'_> {
    fn driver(&self) -> Option<&'static Driver> {
        let by_platform = |driver: &&Driver| {
            self.trial.platforms.iter().any(|platform| platform.name == driver.name)
        };
        knowledge::driver_by_library(self.candidate.library())
            .or_else(|| DRIVERS.iter().find(by_platform))
    }

    pub(super) fn explain(&self, symptom: Finding) -> Result<Finding> {
        let mut finding = if self.trial.death.is_some() {
            symptom
        } else {
            symptom.with_printed(&self.trial.printed)
        };
        let is_idle = finding.verdict.is_idle() && finding.devices.is_empty();
        match (finding.verdict, self.driver()) {
            (Verdict::NotADriver, _) => return self.explain_no_driver(finding),
            (Verdict::Crash | Verdict::KernelFailed | Verdict::MissingDependency, _) => {}
            (_, Some(driver)) if is_idle => {
                if self.coverage.waits_for(driver) {
                    finding.status = Status::Problem;
                }
                match self.explain_by_hardware(driver, finding) {
                    Ok(explained) => return Ok(explained),
                    Err(unexplained) => finding = unexplained,
                }
            }
            _ if is_idle => {}
            _ => return Ok(finding),
        }

        if let Some(driver) =
            self.driver().filter(|_| finding.verdict != Verdict::MissingDependency)
        {
            if filters::blame(&mut finding, driver.filters, self.candidate, &self.prober)? {
                return Ok(finding);
            }
            if let Some((variable, scratch)) = driver.cache_variable.zip(Scratch::new().ok()) {
                let prober = self.prober.setting(variable, Some(scratch.0.as_os_str()));
                if prober.alone(self.candidate)?.works(self.candidate.id) {
                    let message =
                        format!("{}, since it cannot use its cache folder", finding.message);
                    let finding = finding
                        .recast(Verdict::NoCacheFolder, message)
                        .with_status(Status::Problem);
                    return Ok(finding.fix(format!(
                        "export {variable}=\"$(mktemp -d)\"  # or any folder that you may write to"
                    )));
                }
            }
        }
        let mut finding = self.explain_by_libraries(finding)?;
        if let Some(driver) = self.driver().filter(|_| is_idle && finding.fix.is_none()) {
            if let Some(workaround) = self.workaround(driver)? {
                let settings =
                    workaround.variables.iter().map(|(name, value)| shell::export(name, value));
                let message = format!("{}; it shows a device with a variable set", finding.message);
                let finding =
                    finding.recast(Verdict::NotEnabled, message).detail(workaround.reason);
                return Ok(finding.fix(Vec::from_iter(settings).join(" && ")));
            }
            if let Some(cause) = self.cause(driver) {
                return Ok(causes::explain(cause, finding));
            }
            let for_card = DRIVERS
                .iter()
                .filter(|other| other.name != driver.name && other.needs == driver.needs);
            let better = for_card.filter(|other| CARDS.iter().any(|card| card.is_only_for(other)));
            finding.details.extend(
                better
                    .chain([driver].into_iter().filter(|driver| driver.models.is_empty()))
                    .filter_map(|driver| driver.advice)
                    .map(String::from),
            );
        }
        Ok(finding)
    }

    /// The first of the driver's workarounds with which it works.
    fn workaround(&self, driver: &Driver) -> Result<Option<&'static Workaround>> {
        for workaround in driver.workarounds {
            let prober =
                workaround.variables.iter().fold(self.prober.clone(), |prober, (name, value)| {
                    prober.setting(name, Some(value.as_ref()))
                });
            if workaround.gfx_family.is_none_or(hardware::has_gfx_family)
                && prober.alone(self.candidate)?.works(self.candidate.id)
            {
                return Ok(Some(workaround));
            }
        }
        Ok(None)
    }

    /// A cause in the firmware or the kernel. There is none if another driver shows the GPU.
    fn cause(&self, driver: &Driver) -> Option<&'static Cause> {
        causes::of_driver(driver, &self.trial.printed).filter(|_| {
            self.coverage.waits_for(driver) || hardware::presence(driver) == Presence::Absent
        })
    }

    /// For a library that is no driver. Some vendors ship a whole OpenCL without ICD support under
    /// a loader's name, and that works if it is preloaded.
    fn explain_no_driver(&self, finding: Finding) -> Result<Finding> {
        if self.prober.through(self.candidate.library())?.platforms.is_empty() {
            return Ok(finding);
        }
        let preload = shell::prepend("LD_PRELOAD", self.candidate.library());
        Ok(finding.detail(format_args!("it is a whole OpenCL without cl_khr_icd, which programs can use only directly: {preload}")))
    }

    /// Gives the finding back as an error if the hardware does not explain it.
    #[allow(clippy::result_large_err)]
    fn explain_by_hardware(&self, driver: &Driver, finding: Finding) -> Result<Finding, Finding> {
        let (symptom, presence) = (finding.message.clone(), hardware::presence(driver));
        let hardware = match driver.needs {
            Needs::Pci(vendor) => knowledge::vendor(vendor).map_or("", |vendor| vendor.hardware),
            Needs::Embedded(hardware) => hardware,
            Needs::Gallium | Needs::Nothing => "GPU",
        };
        let wanted = hardware::rusticl_drivers();
        let enabled = std::env::var(RUSTICL_VARIABLE).unwrap_or_default();
        let is_enabled = |name: &str| enabled.split([',', ':']).any(|item| item == name);
        if driver.needs == Needs::Gallium
            && !wanted.iter().any(|name| is_enabled(name))
            && !is_enabled(RUSTICL_CPU)
        {
            let finding = finding.recast(
                Verdict::NotEnabled,
                format_args!(
                    "{symptom}, since {RUSTICL_VARIABLE} names no driver for this machine"
                ),
            );
            return Ok(match wanted[..] {
                [] => finding.detail(format_args!(
                    "it has none for a GPU here; {RUSTICL_VARIABLE}={RUSTICL_CPU} would add the CPU"
                )),
                _ => finding.fix(shell::export(RUSTICL_VARIABLE, wanted.join(","))),
            });
        }
        let gpu_file = surroundings().find_map(|around| around.gpu_file);
        if let Some(file) = gpu_file.filter(|file| driver.works_on_wsl && !has(file)) {
            let message = format!("{symptom}: WSL's GPUs are behind {file}, which is not here");
            let finding =
                finding.recast(Verdict::NoDeviceFile, message).with_status(Status::Problem);
            return Ok(finding.detail(format_args!(
                "start a container with --device {file} -v /usr/lib/wsl:/usr/lib/wsl; \
                 WSL itself needs version 2, and the GPU's driver in Windows"
            )));
        }
        let file = libraries::resolve(self.candidate.library());
        if let Some([library, module]) =
            file.and_then(|file| hardware::version_mismatch(driver, &file))
        {
            let message = format!(
                "{symptom}: the library is version {library}, and the kernel's module is {module}"
            );
            let finding =
                finding.recast(Verdict::VersionMismatch, message).with_status(Status::Problem);
            return Ok(finding.detail(
                "after an update, restart the machine; in a container, use the host's libraries",
            ));
        }
        match (presence, hardware::missing_file(driver), hardware::forbidden_file(driver)) {
            (Presence::Absent, ..) if driver.needs != Needs::Gallium => {
                let message = format!("{symptom}, and this machine shows no {hardware}");
                let finding =
                    finding.recast(Verdict::NoHardware, message).with_status(Status::Note);
                Ok(self
                    .cause(driver)
                    .into_iter()
                    .fold(finding, |finding, cause| causes::explain(cause, finding)))
            }
            (Presence::Present, Some(file), _) => {
                let message =
                    format!("{symptom}: the {hardware} is there, but {} is not", file.pattern);
                let finding = finding
                    .recast(Verdict::NoDeviceFile, message)
                    .detail("the kernel's module makes it; a container needs it passed in");
                // Only a cause that is certain says more than the missing file does.
                Ok(match self.cause(driver).filter(|cause| cause.verdict.is_some()) {
                    Some(cause) => Finding {
                        verdict: Verdict::NoDeviceFile,
                        ..causes::explain(cause, finding)
                    },
                    None => fix_on_host(finding, file.made_by),
                })
            }
            (_, _, Some(file)) if driver.needs != Needs::Nothing => {
                let message = format!("{symptom}, and you may not open {}", file.display());
                let finding = finding.recast(Verdict::NoAccess, message);
                Ok(grant_access(&file, finding.with_status(Status::Problem)))
            }
            (Presence::Present, ..) => Err(Finding {
                message: format!("{symptom}, although the {hardware} is there"),
                ..finding
            }),
            _ => Err(finding),
        }
    }

    /// Names the libraries that the driver fails to open, and tries the copies that the machine has.
    fn explain_by_libraries(&self, mut finding: Finding) -> Result<Finding> {
        let (prober, file) = (self.prober.tracing(), libraries::resolve(self.candidate.library()));
        let mut trial = prober.alone(self.candidate)?;
        let is_compiler = |name: &str| {
            self.driver()
                .is_some_and(|driver| driver.compilers.iter().any(|start| name.starts_with(start)))
        };
        if finding.verdict != Verdict::MissingDependency {
            for failure in failed_opens(&trial, self.candidate).iter().take(SHOWN_LIBRARIES) {
                let role = if is_compiler(failure) {
                    " (a part of its compiler, to be installed with it)"
                } else {
                    ""
                };
                finding = finding.detail(format_args!("it failed to open {failure}{role}"));
            }
        }

        let mut folders = Vec::<PathBuf>::new();
        for _ in 0..SEARCH_ROUNDS {
            let copies = missing_libraries(&trial, self.candidate).into_iter().filter_map(|name| {
                copies_near(Path::new(&name).file_name()?, file.as_deref())
                    .first()?
                    .parent()
                    .map(Into::into)
            });
            let Some(folder) = Vec::<PathBuf>::from_iter(copies)
                .into_iter()
                .find(|folder| !folders.contains(folder))
            else {
                break;
            };
            folders.push(folder);
            let list = |rest: Option<OsString>| {
                Vec::from_iter(folders.iter().map(Into::into).chain(rest)).join(OsStr::new(":"))
            };
            trial = prober
                .setting("LD_LIBRARY_PATH", Some(&list(std::env::var_os("LD_LIBRARY_PATH"))))
                .alone(self.candidate)?;
            let loads_now = finding.verdict == Verdict::MissingDependency
                && trial
                    .verdict_of(self.candidate.id)
                    .is_some_and(|verdict| verdict != Verdict::LoadFailed);
            if trial.works(self.candidate.id) || loads_now {
                let finding = finding.detail(format_args!(
                    "what it lacks is in {}",
                    Path::new(&list(None)).display()
                ));
                return Ok(finding
                    .with_status(Status::Problem)
                    .fix(shell::prepend("LD_LIBRARY_PATH", list(None))));
            }
        }
        Ok(match finding.verdict {
            Verdict::MissingDependency => {
                finding.detail("no copy on this machine serves; install the package that has it")
            }
            _ => finding,
        })
    }
}

/// The failures of the `dlopen` calls that the driver itself made.
fn failures(trial: &Trial, candidate: &Candidate) -> Vec<(String, String)> {
    let trace = &trial.trace;
    let own = trace
        .opens()
        .skip_while(|index| *trace.searches[*index].name != *candidate.library)
        .skip(1);
    let mut failures = Vec::from_iter(
        own.filter_map(|index| Some((trace.searches[index].name.clone(), trace.failure(index)?))),
    );
    failures.dedup();
    failures
}

fn failed_opens(trial: &Trial, candidate: &Candidate) -> Vec<String> {
    let describe = |(name, error): (String, String)| match message::parse(&error) {
        Some(message) if message.complaint == Complaint::Missing && message.name == name => name,
        Some(message) if message.complaint == Complaint::Missing => {
            format!("{name}, which needs {}", message.name)
        }
        _ => format!("{name}: {error}"),
    };
    failures(trial, candidate).into_iter().map(describe).collect()
}

fn missing_libraries(trial: &Trial, candidate: &Candidate) -> Vec<String> {
    let of_driver = trial.outcomes.get(&candidate.id).and_then(|outcome| outcome.quoted.clone());
    let errors =
        of_driver.into_iter().chain(failures(trial, candidate).into_iter().map(|(_, error)| error));
    let missing = |error: String| {
        Some(
            message::parse(&error)
                .filter(|message| message.complaint == Complaint::Missing)?
                .name
                .into(),
        )
    };
    errors.filter_map(missing).collect()
}

fn grant_access(file: &Path, finding: Finding) -> Finding {
    if !manages_devices() {
        // A container's own groups mean nothing to the host's device file, so only the number helps.
        let group = file.metadata().map(|file| file.gid()).unwrap_or_default();
        return finding.detail(format_args!(
            "that is decided outside: join its group on the host, or start the container with --group-add {group}"
        ));
    }
    finding.fix(shell::as_root(&match group_with_access(file) {
        Some(group) => {
            format!("usermod -aG {} \"$(id -un)\"  # then log in again", shell::quote(group))
        }
        None => format!("setfacl -m \"u:$(id -un):rw\" {}", shell::quote(file)),
    }))
}
