"""What a gpubench worker runs once it has become Python. It is of no use by itself."""

import os
import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit(sys.executable + " is older than Python 3.9. Choose another `environment`.")

# An array's place within a page can change its speed by some percent, and follows from all that
# was allocated before, such as the text of a source. Shifted at random, it favours neither side.
_padding = bytearray(65536 + 16 * os.urandom(1)[0])

# The installation may be a checkout, or belong to someone else.
_wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
from _gpubench.serve import serve  # noqa: E402

sys.dont_write_bytecode = _wrote_bytecode
del sys.path[0]
_arguments, sys.argv[1:] = sys.argv[1:], []
serve(*_arguments)
