//! The sources, options and binaries that a call points to, as copies.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use ocl_loader_capture::includes::Files;
use ocl_loader_model::api::*;
use ocl_loader_model::{List, ProgramMemory};

impl Intercepted {
    pub fn bytes_at(&self, start: Pointer, length: u64) -> Option<Vec<u8>> {
        self.memory.is_readable(start, length as usize).then_some(())?;
        let mut bytes = vec![0; length as usize];
        self.memory.read_bytes(start, &mut bytes).then_some(bytes)
    }

    /// A C string, without its NUL. NULL counts as an empty one.
    pub fn text_at(&self, start: Pointer) -> Option<Vec<u8>> {
        if start.is_null() { Some(Vec::new()) } else { self.memory.read_text(start, usize::MAX) }
    }

    /// Likewise, with U+FFFD for bytes that are not UTF-8.
    pub fn string_at(&self, start: Pointer) -> Option<String> {
        Some(String::from_utf8_lossy(&self.text_at(start)?).into())
    }

    /// The strings of a `clCreateProgramWithSource`, as one.
    pub fn source(&self) -> Option<Vec<u8>> {
        let Args::clCreateProgramWithSource { count, strings, lengths, .. } = self.args() else {
            return None;
        };
        let [strings, lengths] =
            [strings, lengths].map(|list| List::new(list, count).to_vec(&self.memory));
        let mut source = Vec::new();
        for (index, start) in strings.into_iter().map(Pointer).enumerate() {
            source.extend(match lengths.get(index) {
                None | Some(0) => self.text_at(start)?,
                Some(length) => self.bytes_at(start, *length)?,
            });
            // Some programs count the NUL.
            while source.last() == Some(&0) {
                source.pop();
            }
        }
        Some(source)
    }

    /// The headers of a `clCompileProgram`. `source_of` gives the text of a program, by its handle.
    pub fn headers(&self, source_of: impl Fn(u64) -> Option<Vec<u8>>) -> Files {
        let Args::clCompileProgram {
            num_input_headers, input_headers, header_include_names, ..
        } = self.args()
        else {
            return Files::new();
        };
        let [programs, names] = [input_headers, header_include_names]
            .map(|list| List::new(list, num_input_headers).to_vec(&self.memory));
        let header = |(program, name)| self.string_at(Pointer(name)).zip(source_of(program));
        programs.into_iter().zip(names).filter_map(header).collect()
    }
}
