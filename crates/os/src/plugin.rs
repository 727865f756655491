//! The opened library of a driver or layer, and which functions are really its own.
//!
//! The dynamic linker binds by name, and a loader exports the same names as a driver. So a pointer
//! in a driver's table can turn out to be a loader's function, and calling it would loop for ever.

#![forbid(unsafe_code)]

use crate::LoadError;
use crate::native::{KeptLibrary, SharedLibrary, VENDORS_PLACE, global_symbol, symbol_name};
use crate::prelude::*;
use core::cell::RefCell;
use core::ffi::CStr;
use core::ops::Range;
use ocl_loader_api::Function;

/// Only segments up to this size are searched for a loader's strings. Loaders are a tenth of it,
/// while a driver with a compiler inside is far larger and slow to search.
const LOADER_SIZE_LIMIT: usize = 4 << 20;

pub struct Plugin {
    library: SharedLibrary,
    /// Whether somebody else in the process had it open first.
    pub was_loaded: bool,
    /// The other libraries that its functions have led to, and whether each is a loader.
    other_libraries: RefCell<Vec<(SharedLibrary, bool)>>,
}

impl Plugin {
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        let (library, was_loaded) = SharedLibrary::open_local(path)?;
        Ok(Self { library, was_loaded, other_libraries: RefCell::default() })
    }

    /// Whether both are references to one loaded library.
    pub fn is(&self, other: &KeptLibrary) -> bool {
        self.library == *other
    }

    pub fn keep_loaded(self) -> KeptLibrary {
        self.library.keep_loaded()
    }

    /// Its first executable segment, where nearly all of its functions are.
    pub fn main_code(&self) -> Range<usize> {
        self.library.image().code().next().unwrap_or_default()
    }

    pub fn has_code_at(&self, address: usize) -> bool {
        self.library.image().code().any(|code| code.contains(&address))
    }

    pub fn is_loader(&self) -> bool {
        is_loader(&self.library)
    }

    /// A function that it or one of its dependencies exports, unless that dependency is a loader.
    pub fn export(&self, name: &CStr) -> Option<Function> {
        self.library
            .symbol(name)
            .filter(|function| self.holds(*function) || !self.is_in_loader(*function))
    }

    /// Returns `function`, unless the dynamic linker bound that to a loader, or to a preloaded
    /// library that calls one. Then it returns the plugin's own function of that name, if there is
    /// one.
    pub fn bypass_loaders(&self, function: Function, name: &CStr) -> Option<Function> {
        if self.holds(function) {
            return Some(function);
        }
        let in_loader = self.is_in_loader(function);
        let is_bound = in_loader || global_symbol(name) == Some(function);
        match is_bound.then(|| symbol_name(function)).flatten() {
            Some(name) => self.export(&name).or((!in_loader).then_some(function)),
            None => Some(function),
        }
    }

    fn holds(&self, function: Function) -> bool {
        self.library.image().contains(function.address())
    }

    fn is_in_loader(&self, function: Function) -> bool {
        let (address, mut other_libraries) =
            (function.address(), self.other_libraries.borrow_mut());
        if let Some((_, known)) =
            other_libraries.iter().find(|(home, _)| home.image().contains(address))
        {
            return *known;
        }
        let Some(home) = SharedLibrary::containing(address) else { return false };
        let answer = is_loader(&home);
        other_libraries.push((home, answer));
        answer
    }
}

/// Whether this function is a loader's.
pub fn is_in_loader(function: Function) -> bool {
    SharedLibrary::containing(function.address()).is_some_and(|home| is_loader(&home))
}

/// Recognises a loader without calling it, because some loaders deadlock when they are re-entered.
///
/// No one sign is enough. clvk is a driver with a loader's SONAME, and AMD's and Intel's
/// drivers have a loader's exports.
fn is_loader(library: &SharedLibrary) -> bool {
    let image = library.image();
    let defines = |name| library.symbol(name).is_some_and(|found| image.contains(found.address()));
    let mentions = |text: &[u8]| image.has_constant(text, LOADER_SIZE_LIMIT);
    !defines(c"clIcdGetPlatformIDsKHR")
        && defines(c"clCreateFromGLBuffer")
        && (mentions(b"OCL_ICD_") || (image.is_named_like_loader() && mentions(VENDORS_PLACE)))
}
