//! The one registry and system folder, lent to one bed at a time.

use crate::Bed;
use std::fs;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};
use windows_sys::Win32::System::Registry::*;

const SYSTEM: &str = r"C:\windows\system32";

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files =
        Vec::from_iter(folder.read_dir().into_iter().flatten().map(|file| file.unwrap().path()));
    files.sort();
    files
}

/// A file's first line is a value's name. A second line is its number, or else its text.
fn fill_key(name: &str, folder: &Path, default_number: fn(usize) -> u32) {
    let (path, mut key) = (wide(&format!(r"SOFTWARE\Khronos\OpenCL\{name}")), null_mut());
    unsafe {
        RegDeleteTreeW(HKEY_LOCAL_MACHINE, path.as_ptr());
        assert_eq!(RegCreateKeyW(HKEY_LOCAL_MACHINE, path.as_ptr(), &mut key), 0);
        for (index, file) in files(folder).into_iter().enumerate() {
            let text = fs::read_to_string(file).unwrap();
            let (name, data) = text.split_once('\n').unwrap();
            let number = if data.is_empty() { Ok(default_number(index)) } else { data.parse() };
            let (kind, data) = match number {
                Ok(number) => (REG_DWORD, u32::to_le_bytes(number).into()),
                Err(_) => {
                    (REG_SZ, Vec::from_iter(wide(data).into_iter().flat_map(u16::to_le_bytes)))
                }
            };
            assert_eq!(
                RegSetValueExW(key, wide(name).as_ptr(), 0, kind, data.as_ptr(), data.len() as u32),
                0
            );
        }
        RegCloseKey(key);
    }
}

pub struct Occupied {
    lent: Vec<PathBuf>,
    _turn: MutexGuard<'static, ()>,
}

/// `vendors` and `layers` go to the registry, and `choices` and `system32` to their places.
pub fn occupy(bed: &Bed) -> Occupied {
    static TURN: Mutex<()> = Mutex::new(());
    let is_throwaway =
        std::env::var("WINEPREFIX").is_ok_and(|prefix| prefix.ends_with("/ocl-test-prefix"));
    assert!(is_throwaway, "these tests rewrite the registry; run them with `make windows-test`");
    let mut occupied =
        Occupied { lent: Vec::new(), _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner) };
    fill_key("Vendors", &bed.path("vendors"), |_| 0);
    fill_key("Layers", &bed.path("layers"), |index| index as u32);
    for (from, to) in [("choices", r"drivers\etc\OpenCL\choices"), ("system32", "")] {
        let to = Path::new(SYSTEM).join(to);
        fs::create_dir_all(&to).unwrap();
        for file in files(&bed.path(from)) {
            let copy = to.join(file.file_name().unwrap());
            fs::copy(file, &copy).unwrap();
            occupied.lent.push(copy);
        }
    }
    occupied
}

impl Drop for Occupied {
    fn drop(&mut self) {
        for file in &self.lent {
            // A probe that was killed may have it mapped for a moment more.
            for _ in (0..100).take_while(|_| fs::remove_file(file).is_err() && file.exists()) {
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
        }
    }
}
