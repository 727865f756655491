//! Drivers and layers as Unix registers them: one file each, in folders that are merged.

#![forbid(unsafe_code)]

use super::entry_file;
use super::files::{self, File, Status};
use super::folders::{self, Folder, Role};
use crate::prelude::*;
use crate::{Omission, Origin, Record, Register, Settings, Variable, sorted_by};

const DRIVER_ENDING: &[u8] = super::DRIVER_ENDING.as_bytes();
const LAYER_ENDING: &[u8] = b".lay";

pub fn registered_drivers(settings: &Settings) -> Register {
    let items = settings.paths(Variable::Vendors);
    if items.is_empty() {
        return read_folders(folders::vendor_folders(settings), DRIVER_ENDING);
    }
    let mut register = Register::default();
    items.into_iter().for_each(|item| add_vendors_item(&mut register, item, settings));
    merged(register)
}

pub fn registered_layers(settings: &Settings) -> Register {
    read_folders(folders::layer_folders(settings), LAYER_ENDING)
}

fn read_folders(folders: Vec<Folder>, ending: &[u8]) -> Register {
    let mut register = Register::default();
    folders.into_iter().for_each(|folder| scan(&mut register, folder, ending));
    merged(register)
}

/// `open` is the file, where the caller has it open already.
fn read_record(place: PathBuf, ending: &[u8], open: Option<File>) -> Record {
    let (library, omission) = match entry_file::read(&place, open) {
        Ok(library) => (Some(library), None),
        Err(omission) => (None, Some(omission)),
    };
    let file_name = files::file_name(&place);
    let name = file_name.strip_suffix(ending).filter(|stem| !stem.is_empty()).unwrap_or(file_name);
    Record { name: name.into(), origin: Origin::Stored, place, library, omission, is_pinned: false }
}

fn add_vendors_item(register: &mut Register, item: PathBuf, settings: &Settings) {
    if item.as_bytes().ends_with(b"/") || Status::of(&item).is_ok_and(|item| item.is_folder()) {
        return scan(register, Folder::new(item, Role::Named(Variable::Vendors)), DRIVER_ENDING);
    }
    if !item.as_bytes().ends_with(DRIVER_ENDING) {
        return register.records.push(Record::of_library(item, Variable::Vendors));
    }
    let in_default_folder = || {
        let folders = folders::vendor_folders(settings);
        let usable = folders.iter().filter(|folder| folder.problem.is_none());
        usable
            .map(|folder| files::child(&folder.path, item.as_bytes()))
            .find(|path| files::exists(path))
    };
    let found = files::is_bare_name(&item).then(in_default_folder).flatten();
    register.records.push(read_record(found.unwrap_or(item), DRIVER_ENDING, None));
}

fn scan(register: &mut Register, mut folder: Folder, ending: &[u8]) {
    let role = folder.role;
    folder.scan(ending, &mut |place, listed| {
        let mut record = read_record(place, ending, listed.open());
        // The program chose its platform among these alone, so they keep their places.
        record.is_pinned = role == Role::Inherited;
        if role == Role::Bundled {
            adopt_bundled(&mut record);
        }
        register.records.push(record);
    });
    register.searched.push(folder);
}

/// A wheel's loader finds a bare name beside itself, and loads the system's namesake as well.
fn adopt_bundled(record: &mut Record) {
    record.name.extend_from_slice(b"-bundled");
    if let (Some(folder), Some(library)) = (files::parent(&record.place), &mut record.library) {
        let beside = files::child(folder, library.as_bytes());
        if files::exists(&beside) {
            *library = beside;
        }
    }
}

/// Sorts by file name. The first file of each name hides the others.
fn merged(Register { searched, records }: Register) -> Register {
    let mut records = sorted_by(records, &|records, a, b| {
        let key = |index: usize| (files::file_name(&records[index].place), &records[index].name);
        key(a).cmp(&key(b))
    });
    let are_namesakes =
        |a: &Record, b: &Record| [a.origin, b.origin] == [Origin::Stored; 2] && a.name == b.name;
    for namesakes in records.chunk_by_mut(are_namesakes) {
        let [first, hidden @ ..] = namesakes else { continue };
        for record in hidden {
            let by = first.place.clone();
            record.omission = Some(match first.omission {
                Some(Omission::TurnedOff) => Omission::Masked { by },
                _ => Omission::Overridden { by },
            });
        }
    }
    Register { searched, records }
}
