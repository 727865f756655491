//! Counts the instructions that a call executes, by single-stepping a forked copy of the process.
//! The count is exact, and the same on every run.

fn steps(body: &dyn Fn()) -> usize {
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

/// How many more instructions `call` executes with `function` than with `floor`.
pub fn added<T: Copy>(function: T, floor: T, call: impl Fn(T)) -> usize {
    let [with, without] =
        [function, floor].map(|function| steps(&|| call(std::hint::black_box(function))));
    with - without
}
