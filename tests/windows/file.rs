//! The DLL's file: its exports, its imports and its version.

use crate::prelude::*;
use object::Object as _;
use std::collections::BTreeSet;

fn names(list: impl Fn(&object::File) -> Vec<Vec<u8>>) -> BTreeSet<String> {
    let bytes = std::fs::read(built::loader_under_test()).unwrap();
    list(&object::File::parse(&*bytes).unwrap())
        .into_iter()
        .map(|name| String::from_utf8(name).unwrap())
        .collect()
}

#[test]
fn exports_are_those_of_unix_without_the_ten_extensions() {
    let on_unix =
        include_str!("../loader/exports.txt").lines().map(|line| line.split('@').next().unwrap());
    let expected = BTreeSet::from_iter(
        on_unix.filter(|name| !name.ends_with("KHR") && !name.ends_with("EXT")).map(String::from),
    );
    assert_eq!(expected.len(), 124);
    assert_eq!(
        names(|file| file.exports().unwrap().iter().map(|export| export.name().into()).collect()),
        expected
    );
}

/// Windows takes these from System32, whatever lies beside a program.
#[test]
fn imports_only_known_dlls() {
    let imported = names(|file| {
        file.imports().unwrap().iter().map(|import| import.library().to_ascii_lowercase()).collect()
    });
    assert_eq!(
        Vec::from_iter(imported),
        ["advapi32.dll", "kernel32.dll", "msvcrt.dll", "ntdll.dll"]
    );
}

#[test]
fn system_dlls_are_not_taken_from_beside_the_program() {
    let mut bed = Bed::default();
    bed.program = bed.copy("program.exe", std::env::current_exe().unwrap());
    for name in ["cfgmgr32", "gdi32"] {
        bed.fake(name, "on_load=crash");
    }
    bed.set("WINEDLLOVERRIDES", "mscoree=;mshtml=;cfgmgr32,gdi32=n,b");
    assert_eq!(bed.machine("adapters=a|b", "a b").platforms(), "a b");
}

#[test]
fn windows_reads_its_version_as_3_1() {
    type Read = unsafe extern "system" fn(*const c_char, u32, u32, *mut u32) -> i32;
    type Find =
        unsafe extern "system" fn(*const u32, *const c_char, *mut *const [u32; 4], *mut u32) -> i32;
    Bed::default().run_bare(|| unsafe {
        let library = r"C:\windows\system32\version.dll";
        let (mut block, mut fixed) = ([0; 1024], std::ptr::null());
        assert_ne!(
            symbol::<Read>(library, "GetFileVersionInfoA")(
                cr"lib\OpenCL.dll".as_ptr(),
                0,
                4096,
                block.as_mut_ptr()
            ),
            0
        );
        assert_ne!(
            symbol::<Find>(library, "VerQueryValueA")(
                block.as_ptr(),
                cr"\".as_ptr(),
                &mut fixed,
                &mut 0
            ),
            0
        );
        assert_eq!((&*fixed)[2..], [3 << 16 | 1, 0]);
    });
}

#[test]
fn direct3d_functions_reach_the_driver_and_pass_through_layers() {
    Bed::default().layer("top", "quiet").driver("a", "").run(|cl| {
        let (object, recording) = (cl.object(), record("a.dll"));
        for call in CALLS.iter().filter(|call| call.slot.is_direct3d()) {
            let found = unsafe {
                cl.clGetExtensionFunctionAddressForPlatform(
                    cl_platform_id(object),
                    call.slot.c_name().as_ptr(),
                )
            };
            unsafe { (call.invoke)(Function::new(found).unwrap(), &call.plain_arguments(&object)) };
            assert_eq!(unsafe { (*recording).slot }, Some(call.slot));
        }
    });
}

#[test]
fn a_c_program_links_to_the_import_library() {
    let bed = Bed::default();
    let program = bed.driver("a", "").copy("lib/squares.exe", built::release("squares.exe"));
    assert!(bed.execute(&mut bed.command(program)).ok().stdout.contains("oader"));
}
