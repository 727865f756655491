//! The registered drivers and layers, by name.

use crate::editor::Editor;
use anyhow::{Context, Result, bail};
use ocl_loader_doctor::knowledge;
use ocl_loader_os::Omission;
use ocl_loader_os::unix::folders::{Folder, Problem, Role};
use ocl_loader_probe::Id;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::vendor_folders::{disabled_library, stash_of};
use ocl_loader_process::libraries;
use ocl_loader_process::paths::is_same_file;
use ocl_loader_process::paths::{exists, std_path, with_ending};
use ocl_loader_terminal::output::say;
use ocl_loader_terminal::shell;
use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The content of a mask: a file that turns off the entry of the same name. It is not empty,
/// because some loaders hang on an empty file. They take this text for a missing library.
pub const MASK: &[u8] = b"# Turned off by `ocl-loader disable`. `ocl-loader enable` undoes that.\n";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Driver,
    Layer,
}

impl Kind {
    pub fn ending(self) -> &'static str {
        if self == Self::Driver { ".icd" } else { ".lay" }
    }

    fn folders(self, setup: &Setup) -> &[Folder] {
        if self == Self::Driver { &setup.driver_places } else { &setup.layer_places }
    }

    pub fn without_ending(self, name: &OsStr) -> &OsStr {
        name.as_bytes().strip_suffix(self.ending().as_bytes()).map_or(name, OsStr::from_bytes)
    }
}

/// The folder that a command changes, and the entries of that kind that are registered by default.
pub struct EntryFolder {
    pub setup: Setup,
    pub folder: PathBuf,
    kind: Kind,
    is_system: bool,
}

impl EntryFolder {
    /// Reads the folder without locking it. Changes start from [`Self::edit`].
    pub fn read(kind: Kind, is_system: bool) -> Result<Self> {
        let setup =
            if is_system { Setup::new(None, |_| None) } else { Setup::of_default_folders() };
        let folder = folder_with_role(kind.folders(&setup), is_system)?;
        Ok(Self { folder: std_path(&folder.path).into(), setup, kind, is_system })
    }

    pub fn reread(&self) -> Result<Self> {
        Self::read(self.kind, self.is_system)
    }

    /// Locks the folder, and reads it again, since another command may have changed it.
    pub fn edit(&self) -> Result<(Self, Editor)> {
        let editor = Editor::open(&self.folder, !self.is_system)?;
        let entries = self.reread()?;
        ensure_usable(folder_with_role(self.kind.folders(&entries.setup), self.is_system)?)?;
        Ok((entries, editor))
    }

    /// Locks the folder of drivers or of layers, whichever has this name. Also gives the name as
    /// its file spells it.
    pub fn edit_named(name: &OsStr, is_system: bool) -> Result<(Self, Editor, OsString)> {
        let drivers = Self::read(Kind::Driver, is_system)?;
        let has_name = |folder: &Self| folder.spelling(name).is_some();
        let (entries, editor) = match Self::read(Kind::Layer, is_system) {
            Ok(layers) if has_name(&layers) && !has_name(&drivers) => layers.edit()?,
            _ => drivers.edit()?,
        };
        let name = entries.spelling(name).with_context(|| {
            let names =
                (0..entries.setup.entries.len()).map(|id| shell::quote(entries.setup.name(id)));
            let mut names = Vec::from_iter(names);
            names.dedup();
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            format!(
                "no driver or layer is called {}; the default folders have: {known}",
                shell::quote(name)
            )
        })?;
        Ok((entries, editor, name))
    }

    fn ids(&self) -> Range<Id> {
        if self.kind == Kind::Driver { &self.setup.drivers } else { &self.setup.layers }.clone()
    }

    pub fn file(&self, name: &OsStr) -> PathBuf {
        with_ending(&self.folder.join(name), self.kind.ending())
    }

    /// The entry that is in force under this name, in any letter case and with or without its ending.
    pub fn find(&self, name: &OsStr) -> Option<Id> {
        let stem = self.kind.without_ending(name);
        let exact = [name, stem]
            .into_iter()
            .find_map(|name| self.ids().find(|id| self.setup.name(*id) == name));
        exact.or_else(|| self.ids().find(|id| self.setup.name(*id).eq_ignore_ascii_case(stem)))
    }

    /// The name as its file spells it. After a `disable` that was killed, that may be the
    /// `.disabled` file alone.
    fn spelling(&self, name: &OsStr) -> Option<OsString> {
        let stem = self.kind.without_ending(name);
        let is_stashed = !stem.as_bytes().contains(&b'/') && exists(&stash_of(&self.file(stem)));
        if is_stashed {
            return Some(stem.into());
        }
        Some(self.setup.name(self.find(name)?).into())
    }

    /// The file that turns this name off, if one does.
    pub fn mask(&self, name: &OsStr) -> Option<&Path> {
        let id = self
            .find(name)
            .filter(|id| self.setup.registration(*id).omission == Some(Omission::TurnedOff))?;
        Some(self.setup.place(id))
    }

    /// The entry that already names this library, and is in force or merely disabled.
    pub fn holder_of(&self, library: &Path) -> Option<Id> {
        let wanted = libraries::resolve(library)?;
        let names_it = |id: &Id| {
            let named = match self.setup.registration(*id).omission {
                _ if self.is_system && !self.setup.place(*id).starts_with(&self.folder) => None,
                Some(Omission::Overridden { .. }) => None,
                Some(Omission::TurnedOff) => disabled_library(self.setup.place(*id)),
                _ => self.setup.library(*id),
            };
            named
                .and_then(|named| libraries::resolve(&named))
                .is_some_and(|file| is_same_file(&file, &wanted))
        };
        self.ids().find(names_it)
    }

    /// A name that hides no other entry.
    pub fn free_name(&self, library: &Path) -> OsString {
        let base = knowledge::driver_by_library(library)
            .map_or_else(|| knowledge::stem(library), |known| known.name.into());
        let base = if base.is_empty() { "driver".into() } else { base };
        let (mut name, mut serial) = (base.clone(), 1);
        while self.spelling(name.as_ref()).is_some() {
            serial += 1;
            name = format!("{base}-{serial}");
        }
        name.into()
    }

    /// A command of this tool on an entry of this folder.
    pub fn command(&self, verb: &str, name: &OsStr) -> String {
        if self.is_system {
            shell::as_root(&shell::tool_on(&format!("{verb} --system"), name))
        } else {
            shell::tool_on(verb, name)
        }
    }
}

/// Takes away a file that names no library. One with the user's comments in it is kept.
pub fn unmask(editor: &Editor, mask: &Path) -> Result<()> {
    let content = std::fs::read(mask)?;
    if content.is_empty() || content == MASK {
        return editor.delete(mask);
    }
    Ok(say(format_args!("Kept your file as {}.", editor.retire(mask, mask)?.display()))?)
}

/// The user's folder among these, or the first of the system's.
pub fn folder_with_role(folders: &[Folder], is_system: bool) -> Result<&Folder> {
    let (role, lack) = if is_system {
        (Role::System, "this build has no system folder")
    } else {
        (Role::User, "neither HOME nor XDG_CONFIG_HOME is an absolute path")
    };
    folders.iter().find(|folder| folder.role == role).context(lack)
}

pub fn ensure_usable(folder: &Folder) -> Result<()> {
    match folder.problem {
        None | Some(Problem::Missing) => Ok(()),
        Some(_) => bail!("{folder}"),
    }
}
