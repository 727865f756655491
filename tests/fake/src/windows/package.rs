//! App packages. `packages=NAME|...` are of OpenCLOn12's family, each in the bed's folder `NAME`.
//! One that is called `broken` has no path. `listing=fails` is as for the adapters.

use super::{in_bed, items, text_at, wide};
use crate::config::get;

const INSUFFICIENT_BUFFER: u32 = 122;
const NOT_FOUND: u32 = 1168;

#[unsafe(no_mangle)]
unsafe extern "system" fn GetPackagesByPackageFamily(
    family: *const u16,
    count: &mut u32,
    names: *mut *mut u16,
    length: &mut u32,
    mut text: *mut u16,
) -> u32 {
    assert_eq!(text_at(family), "Microsoft.D3DMappingLayers_8wekyb3d8bbwe");
    let packages = Vec::from_iter(items("packages").iter().map(|parts| wide(parts[0])));
    let room = [*count, *length];
    (*count, *length) = (packages.len() as u32, packages.concat().len() as u32);
    if room[0] < *count || room[1] < *length {
        return INSUFFICIENT_BUFFER;
    }
    for (index, name) in packages.iter().enumerate() {
        names.add(index).write(text);
        text.copy_from(name.as_ptr(), name.len());
        text = text.add(name.len());
    }
    if get("listing") == Some("fails") && *count > 0 { NOT_FOUND } else { 0 }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn GetPackagePathByFullName(
    name: *const u16,
    length: &mut u32,
    path: *mut u16,
) -> u32 {
    let folder = wide(&in_bed(&text_at(name)));
    if text_at(name) == "broken" {
        return NOT_FOUND;
    } else if std::mem::replace(length, folder.len() as u32) < *length {
        return INSUFFICIENT_BUFFER;
    }
    path.copy_from(folder.as_ptr(), folder.len());
    0
}
