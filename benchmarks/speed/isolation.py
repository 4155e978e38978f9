"""A network with nothing but loopback. The peers reach for outside hosts, so they run nowhere else."""

import os
import subprocess

import psutil


def cutting_off() -> list[str] | None:
    """What to put before a command to run it in such a network. None where this machine cannot."""
    if os.geteuid() == 0:
        unshare, then = ["unshare", "--net"], "exec"
    else:
        # The capabilities are for raising loopback. bubblewrap refuses to start with them.
        unshare = ["unshare", "--net", "--map-current-user", "--keep-caps"]
        then = "exec setpriv --ambient-caps=-all --inh-caps=-all"
    prefix = [*unshare, "sh", "-c", f'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && {then} "$@"', "sh"]
    try:
        subprocess.run([*prefix, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return prefix


def only_loopback() -> bool:
    return [name for name, interface in psutil.net_if_stats().items() if interface.isup] == ["lo"]
