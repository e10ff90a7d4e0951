#!/usr/bin/env python3
"""A wheel's `halotile` command. The program lies in the package, where it finds the wheel's libraries."""

import importlib.util
import os
import signal
import sys

# Python ignores these, and the program would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)

# Importing the package would load NumPy.
package = importlib.util.find_spec("halotile")
if package is None or package.origin is None:
    sys.exit(f"error: {sys.executable} cannot find the halotile package. Check PYTHONPATH.")
os.execv(os.path.join(os.path.dirname(package.origin), "bin", "halotile"), sys.argv)
