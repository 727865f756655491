//! The settings of this copy of the library.

use std::sync::OnceLock;

/// Kept off the heap, so that the leak tests see the loader's memory alone.
static TEXT: OnceLock<([u8; 1024], usize)> = OnceLock::new();

fn read() -> ([u8; 1024], usize) {
    let mut path = crate::native::own_file().into_os_string();
    path.push(".conf");
    let text = std::fs::read(path).unwrap_or_default();
    let mut kept = [0; 1024];
    kept[..text.len()].copy_from_slice(&text);
    (kept, text.len())
}

/// The last value given for `key`.
pub fn get(key: &str) -> Option<&'static str> {
    let (text, length) = TEXT.get_or_init(read);
    std::str::from_utf8(&text[..*length]).unwrap().rsplit(';').find_map(|setting| {
        let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
        (name.trim() == key).then_some(value)
    })
}

pub fn has(key: &str) -> bool {
    get(key).is_some()
}

pub fn number<T: std::str::FromStr<Err: std::fmt::Debug>>(key: &str, default: T) -> T {
    get(key).map_or(default, |value| value.parse().unwrap())
}

pub fn name() -> &'static str {
    get("name").unwrap_or("unnamed")
}
