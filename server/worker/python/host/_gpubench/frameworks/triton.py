"""Makes Triton's interpreter, which runs kernels on the cpu device, take what a GPU would."""

from __future__ import annotations

import functools
import importlib
import sys
from typing import Any


@functools.cache
def mend_interpreter() -> None:
    """Triton has been imported."""
    # It cannot time an autotuner's configurations. Of equal ones, that takes the first.
    sys.modules["triton.runtime.autotuner"].Autotuner._bench = lambda *_, **__: [0.0, 0.0, 0.0]
    interpreter: Any = importlib.import_module("triton.runtime.interpreter")
    convert, language = interpreter._implicit_cvt, interpreter.tl

    def convert_floats_too(argument: Any) -> Any:
        """A compiled kernel gets a float as a tensor, and may call its methods."""
        if type(argument) is not float:
            return convert(argument)
        values = interpreter.np.array([argument], "float32")
        return language.tensor(interpreter.TensorHandle(values, language.float32), language.float32)

    interpreter._implicit_cvt = convert_floats_too
