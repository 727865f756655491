//! Waiting for a step of another thread or process. Shared with the fake driver.

/// Has no limit of its own, since the process that calls it runs under a bed's time-out.
pub fn wait_for_file(name: &str) {
    while !std::path::Path::new(name).exists() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}
