//! Owned references to loaded DLLs.

use super::error::Error;
use super::image::{Image, file_of};
use super::wide;
use crate::LoadError;
use crate::prelude::*;
use alloc::ffi::CString;
use core::ffi::CStr;
use core::mem::ManuallyDrop;
use core::ptr::null_mut;
use ocl_loader_api::{Function, Slot};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::LibraryLoader::*;

/// One reference to a loaded library, which is given up when this is dropped.
pub struct SharedLibrary(HMODULE);

// SAFETY: a module's handle may be used from any thread.
unsafe impl Send for SharedLibrary {}
// SAFETY: as above.
unsafe impl Sync for SharedLibrary {}

impl SharedLibrary {
    /// Also says whether somebody else in the process had it open first.
    pub(crate) fn open_local(path: &Path) -> Result<(Self, bool), LoadError> {
        // SAFETY: a string that ends with a NUL.
        let earlier = unsafe { GetModuleHandleW(wide::encode(path.as_bytes()).as_ptr()) };
        let handle = Self::open_global(path).map_err(LoadError::Refused)?;
        Ok((handle, !earlier.is_null()))
    }

    /// Loads a DLL, and seeks its dependencies beside it. A later DLL that imports its name gets it.
    pub fn open_global(path: &Path) -> Result<Self, String> {
        match Self::open(path.as_bytes(), LOAD_WITH_ALTERED_SEARCH_PATH) {
            // A program that has narrowed its search path allows that flag only with a full path.
            Err(Error(ERROR_INVALID_PARAMETER)) => Self::open(path.as_bytes(), 0),
            result => result,
        }
        .map_err(|error| error.to_string())
    }

    /// One of Windows' own, which no file beside the program can stand in for.
    pub(super) fn open_system(name: &str) -> Result<Self, Error> {
        Self::open(name.as_bytes(), LOAD_LIBRARY_SEARCH_SYSTEM32)
    }

    fn open(name: &[u8], flags: LOAD_LIBRARY_FLAGS) -> Result<Self, Error> {
        let (name, mut mode) = (wide::encode(name), 0);
        // SAFETY: running the constructors of the configured libraries is a loader's job.
        unsafe {
            // Without this, a bad file would raise a dialog box.
            let quiet = GetThreadErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX;
            SetThreadErrorMode(quiet, &mut mode);
            let module = LoadLibraryExW(name.as_ptr(), null_mut(), flags);
            let result = if module.is_null() { Err(Error::last()) } else { Ok(Self(module)) };
            SetThreadErrorMode(mode, null_mut());
            result
        }
    }

    /// Another reference to the library that holds `address`.
    pub fn containing(address: usize) -> Option<Self> {
        let (flags, mut module) = (GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, null_mut());
        // SAFETY: with this flag it takes any address.
        (unsafe { GetModuleHandleExW(flags, address as _, &mut module) } != 0).then(|| Self(module))
    }

    pub(crate) fn image(&self) -> Image<'_> {
        // SAFETY: it is lent no longer than our reference lasts.
        unsafe { Image::new(self.0) }
    }

    /// The address at which it is mapped.
    pub fn base(&self) -> usize {
        self.0 as usize
    }

    pub fn path(&self) -> Option<PathBuf> {
        file_of(self.0)
    }

    pub fn symbol(&self, name: &CStr) -> Option<Function> {
        // SAFETY: a live handle and a C string.
        Function::new(unsafe { GetProcAddress(self.0, name.as_ptr().cast()) }? as _)
    }

    /// Keeps the library loaded, for one whose code has run or is yet to be called.
    pub fn keep_loaded(self) -> KeptLibrary {
        KeptLibrary(ManuallyDrop::new(self))
    }
}

impl PartialEq<KeptLibrary> for SharedLibrary {
    fn eq(&self, other: &KeptLibrary) -> bool {
        self.0 == other.0.0
    }
}

impl Drop for SharedLibrary {
    fn drop(&mut self) {
        // SAFETY: a live handle, and nothing borrows from it.
        unsafe { FreeLibrary(self.0) };
    }
}

/// A library that stays loaded when this is dropped.
pub struct KeptLibrary(ManuallyDrop<SharedLibrary>);

impl KeptLibrary {
    /// # Safety
    /// Nothing of the library is used through this reference again, and neither is `self`.
    pub unsafe fn close(&self) {
        drop(SharedLibrary(self.0.0));
    }
}

/// Windows has no global scope of symbols, since each import names its DLL.
pub(crate) fn global_symbol(_: &CStr) -> Option<Function> {
    None
}

/// The OpenCL function that exactly this address is exported as.
pub(crate) fn symbol_name(function: Function) -> Option<CString> {
    let home = SharedLibrary::containing(function.address())?;
    Slot::all().map(Slot::c_name).find(|name| home.symbol(name) == Some(function)).map(Into::into)
}

/// The full path of the library that this code is in.
pub fn own_file() -> Option<PathBuf> {
    SharedLibrary::containing(own_file as fn() -> _ as usize)?.path()
}

/// Declares functions of a system DLL that is loaded only for a while, and may be missing.
macro_rules! system_library {
    ($type:ident = $file:literal { $($name:ident($($parameter:ty),*) -> $result:ty;)* }) => {
        #[allow(non_snake_case)]
        struct $type {
            $($name: unsafe extern "system" fn($($parameter),*) -> $result,)*
            _library: $crate::windows::SharedLibrary,
        }

        impl $type {
            fn load() -> Result<Self, $crate::windows::Problem> {
                let library = $crate::windows::SharedLibrary::open_system($file)?;
                let find = |name: &str| {
                    let name = core::ffi::CStr::from_bytes_with_nul(name.as_bytes());
                    library.symbol(name.unwrap_or_default()).ok_or($crate::windows::Problem::Missing)
                };
                Ok(Self {
                    // SAFETY: the system exports it under this name, with the declared signature.
                    $($name: unsafe { find(concat!(stringify!($name), "\0"))?.cast() },)*
                    _library: library,
                })
            }
        }

        // The compiler compares each signature with that of the declaration in scope.
        $(const _: unsafe extern "system" fn($($parameter),*) -> $result = $name;)*
    };
}

pub(super) use system_library;
