//! What our loader would find on this machine, before anything is loaded.

use crate::prober::{Candidate, Id, Loader, Prober};
use anyhow::Result;
use ocl_loader_discovery::choice::Choice;
use ocl_loader_discovery::stored::StoredChoices;
use ocl_loader_discovery::{Entry, Plan};
use ocl_loader_os::{Registration, Searched, Settings, Variable};
use ocl_loader_process::installation;
use ocl_loader_process::libraries;
use ocl_loader_process::paths::{expand_origin, loader_path, os_str, std_path};
use ocl_loader_terminal::output;
use ocl_loader_terminal::shell;
use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The file of choices that `choose` writes. The first file by name wins, so this comes before
/// those that packages ship.
pub const CHOOSE_FILE: &str = "00-choose.conf";

pub struct Setup {
    /// The loader that programs get. `None` if there is none, or if it was not looked for.
    pub loader: Option<Loader>,
    pub settings: Settings,
    /// The folders or keys that were searched.
    pub driver_places: Vec<Searched>,
    pub layer_places: Vec<Searched>,
    /// The drivers, then the layers.
    pub entries: Vec<Entry>,
    pub drivers: Range<Id>,
    pub layers: Range<Id>,
}

impl Setup {
    /// The set-up of the loader that programs get, whether or not that is ours.
    pub fn for_programs(prober: &Prober) -> Result<Self> {
        let loader = libraries::loader_for_programs().map(|file| prober.identify(&file));
        Ok(Self::beside(loader.transpose()?.flatten()))
    }

    /// The set-up with the tool's own variables, where programs get this loader.
    pub fn beside(loader: Option<Loader>) -> Self {
        Self::new(loader, |variable| std::env::var_os(variable.name()))
    }

    /// The set-up that a program has under `ocl-loader run`.
    pub fn on_our_loader() -> Self {
        Self::beside(None)
    }

    pub fn new(loader: Option<Loader>, value_of: impl Fn(Variable) -> Option<OsString>) -> Self {
        let ours =
            loader.as_ref().filter(|loader| loader.is_ours()).map(|loader| loader.file().into());
        let real = |path: &Path| path.canonicalize().ok().map(loader_path);
        let own_file = ours.or(installation::loader().ok()).and_then(|path: PathBuf| real(&path));
        let mut settings = Settings::new(own_file, |variable| {
            value_of(variable).map(OsString::into_encoded_bytes)
        });
        settings.replaced.extend(
            loader
                .iter()
                .filter(|loader| !loader.is_ours())
                .filter_map(|loader| real(loader.file())),
        );

        let (drivers, layers) = (Plan::for_drivers(&settings), Plan::for_layers(&settings));
        let first_layer = drivers.entries.len();
        let entries = Vec::from_iter(drivers.entries.into_iter().chain(layers.entries));
        let (driver_places, layer_places) = (drivers.searched, layers.searched);
        let (drivers, layers) = (0..first_layer, first_layer..entries.len());
        Self { loader, settings, driver_places, layer_places, entries, drivers, layers }
    }

    /// Whether programs get a loader that is not ours.
    pub fn has_other_loader(&self) -> bool {
        self.loader.as_ref().is_some_and(|loader| !loader.is_ours())
    }

    /// Warns that programs get another loader. `feature` completes the words "only ocl-loader".
    pub fn warn_unless_ours(&self, feature: &str) {
        if !self.loader.as_ref().is_some_and(Loader::is_ours) {
            let run = shell::tool("run -- PROGRAM");
            output::warning(format_args!(
                "only ocl-loader {feature}, and programs get another loader; start them with `{run}`"
            ));
        }
    }

    pub fn driver_entries(&self) -> &[Entry] {
        &self.entries[self.drivers.clone()]
    }

    pub fn registration(&self, id: Id) -> &Registration {
        &self.entries[id].registration
    }

    pub fn name(&self, id: Id) -> &OsStr {
        os_str(&self.registration(id).name)
    }

