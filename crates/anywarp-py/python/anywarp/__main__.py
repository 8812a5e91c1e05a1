"""The `anywarp` command, which lies in the package beside its compiler."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(os.path.abspath(__file__)), "anywarp")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
