//! What a fake can do at the moments `on_load`, `on_start`, `on_devices`, `on_extensions`,
//! `on_look_up`, `on_build`, `on_init` and `on_unload`. A setting such as `on_load=nap,say` lists actions.

use crate::config;
use crate::native::{self, bound};
use ocl_loader_api::*;
use std::time::Duration;

#[path = "../../harness/src/waiting.rs"]
mod waiting;
use waiting::wait_for_file;

const RIVAL_MARK: &str = "FAKE_RIVAL_LOADED";

pub fn say(text: &str) {
    let line = format!("{text}\n");
    unsafe { libc::write(1, line.as_ptr().cast(), line.len() as _) };
}

pub fn rival_is_loaded() -> bool {
    std::env::var_os(RIVAL_MARK).is_some()
}

/// Calls every platform that `loader` lists, and counts them.
pub fn working_platforms(loader: &Table) -> usize {
    let (mut platforms, mut count) = ([cl_platform_id::NULL; 16], 0);
    unsafe { loader.clGetPlatformIDs(16, platforms.as_mut_ptr(), &mut count) };
    let works = |platform: &&cl_platform_id| unsafe {
        loader.clFlush(cl_command_queue(platform.0)) == CL_SUCCESS
    };
    platforms[..count as usize].iter().filter(works).count()
}

fn call_loader() {
    say(&format!("{} sees {}", config::name(), working_platforms(&Table::from_fn(bound))));
}

fn nap() {
    std::thread::sleep(Duration::from_millis(config::number("nap_ms", 20)));
}

pub fn perform(moment: &str) {
    for action in config::get(moment).into_iter().flat_map(|actions| actions.split(',')) {
        match action {
            "say" => say(&format!("{} {moment}", config::name())),
            "call-loader" => call_loader(),
            "finish" => unsafe {
                let (loader, mut platform) = (Table::from_fn(bound), cl_platform_id::NULL);
                loader.clGetPlatformIDs(1, &mut platform, std::ptr::null_mut());
                loader.clFinish(cl_command_queue(platform.0));
            },
            "nap-in-thread" => std::thread::spawn(nap).join().unwrap(),
            "nap" => nap(),
            // With these two, a test orders its own steps against the fake's by files in the bed.
            "mark" => std::fs::write(format!("{}.reached", config::name()), "").unwrap(),
            "wait" => wait_for_file(&format!("{}.go", config::name())),
            "hang" => std::thread::sleep(Duration::MAX),
            // Windows would catch a fault there, and only fail the load.
            "crash" if cfg!(windows) && moment == "on_load" => std::process::abort(),
            "crash" => unsafe { std::ptr::dangling_mut::<u8>().write_volatile(0) },
            "abort-without-platforms" => assert_ne!(working_platforms(&Table::from_fn(bound)), 0),
            "exit" => std::process::exit(3),
            "be-rival" => unsafe { std::env::set_var(RIVAL_MARK, "1") },
            "abort-after-rival" if rival_is_loaded() => std::process::abort(),
            "abort-after-rival" => {}
            _ => unsafe { native::perform(action, call_loader) },
        }
    }
}
