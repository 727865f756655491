//! Drivers and layers as Unix registers them: one file each, in folders that are merged.

#![forbid(unsafe_code)]

use super::entry_file;
use super::files::{self, File, Status};
use super::folders::{self, Folder, Role};
use crate::prelude::*;
use crate::{Omission, Origin, Registration, Scan, Settings, Variable, sorted_by};

const DRIVER_ENDING: &[u8] = super::DRIVER_ENDING.as_bytes();
const LAYER_ENDING: &[u8] = b".lay";

pub fn registered_drivers(settings: &Settings) -> Scan {
    let items = settings.paths(Variable::Vendors);
    let mut scan = Scan::default();
    if items.is_empty() {
        scan_folders(&mut scan, folders::vendor_folders(settings), DRIVER_ENDING);
    }
    items.into_iter().for_each(|item| add_vendors_item(&mut scan, item, settings));
    // A wheel's loader adds its own folder to any other, but not to a single file or library.
    if !scan.searched.is_empty() {
        for folder in settings.replaced.iter().filter_map(|it| folders::bundled_folder(it)) {
            scan_folder(&mut scan, folder, DRIVER_ENDING);
        }
    }
    merged(scan)
}

pub fn registered_layers(settings: &Settings) -> Scan {
    let mut scan = Scan::default();
    scan_folders(&mut scan, folders::layer_folders(settings), LAYER_ENDING);
    merged(scan)
}

fn scan_folders(scan: &mut Scan, folders: Vec<Folder>, ending: &[u8]) {
    folders.into_iter().for_each(|folder| scan_folder(scan, folder, ending));
}

/// `open` is the file, where the caller has it open already.
fn read_registration(place: PathBuf, ending: &[u8], open: Option<File>) -> Registration {
    let (library, omission) = match entry_file::read(&place, open) {
        Ok(library) => (Some(library), None),
        Err(omission) => (None, Some(omission)),
    };
    let file_name = files::file_name(&place);
    let name = file_name.strip_suffix(ending).filter(|stem| !stem.is_empty()).unwrap_or(file_name);
    Registration {
        name: name.into(),
        origin: Origin::Stored,
        place,
        library,
        omission,
        is_pinned: false,
    }
}

/// An item of `OCL_ICD_VENDORS` is a folder, an `.icd` file or a library.
fn add_vendors_item(scan: &mut Scan, item: PathBuf, settings: &Settings) {
    if item.as_bytes().ends_with(b"/") || Status::of(&item).is_ok_and(|item| item.is_folder()) {
        return scan_folder(scan, Folder::new(item, Role::Named(Variable::Vendors)), DRIVER_ENDING);
    }
    if !item.as_bytes().ends_with(DRIVER_ENDING) {
        return scan.registrations.push(Registration::of_library(item, Variable::Vendors));
    }
    let in_default_folder = || {
        let folders = folders::vendor_folders(settings);
        let usable = folders.iter().filter(|folder| folder.problem.is_none());
        usable
            .map(|folder| files::child(&folder.path, item.as_bytes()))
            .find(|path| files::exists(path))
    };
    let found = files::is_bare_name(&item).then(in_default_folder).flatten();
    scan.registrations.push(read_registration(found.unwrap_or(item), DRIVER_ENDING, None));
}

fn scan_folder(scan: &mut Scan, mut folder: Folder, ending: &[u8]) {
    let role = folder.role;
    folder.scan(ending, &mut |place, listed| {
        let mut registration = read_registration(place, ending, listed.open());
        // Under its own loader the program saw only these, so they keep their indices.
        registration.is_pinned = role == Role::Inherited;
        if role == Role::Bundled {
            adopt_bundled(&mut registration);
        }
        scan.registrations.push(registration);
    });
    scan.searched.push(folder);
}

/// Treats a wheel's driver as the wheel's loader does: a bare name is found in the same folder, and
/// the driver does not hide the system's driver of the same name.
fn adopt_bundled(registration: &mut Registration) {
    registration.name.extend_from_slice(b"-bundled");
    if let (Some(folder), Some(library)) =
        (files::parent(&registration.place), &mut registration.library)
    {
        let beside = files::child(folder, library.as_bytes());
        if files::exists(&beside) {
            *library = beside;
        }
    }
}

/// Sorts by file name. The first file of each name hides the others.
fn merged(Scan { searched, registrations }: Scan) -> Scan {
    let mut registrations = sorted_by(registrations, &|registrations, a, b| {
        let key = |index: usize| {
            (files::file_name(&registrations[index].place), &registrations[index].name)
        };
        key(a).cmp(&key(b))
    });
    let are_namesakes = |a: &Registration, b: &Registration| {
        [a.origin, b.origin] == [Origin::Stored; 2] && a.name == b.name
    };
    for namesakes in registrations.chunk_by_mut(are_namesakes) {
        let [first, hidden @ ..] = namesakes else { continue };
        for registration in hidden {
            let by = first.place.clone();
            registration.omission = Some(match first.omission {
                Some(Omission::TurnedOff) => Omission::Masked { by },
                _ => Omission::Overridden { by },
            });
        }
    }
    Scan { searched, registrations }
}
