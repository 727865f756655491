//! What a DLL or a program needs and cannot get. Windows' own error does not name it.

use object::Object;
use ocl_loader_process::libraries::{architecture, map, on_search_path, system_folder};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub struct Lack {
    /// The file that has the import.
    pub by: PathBuf,
    pub library: String,
    pub cause: Cause,
}

pub enum Cause {
    Missing,
    /// The only file of that name, which is for another architecture.
    Foreign(PathBuf),
    /// The file, and the function that it does not export.
    Function(PathBuf, String),
}

/// The functions that it imports, by their libraries.
fn imports(file: &Path) -> Option<BTreeMap<String, Vec<String>>> {
    let (bytes, mut imports) = (map(file)?, BTreeMap::<_, Vec<_>>::new());
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    for import in object::File::parse(&*bytes).ok()?.imports().ok()? {
        imports.entry(text(import.library())).or_default().push(text(import.name()));
    }
    Some(imports)
}

fn missing_export(file: &Path, wanted: Vec<String>) -> Option<String> {
    let bytes = map(file)?;
    // Unlike the list of exports, this has those that are forwarded to another DLL.
    let table = match object::File::parse(&*bytes).ok()? {
        object::File::Pe32(file) => file.export_table(),
        object::File::Pe64(file) => file.export_table(),
        _ => return None,
    };
    let table = table.ok()??;
    let names = table.name_iter().filter_map(|(name, _)| table.name_from_pointer(name).ok());
    let names = BTreeSet::from_iter(names);
    wanted.into_iter().find(|name| !names.contains(name.as_bytes()))
}

/// The first, among its own imports and theirs.
pub fn first_lack(root: &Path) -> Option<Lack> {
    let (ours, mut files, mut next) = (architecture(root), vec![root.to_owned()], 0);
    while let Some(by) = files.get(next).cloned() {
        next += 1;
        for (library, functions) in imports(&by).unwrap_or_default() {
            // Windows maps these names to its own files.
            if ["api-", "ext-"].iter().any(|start| library.to_ascii_lowercase().starts_with(start))
            {
                continue;
            }
            let beside = Some(root.with_file_name(&library)).filter(|file| file.is_file());
            let copies = Vec::from_iter(beside.into_iter().chain(on_search_path(library.as_ref())));
            let Some(file) = copies.iter().find(|copy| architecture(copy) == ours).cloned() else {
                let cause = copies.into_iter().next().map_or(Cause::Missing, Cause::Foreign);
                return Some(Lack { by, library, cause });
            };
            if let Some(function) = missing_export(&file, functions) {
                return Some(Lack { by, library, cause: Cause::Function(file, function) });
            }
            if !files.contains(&file) && !file.starts_with(system_folder()) {
                files.push(file);
            }
        }
    }
    None
}
