"""gpubench, as its wheel installs it. `python -m gpubench` is the command line."""

import pkgutil

# Programs generate the API's stubs into a folder gpubench/v1 of their own, which this package must
# not hide.
__path__ = pkgutil.extend_path(__path__, __name__)
