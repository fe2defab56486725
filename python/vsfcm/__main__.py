"""``python -m vsfcm`` is the command ``vsfcm``."""

import sys

from vsfcm._cli import main

if __name__ == "__main__":
    sys.exit(main())
