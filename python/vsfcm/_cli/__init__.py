"""The command line. It imports Arrow only once there is a file to read, so help is quick."""

import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec

from vsfcm._cli.messages import plain, say
from vsfcm._cli.options import parser

_EXTRA = ("pyarrow", "python_calamine")


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    options = parser().parse_args(arguments)
    if not all(map(find_spec, _EXTRA)):
        say("vsfcm: the command needs two more packages: pip install pyarrow python-calamine")
        return 1
    try:
        from vsfcm._cli import commands

        getattr(commands, options.command)(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("vsfcm: interrupted")
        return 130
    except BrokenPipeError:
        # As after `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        say(f"vsfcm: {plain(error)}")
        return 1
    return 0
