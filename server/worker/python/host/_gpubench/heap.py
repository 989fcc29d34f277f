"""An array's place within a page can change its speed by some percent, and follows from all that
was allocated before, such as the text of a source. Shifted at random, it favours neither side."""

import os

_padding: list[bytearray] = []


def shift() -> None:
    _padding.append(bytearray(65536 + 16 * os.urandom(1)[0]))
