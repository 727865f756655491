//! Single-steps a forked copy of the process.

pub fn steps(body: &dyn Fn()) -> usize {
    let null = std::ptr::null_mut::<libc::c_void>();
    unsafe {
        let (parent, child) = (libc::getpid(), libc::fork());
        if child == 0 {
            // If the parent times out, an orphan would stop for a tracer that never continues it,
            // and would hold the test's output pipe open for ever.
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            if libc::getppid() != parent {
                libc::_exit(1);
            }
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
