//! A terminal whose screen a test can read.

use std::fs::File;
use std::io::Read;
use std::os::fd::FromRawFd;
use std::ptr::null_mut;

/// The screen, and the end that a program writes to.
pub fn pseudo_terminal() -> (File, File) {
    let (mut screen, mut terminal) = (0, 0);
    unsafe {
        assert_eq!(
            libc::openpty(&mut screen, &mut terminal, null_mut(), null_mut(), null_mut()),
            0
        );
        for end in [screen, terminal] {
            libc::fcntl(end, libc::F_SETFD, libc::FD_CLOEXEC);
        }
        (File::from_raw_fd(screen), File::from_raw_fd(terminal))
    }
}

/// All that was written, once the other end is closed.
pub fn read_screen(mut screen: File) -> String {
    let mut bytes = Vec::new();
    // A terminal reports its end as an error.
    let _ = screen.read_to_end(&mut bytes);
    String::from_utf8(bytes).unwrap()
}
