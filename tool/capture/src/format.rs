//! What `launch.json` holds. This is a stored format: a change that older tools would misread needs
//! a new [`VERSION`], and the older versions must keep opening.

use crate::element::{Element, Scalar};
use crate::structure::Structure;
use ocl_loader_model::api::*;
use serde::{Deserialize, Serialize};
use std::hash::Hasher;
use std::ops::Range;

pub const VERSION: u64 = 1;
pub const DESCRIPTION_FILE: &str = "launch.json";
pub const BUILD_LOG_FILE: &str = "build.log";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub version: u64,
    /// `None` for a build that has failed, which has only a program.
    pub kernel: Option<String>,
    /// Among the launches of this kernel, from 1.
    pub number: u64,
    pub device: Device,
    pub program: Program,
    pub global_size: Vec<u64>,
    pub local_size: Option<Vec<u64>>,
    pub global_offset: Option<Vec<u64>>,
    pub arguments: Vec<Argument>,
    pub memory: Vec<Memory>,
    /// False if the launch did not end, so that there is no memory from after it.
    pub has_results: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub platform: String,
    pub driver_version: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub units: Vec<Unit>,
    /// `None` for one unit that is built in one step.
    pub link_options: Option<String>,
}

/// What the program has given to one `clCreateProgramWith*` call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub language: Language,
    pub file: String,
    pub options: String,
    pub include_folder: String,
    /// The files in that folder.
    pub includes: Vec<String>,
    pub constants: Vec<SpecializationConstant>,
    /// The digest of the code as the program gave it, by which `--replace` recognises that code.
    pub original_digest: String,
    /// The digest of the file and its includes as they were saved. An edit changes it.
    pub saved_digest: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    Source,
    Il,
    Binary,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SpecializationConstant {
    pub id: u32,
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// Whether it is a buffer or a block that kernels may not write, as with `CL_MEM_READ_ONLY`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_read_only: bool,
    #[serde(flatten)]
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Value {
    /// A number, a vector or a structure.
    Bytes {
        #[serde(with = "hex")]
        bytes: Vec<u8>,
    },
    Local {
        size: u64,
    },
    Null,
    /// Some bytes of the item of [`Launch::memory`] with this index. Arguments may overlap.
    Memory {
        memory: usize,
        offset: u64,
        size: u64,
    },
    Sampler {
        normalized: bool,
        addressing: Constant,
        filter: Constant,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// The names of two `.npy` files.
    pub before: String,
    pub after: String,
    pub size: u64,
    /// The built-in type that the kernel declares, or that is stated. [`Self::known_element`] says
    /// whether it can be trusted.
    pub element: Option<Element>,
    /// What clang has told of memory that holds structures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub structure: Option<Structure>,
    /// Whether `element` comes from `--type`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_type_stated: bool,
    #[serde(flatten)]
    pub storage: Storage,
    /// The bytes that nothing had written before the launch.
    pub unwritten: Vec<Range<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Storage {
    Buffer,
    /// SVM or unified memory. An aligned word in such a block or in an argument counts as a pointer
    /// if it leads into one, and a replay moves it along with the block.
    Shared {
        address: u64,
    },
    Image(Image),
}

/// Its pixels are stored without gaps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub image_type: Constant,
    pub order: Constant,
    pub channel_type: Constant,
    /// As for `clEnqueueReadImage`: an array of 1D images has its length second, and one of 2D
    /// images third.
    pub region: [u64; 3],
}

/// One of OpenCL's named numbers, which is stored by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Constant(pub u32);

impl From<Constant> for String {
    fn from(Constant(number): Constant) -> Self {
        ENUMERATORS.get(&number.into()).map_or(number.to_string(), |known| known.name.into())
    }
}

impl TryFrom<String> for Constant {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let known = ENUMERATORS.iter().find(|(_, known)| known.name == name);
        let number = known.map(|(number, _)| *number as u32).or(name.parse().ok());
        number.map(Self).ok_or(format!("{name} is no constant of OpenCL"))
    }
}

impl Image {
    /// A pixel. `None` for a format whose size we do not know.
    #[allow(non_upper_case_globals)]
    pub fn element(&self) -> Option<Element> {
        let packed = |scalar| Some(Element { scalar, lanes: 1 });
        let scalar = match self.channel_type.0 {
            CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => return packed(Scalar::Ushort),
            CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2 => return packed(Scalar::Uint),
            CL_SNORM_INT8 | CL_SIGNED_INT8 => Scalar::Char,
            CL_UNORM_INT8 | CL_UNSIGNED_INT8 => Scalar::Uchar,
            CL_SNORM_INT16 | CL_SIGNED_INT16 => Scalar::Short,
            CL_UNORM_INT16 | CL_UNSIGNED_INT16 => Scalar::Ushort,
            CL_SIGNED_INT32 => Scalar::Int,
            CL_UNSIGNED_INT32 => Scalar::Uint,
            CL_HALF_FLOAT => Scalar::Half,
            CL_FLOAT => Scalar::Float,
            _ => return None,
        };
        let lanes = match self.order.0 {
            CL_R | CL_A | CL_INTENSITY | CL_LUMINANCE | CL_DEPTH => 1,
            CL_RG | CL_RA => 2,
            CL_RGBA | CL_BGRA | CL_ARGB | CL_ABGR | CL_sRGBA | CL_sBGRA => 4,
            _ => return None,
        };
        Some(Element { scalar, lanes })
    }

    /// Whether each channel is an integer that stands for a float from 0 or -1 to 1.
    pub fn has_normalized_channels(&self) -> bool {
        [CL_UNORM_INT8, CL_UNORM_INT16, CL_SNORM_INT8, CL_SNORM_INT16]
            .contains(&self.channel_type.0)
    }

    pub fn size(&self) -> Option<u64> {
        self.region.into_iter().try_fold(self.element()?.size(), u64::checked_mul)
    }

    /// The width, height, depth and array size of a `cl_image_desc`.
    pub fn sides(&self) -> [u64; 4] {
        let [x, y, z] = self.region;
        match self.image_type.0 {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [x, 0, 0, y],
            CL_MEM_OBJECT_IMAGE2D => [x, y, 0, 0],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [x, y, 0, z],
            CL_MEM_OBJECT_IMAGE3D => [x, y, z, 0],
            _ => [x, 0, 0, 0],
        }
    }

    /// The inverse of [`Self::sides`].
    pub fn region_of(sides: [u64; 4]) -> [u64; 3] {
        let mut used = sides.into_iter().filter(|side| *side != 0);
        std::array::from_fn(|_| used.next().unwrap_or(1))
    }
}

impl Memory {
    pub fn is_image(&self) -> bool {
        matches!(self.storage, Storage::Image(_))
    }

    pub fn is_unwritten(&self, byte: usize) -> bool {
        self.is_all_unwritten(byte..byte + 1)
    }

    /// Whether one of the unwritten ranges has all these bytes.
    pub fn is_all_unwritten(&self, bytes: Range<usize>) -> bool {
        let (start, end) = (bytes.start as u64, bytes.end as u64);
        let next = self.unwritten.partition_point(|range| range.end <= start);
        self.unwritten.get(next).is_some_and(|range| range.start <= start && end <= range.end)
    }

    /// Where it was in the program, if it is SVM or unified memory.
    pub fn address(&self) -> Option<u64> {
        if let Storage::Shared { address } = self.storage { Some(address) } else { None }
    }
}

impl std::fmt::Display for Device {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} ({})", self.name, self.platform)
    }
}

/// A hash that tells texts apart. It is not cryptographic.
pub fn digest<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = fnv::FnvHasher::default();
    for text in texts {
        hasher.write(&(text.len() as u64).to_le_bytes());
        hasher.write(text);
    }
    format!("{:016x}", hasher.finish())
}
