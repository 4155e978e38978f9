"""The parent of one command, run as a script. It outlives every process of the command.

It reads a plan on standard input. When that input closes, because the bot cancelled the command or died,
or when the time is up, it kills them all. Each import here delays every command.
"""

import _signal as signal  # type: ignore[import-not-found]  # `signal` would also load `enum`.
import ctypes
import marshal
import os
import select
import struct
import sys
import time

LINUX = sys.platform == "linux"
PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 22, 36, 38
LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 444, 445, 446
SECCOMP_MODE_FILTER, LANDLOCK_RULE_PATH_BENEATH = 2, 1
CANNOT_START, KILLED = 126, 137
NICENESS = 10

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes) -> int:
    result: int = getattr(libc, function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def enter_landlock(attributes: bytes, rules: list[tuple[str, int]], syscall_filter: bytes) -> None:
    ruleset = call("syscall", LANDLOCK_CREATE_RULESET, attributes, len(attributes), 0)
    for path, rights in rules:
        rule = struct.pack("=Qi", rights, os.open(path, os.O_PATH))
        call("syscall", LANDLOCK_ADD_RULE, ruleset, LANDLOCK_RULE_PATH_BENEATH, rule, 0)
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("syscall", LANDLOCK_RESTRICT_SELF, ruleset, 0)
    instructions = ctypes.create_string_buffer(syscall_filter)
    program = struct.pack("HP", len(syscall_filter) // 8, ctypes.addressof(instructions))
    call("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0)


def descendants() -> set[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        try:
            with open(f"/proc/{name}/stat", "rb") as status:  # noqa: PTH123
                children.setdefault(int(status.read().rpartition(b")")[2].split()[1]), []).append(int(name))
        except (OSError, IndexError):
            continue
    found = children.pop(os.getpid(), [])
    for pid in found:
        found += children.pop(pid, [])
    return set(found)


def kill(pid: int) -> None:
    try:
        os.kill(pid, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return


def kill_all(child: int) -> None:
    kill(-child)
    while True:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return
        # Nothing is reaped meanwhile: the dead keep their places, so a fork loop runs into its limit.
        killed: set[int] = set()
        while LINUX and (new := descendants() - killed):
            killed |= new
            for pid in new:
                kill(pid)
        time.sleep(0.001)


def wait(child: int, wakeups: int, seconds: float) -> int:
    deadline = time.monotonic() + seconds
    while select.select([0, wakeups], [], [], max(0, deadline - time.monotonic()))[0] == [wakeups]:
        os.read(wakeups, 4096)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code
        if time.monotonic() > deadline:
            break
    kill(child)
    return KILLED


def main() -> int:
    plan = marshal.load(sys.stdin.buffer)
    if LINUX:
        call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    wakeups, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    if child := os.fork():
        # A host that stops the bot signals every process. The command then ends with the bot, not before.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        try:
            return wait(child, wakeups, plan["seconds"])
        finally:
            kill_all(child)
    try:
        os.setpgid(0, 0)
        os.nice(NICENESS)
        os.umask(0o022)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        if "landlock" in plan:
            enter_landlock(*plan["landlock"])
        if "filter" in plan:
            source, sink = os.pipe()
            os.write(sink, plan["filter"])
            os.dup2(source, plan["filter_descriptor"])
        os.execve(plan["argv"][0], plan["argv"], plan["environment"])
    except OSError as error:
        print(f"The sandbox did not start: {error}", flush=True)
    return CANNOT_START


if __name__ == "__main__":
    os._exit(main())
