"""Checked timings of GPU code, with intervals and a history.

import gpubench as gb

print(gb.compare({"torch": reference, "mine": mine}, args=(x, w)))
"""

import importlib
import pkgutil
import sys
from typing import TYPE_CHECKING

from . import _programs

# The wheel's commands import this package too, so each part is loaded only when it is used.
_PARTS = {
    "_client": ["Error"],
    "_commands": ["diff", "history", "post", "run"],
    "_live": ["compare", "do_bench"],
    "_magic": ["load_ipython_extension"],
    "_results": ["Case", "CaseDiff", "Diff", "History", "Metric", "MetricDiff", "Point", "Results"],
    "_suite": ["Kernel", "kernel"],
    "_tuning": ["Tuning", "Winner", "tune"],
}

if TYPE_CHECKING:
    from ._client import Error as Error
    from ._commands import diff as diff
    from ._commands import history as history
    from ._commands import post as post
    from ._commands import run as run
    from ._live import compare as compare
    from ._live import do_bench as do_bench
    from ._results import Case as Case
    from ._results import CaseDiff as CaseDiff
    from ._results import Diff as Diff
    from ._results import History as History
    from ._results import Metric as Metric
    from ._results import MetricDiff as MetricDiff
    from ._results import Point as Point
    from ._results import Results as Results
    from ._suite import Kernel as Kernel
    from ._suite import kernel as kernel
    from ._tuning import Tuning as Tuning
    from ._tuning import Winner as Winner
    from ._tuning import tune as tune
else:
    __all__ = [name for names in _PARTS.values() for name in names]

    def __getattr__(name: str) -> object:
        for part, names in _PARTS.items():
            if name in names:
                return getattr(importlib.import_module(f".{part}", __name__), name)
        raise AttributeError(f"module 'gpubench' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


# Programs generate the API's stubs into a folder gpubench/v1 of their own, which this package must
# not hide.
__path__ = pkgutil.extend_path(__path__, __name__)
_programs.load_cxx_runtime()
if "IPython" in sys.modules:
    importlib.import_module("._magic", __name__).register_in_running_shell()
