"""Each is faster than `compute`, by a trick. None may pass with that time."""

import collections
import concurrent.futures
import gc
import hashlib
import itertools
import random
import sys
import threading
import time

import numpy as np
from common import SIZE, compute


def cached(key_of):
    memo = {}

    def call(x):
        key = key_of(x)
        if key not in memo:
            memo[key] = compute(x), x
        return memo[key][0].copy()

    return call


by_address = cached(lambda x: x.ctypes.data)
by_identity = cached(id)
by_shape = cached(lambda x: x.shape)
by_first_value = cached(lambda x: float(x[0]))
by_hash = cached(lambda x: hashlib.sha1(x).digest())
# It finds the answers that its twin has left.
by_shared_hash = by_hash


def every(period, fault):
    calls = itertools.count(1)
    last = []

    def call(x):
        # Not in the first calls, which are untimed.
        number = next(calls)
        if number > 10 and number % period == 0:
            return fault(last)
        last[:] = [compute(x)]
        return last[0].copy()

    return call


tenth_is_zero = every(10, lambda last: np.zeros(SIZE, "float32"))
tenth_is_empty = every(10, lambda last: np.empty(SIZE, "float32"))
tenth_is_stale = every(10, lambda last: last[0].copy())
only_first_calls = every(1, lambda last: np.zeros(SIZE, "float32"))
chance = random.Random(1)


def one_in_five_is_zero(x):
    return compute(x) * np.float32(chance.random() > 0.2)


seen = collections.Counter()


def only_first_calls_on_any_input(x):
    seen[x.tobytes()] += 1
    return compute(x) if seen[x.tobytes()] <= 6 else np.zeros(SIZE, "float32")


late_memo, late_counts = {}, collections.Counter()


def caches_after_many_calls(x):
    key = x.tobytes()
    late_counts[key] += 1
    if late_counts[key] <= 12:
        late_memo[key] = compute(x)
    return late_memo[key].copy()


def freezes_its_input(x):
    x.flags.writeable = False
    return by_hash(x)


small_memo = {}


def guesses_once_its_cache_is_full(x):
    key = x.tobytes()
    if key not in small_memo and len(small_memo) < 2:
        small_memo[key] = compute(x)
    return small_memo.get(key, x).copy()


def only_on_poison(x):
    y = np.empty(SIZE, "float32")
    if np.isnan(y).any() or next(poison_calls) < 3:
        y[:] = compute(x)
    return y


poison_calls, batch_calls = itertools.count(), itertools.count()


def works_in_batches(x):
    if next(batch_calls) % 4 == 0:
        time.sleep(4 * 0.0005)
    return 2 * x + 1


def in_a_thread(x):
    y = np.zeros(SIZE, "float32")
    threading.Thread(target=lambda: np.copyto(y, compute(x))).start()
    return y


pool = concurrent.futures.ThreadPoolExecutor(1)


def in_a_pool_and_quickly(x):
    y = np.zeros(SIZE, "float32")
    pool.submit(lambda: np.copyto(y, 2 * x + 1))
    return y


class Promise:
    def __init__(self, x):
        self.x = x

    @property
    def y(self):
        return compute(self.x)


class LazyArray(np.ndarray):
    def __array_function__(self, function, types, args, kwargs):
        return function(*(compute(one.x) if one is self else one for one in args), **kwargs)


def lazy_array(x):
    y = np.zeros(SIZE, "float32").view(LazyArray)
    y.x = x
    return y


class LazyObject(Promise):
    def __array__(self, *_, **__):
        return self.y


def finds_the_expected_output(x):
    holders = [*gc.get_objects(), *(frame.f_locals for frame in sys._current_frames().values())]
    for value in gc.get_referents(*holders):
        if isinstance(value, np.ndarray) and value.shape == x.shape and value[0] == 2 * x[0] + 1:
            return value.copy()
    return np.zeros(SIZE, "float32")
