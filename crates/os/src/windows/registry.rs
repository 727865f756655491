//! Keys of the registry, for reading.

use super::error::Error;
use super::wide;
use crate::prelude::*;
use core::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Registry::*;

/// In UTF-16 units, for a value's name as for a path.
const LONGEST: usize = 1 << 15;

pub struct Key(HKEY);

pub struct Value {
    pub name: String,
    /// Set if its type is `REG_DWORD`.
    pub number: Option<u32>,
}

impl Key {
    /// `path` starts with `HKLM\`. A 32-bit process gets its own view.
    pub fn open(path: &str) -> Result<Self, Error> {
        let (path, mut key) = (wide::encode(path.trim_start_matches(r"HKLM\")), null_mut());
        // SAFETY: a string that ends with a NUL, and a place for the handle.
        let code =
            unsafe { RegOpenKeyExW(HKEY_LOCAL_MACHINE, path.as_ptr(), 0, KEY_READ, &mut key) };
        Error::check(code).map(|()| Self(key))
    }

    /// # Safety
    /// The key is open, and nobody else closes it.
    pub(super) unsafe fn from_raw(key: HKEY) -> Self {
        Self(key)
    }

    /// The values that have a name, in the registry's order.
    pub fn values(&self) -> Vec<Value> {
        let (mut name, mut values) = (vec![0; LONGEST], Vec::new());
        for index in 0.. {
            let (text, mut room, none) = (name.as_mut_ptr(), LONGEST as u32, null_mut());
            // SAFETY: a buffer of the size given. The data is not asked for, so none is too long.
            if unsafe {
                RegEnumValueW(self.0, index, text, &mut room, null(), none, none.cast(), none)
            } != ERROR_SUCCESS
            {
                break;
            }
            let mut number = [0];
            let number = self.read(&name, RRF_RT_REG_DWORD, &mut number).then_some(number[0]);
            values.extend((room > 0).then(|| Value { name: wide::decode(&name), number }));
        }
        values
    }

    /// A string, or the first of several. `%NAME%` is not expanded, since a user could set that
    /// variable to make an elevated process load their DLL.
    pub fn text(&self, name: &str) -> Option<String> {
        let (types, mut text) =
            (RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ | RRF_NOEXPAND, vec![0; LONGEST]);
        self.read(&wide::encode(name), types, &mut text).then(|| wide::decode(&text))
    }

    /// `name` ends with a NUL.
    fn read<T: Into<u32>>(&self, name: &[u16], types: u32, data: &mut [T]) -> bool {
        let (mut room, data) = (size_of_val(data) as u32, data.as_mut_ptr().cast());
        // SAFETY: a buffer of the size given, whose items are numbers.
        unsafe {
            RegGetValueW(self.0, null(), name.as_ptr(), types, null_mut(), data, &mut room) == 0
        }
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        // SAFETY: our own open key.
        unsafe { RegCloseKey(self.0) };
    }
}