    /// The entry's file or registry value, or its library where a variable names that.
    pub fn place(&self, id: Id) -> &Path {
        std_path(&self.registration(id).place)
    }

    /// The entry's library. `$ORIGIN` is the folder of the loader, as it is in a program.
    pub fn library(&self, id: Id) -> Option<PathBuf> {
        let library = std_path(self.registration(id).library.as_ref()?);
        let ours = self.settings.loader.as_deref().map(std_path);
        let loader = self.loader.as_ref().map(Loader::file).or(ours);
        Some(loader.and_then(|loader| expand_origin(library, loader)).unwrap_or(library.into()))
    }

    /// The entry in the form that a probe takes, whether or not the loader would open it.
    pub fn candidate(&self, id: Id) -> Option<Candidate> {
        let (entry, name) = (&self.entries[id], self.name(id).to_string_lossy().into());
        let (place, is_pinned) = (self.place(id).into(), entry.registration.is_pinned);
        Some(Candidate {
            name,
            place,
            is_pinned,
            rank: entry.rank,
            ..Candidate::of_library(id, &self.library(id)?)
        })
    }

    /// The drivers that the loader would open.
    pub fn driver_candidates(&self) -> Vec<Candidate> {
        self.candidates(self.drivers.clone())
    }

    /// The layers that the loader would open.
    pub fn layer_candidates(&self) -> Vec<Candidate> {
        self.candidates(self.layers.clone())
    }

    fn candidates(&self, ids: Range<Id>) -> Vec<Candidate> {
        let opened = ids.filter(|id| self.entries[*id].to_open().is_ok());
        opened.filter_map(|id| self.candidate(id)).collect()
    }

    /// Reads the stored choices of devices.
    pub fn store(&self) -> StoredChoices {
        StoredChoices::read(&self.settings, self.driver_entries())
    }

    /// The choice of devices for a program that has none of its own.
    pub fn choice(&self) -> Option<Choice> {
        self.choice_for(None, &[])
    }

    /// The choice in effect for the program with these paths, which may be the interpreter of `script`.
    pub fn choice_for(
        &self,
        script: Option<&Path>,
        program: &[ocl_loader_os::PathBuf],
    ) -> Option<Choice> {
        Choice::of_variable(&self.settings, self.driver_entries())
            .or_else(|| self.store().take_for(script.map(loader_path), program))
    }

    /// A list of devices that the user has typed.
    pub fn parse_choice(&self, list: &OsStr) -> Result<Choice> {
        let choice = Choice::new(list.as_encoded_bytes(), None, self.driver_entries());
        let choice = choice.ok_or(anyhow::anyhow!("the list of devices is empty"))?;
        match choice.malformed() {
            Some(item) => anyhow::bail!(
                "'{item}' is malformed; the forms are uuid:HEX and pci:[DOMAIN:]BUS:SLOT.FUNCTION"
            ),
            None => Ok(choice),
        }
    }

    /// The value of `OCL_ICD_DRIVERS_DISABLE` that also leaves out these drivers.
    pub fn disabling(&self, ids: impl IntoIterator<Item = Id>) -> OsString {
        let already = self.settings.get(Variable::Disable).map(os_str).map(OsString::from);
        let names = ids.into_iter().map(|id| self.pattern(id).into());
        Vec::from_iter(already.into_iter().chain(names)).join(OsStr::new(","))
    }

    /// A pattern that selects this driver. Its plain name may hold characters that a list reserves.
    pub fn pattern(&self, id: Id) -> String {
        let name =
            self.name(id).to_string_lossy().replace([',', '(', ')', '!', ':', '=', '#'], "*");
        if name == name.trim_ascii() { name } else { format!("*{}*", name.trim_ascii()) }
    }
}

/// Whether this is a general variable such as `HOME`, and not one of OpenCL's.
pub fn is_general(variable: Variable) -> bool {
    matches!(variable, Variable::Home | Variable::ConfigHome)
}
