"""The seccomp filters, compiled once."""

import errno
import socket
import tempfile

from agents.sandbox.backends.interface import BackendUnavailable

CLONE_NEWUSER = 0x10000000
NEVER = (
    *("unshare", "setns", "mount", "bpf", "perf_event_open", "userfaultfd", "open_by_handle_at", "syslog"),
    *("io_uring_setup", "keyctl", "add_key", "request_key", "shmget", "msgget"),
)
WITHOUT_NAMESPACES = (
    *(
        "socket",
        "ptrace",
        "process_vm_readv",
        "process_vm_writev",
        "pidfd_getfd",
        "ioprio_set",
        "setpriority",
    ),
    *("shmat", "shmctl", "msgsnd", "msgrcv", "msgctl", "semget", "semop", "semtimedop", "semctl"),
    *("mq_open", "mq_unlink", "inotify_add_watch", "fanotify_init"),
)
ATTRIBUTES = ("setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr")
ON_A_PROCESS = ("prlimit64", "sched_setaffinity", "sched_setscheduler", "sched_setparam", "sched_setattr")


def syscall_filter(*, namespaces: bool) -> bytes:
    """With no namespaces, the filter must also close the host's sockets, processes and shared memory."""
    try:
        import pyseccomp as seccomp  # type: ignore[import-untyped]
    except (ImportError, RuntimeError, OSError) as error:
        raise BackendUnavailable(f"libseccomp did not load: {error}") from error

    rules, refuse = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EPERM)
    for name in NEVER if namespaces else NEVER + WITHOUT_NAMESPACES:
        rules.add_rule(refuse, name)
    rules.add_rule(refuse, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER))
    # A filter cannot see the flags of clone3. This answer makes libc use clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    if namespaces:
        # A network namespace does not cover the channel to a virtual machine's host.
        rules.add_rule(refuse, "socket", seccomp.Arg(0, seccomp.MASKED_EQ, 0xFFFFFFFF, socket.AF_VSOCK))
    else:
        for name in ATTRIBUTES:
            rules.add_rule(seccomp.ERRNO(errno.ENOTSUP), name)
        for name in ON_A_PROCESS:
            rules.add_rule(refuse, name, seccomp.Arg(0, seccomp.NE, 0))
        # One end of a datagram pair can still send to any socket of the host.
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
            rules.add_rule(refuse, "socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, 0xF, int(kind)))
    with tempfile.TemporaryFile() as compiled:
        rules.export_bpf(compiled)
        compiled.seek(0)
        return compiled.read()
