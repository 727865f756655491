//! Single-steps a forked copy of the process.

pub fn steps(body: &dyn Fn()) -> usize {
    let null = std::ptr::null_mut::<libc::c_void>();
    unsafe {
        let child = libc::fork();
        if child == 0 {
            // Once before counting, so that lazy binding is over.
            body();
            assert_eq!(
                libc::ptrace(libc::PTRACE_TRACEME, 0, null, null),
                0,
                "ptrace is not allowed"
            );
            libc::kill(libc::getpid(), libc::SIGSTOP);
            body();
            libc::_exit(0);
        }
        let (mut status, mut count) = (0, 0);
        while libc::waitpid(child, &mut status, 0) == child && libc::WIFSTOPPED(status) {
            assert!(
                matches!(libc::WSTOPSIG(status), libc::SIGSTOP | libc::SIGTRAP),
                "the call crashed"
            );
            libc::ptrace(libc::PTRACE_SINGLESTEP, child, null, null);
            count += 1;
        }
        assert_eq!(status, 0);
        count
    }
}
