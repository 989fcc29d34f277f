"""What a gpubench worker runs once it has become Python. It is of no use by itself."""

import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit(sys.executable + " is older than Python 3.9. Choose another `environment`.")

# The installation may be a checkout, or belong to someone else.
_wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
from _gpubench.serve import serve  # noqa: E402

sys.dont_write_bytecode = _wrote_bytecode
del sys.path[0]
_arguments, sys.argv[1:] = sys.argv[1:], []
serve(*_arguments)
