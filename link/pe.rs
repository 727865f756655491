//! Gives `OpenCL.dll` its version resource, and lists its exports for an import library.
//!
//! The resource is written as a `.res` file, so that MSVC targets need no resource compiler.

use ocl_loader_api::*;
use std::any::TypeId;
use std::process::Command;
use std::{env, error::Error, fs};

/// Vendors' installers overwrite an `OpenCL.dll` whose number is below their own loader's.
const FILE_VERSION: [u32; 2] = [3, 1];
const US_ENGLISH: u32 = 0x0409;
const UTF_16: u32 = 0x04B0;

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn text(text: &str) -> Vec<u8> {
    text.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect()
}

enum Value<'a> {
    Text(&'a str),
    Numbers(&'a [u32]),
    None,
}

/// One node of `VS_VERSIONINFO`. The root and all its children have this layout.
fn block(key: &str, value: Value, children: &[Vec<u8>]) -> Vec<u8> {
    let (value, unit, is_text) = match value {
        Value::Text(value) => (text(value), 2, 1),
        Value::Numbers(numbers) => (words(numbers), 1, 0),
        Value::None => (Vec::new(), 1, 1),
    };
    let head = [0, (value.len() / unit) as u16, is_text].map(u16::to_le_bytes).concat();
    let mut block = [head, text(key)].concat();
    for part in [&value].into_iter().chain(children) {
        block.resize(block.len().next_multiple_of(4), 0);
        block.extend(part);
    }
    let length = block.len() as u16;
    block[..2].copy_from_slice(&length.to_le_bytes());
    block
}

fn version_info() -> Vec<u8> {
    const SIGNATURE: [u32; 2] = [0xFEEF_04BD, 0x1_0000];
    const VOS_NT_WINDOWS32: u32 = 0x4_0004;
    const VFT_DLL: u32 = 2;
    let [major, minor] = FILE_VERSION;
    let version = [major << 16 | minor, 0];
    let fixed = [&SIGNATURE[..], &version, &version, &[0, 0, VOS_NT_WINDOWS32, VFT_DLL, 0, 0, 0]];
    let strings = [
        ("CompanyName", "The ocl-loader project"),
        ("FileDescription", "OpenCL ICD loader"),
        ("FileVersion", &format!("{major}.{minor}.0.0")),
        ("InternalName", "OpenCL"),
        ("OriginalFilename", "OpenCL.dll"),
        ("ProductName", "ocl-loader"),
        ("ProductVersion", env!("CARGO_PKG_VERSION")),
    ]
    .map(|(key, value)| block(key, Value::Text(value), &[]));
    let table = block(&format!("{US_ENGLISH:04X}{UTF_16:04X}"), Value::None, &strings);
    let languages = block("Translation", Value::Numbers(&[UTF_16 << 16 | US_ENGLISH]), &[]);
    let children = [("StringFileInfo", table), ("VarFileInfo", languages)]
        .map(|(key, child)| block(key, Value::None, &[child]));
    block("VS_VERSION_INFO", Value::Numbers(&fixed.concat()), &children)
}

/// The format starts with an empty resource.
fn resource_file() -> Vec<u8> {
    const RT_VERSION: u32 = 16;
    let resource = |kind: u32, name: u32, language: u32, mut data: Vec<u8>| {
        let [kind, name] = [kind, name].map(|number| number << 16 | 0xFFFF);
        let header = words(&[data.len() as u32, 32, kind, name, 0, language << 16, 0, 0]);
        data.resize(data.len().next_multiple_of(4), 0);
        [header, data].concat()
    };
    [resource(0, 0, 0, Vec::new()), resource(RT_VERSION, 1, US_ENGLISH, version_info())].concat()
}

macro_rules! stdcall_bytes {
    ($($row:tt $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        /// The size of the arguments on 32-bit x86, which is part of the symbol that C calls.
        fn stdcall_bytes(slot: Slot) -> usize {
            let types: &[TypeId] = match slot { $(Slot::$name => &[$(TypeId::of::<$type>()),*]),* };
            types.iter().map(|id| if *id == TypeId::of::<u64>() { 8 } else { 4 }).sum()
        }
    };
}

entry_points!(stdcall_bytes);

fn module_definition(is_stdcall: bool) -> String {
    let line = |slot: Slot| match is_stdcall {
        true => format!("{}@{}\n", slot.name(), stdcall_bytes(slot)),
        false => format!("{}\n", slot.name()),
    };
    let exports = Slot::all().filter(|slot| slot.is_exported_everywhere()).map(line);
    format!("LIBRARY OpenCL.dll\nEXPORTS\n{}", String::from_iter(exports))
}

pub fn link_arguments(folder: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let (architecture, resource) =
        (env::var("CARGO_CFG_TARGET_ARCH")?, format!("{folder}/version.res"));
    fs::write(format!("{folder}/OpenCL.def"), module_definition(architecture == "x86"))?;
    fs::write(&resource, resource_file())?;
    if env::var("CARGO_CFG_TARGET_ENV")? == "msvc" {
        return Ok(vec![resource]);
    }

    // The precompiled `alloc` crate names a routine of `std`'s for unwinding. That for C will do.
    let script = format!("{folder}/unwind.ld");
    let [wanted, of_c] = match &*architecture {
        "x86" => ["_rust_eh_personality", "___gcc_personality_v0"],
        _ => ["rust_eh_personality", "__gcc_personality_seh0"],
    };
    fs::write(&script, format!("EXTERN({of_c}) PROVIDE({wanted} = {of_c}); INPUT(-lgcc_eh)"))?;

    // GNU ld takes a resource only as an object file.
    let (target, object) = (env::var("TARGET")?, format!("{folder}/version.o"));
    let windres = match target.split_once('-').filter(|_| env::var("HOST").as_ref() != Ok(&target))
    {
        Some((processor, _)) => format!("{processor}-w64-mingw32-windres"),
        None => "windres".into(),
    };
    match Command::new(&windres).args([&resource, &object]).status() {
        Ok(status) if status.success() => Ok(vec![object, script]),
        outcome => Err(format!("{windres} failed: {outcome:?}").into()),
    }
}
