"""A stand-in for any function of the program, for `Deployment.constants`."""

import os
import signal


def die(*_arguments, **_options):
    os.kill(os.getpid(), signal.SIGKILL)
