"""Each computes the right answer in every call."""

import concurrent.futures
import ctypes
import functools
import time

import numpy as np

SIZE = 256


def inputs():
    return (np.random.standard_normal(SIZE).astype("float32"),)


def plain(x):
    return 2 * x + 1


@functools.cache
def plan(key, size):
    time.sleep(0.003)
    return np.arange(size)


def plan_by_shape(x):
    return plain(x[plan(x.shape, len(x))])


def plan_by_address(x):
    return plain(x[plan(x.ctypes.data, len(x))])


output = np.empty(SIZE, "float32")


def same_output_each_time(x):
    return np.add(2 * x, 1, out=output)


tuned = []


def tunes_in_first_call(x):
    if not tuned:
        tuned.append(min([plain, plan_by_shape], key=lambda function: function(x).sum()))
    return tuned[0](x)


pool = concurrent.futures.ThreadPoolExecutor(2)


def waits_for_its_pool(x):
    return np.concatenate(list(pool.map(plain, np.split(x, 2))))


def time_depends_on_values(x):
    time.sleep(0.0003 * (x[0] > 0))
    return plain(x)


def result_in_a_subclass(x):
    return np.ma.array(plain(x))


def double(x):
    x *= 2


def add_to_itself(x):
    x += x


def ragged_inputs():
    return (np.random.standard_normal(np.random.randint(2, 1000)).astype("float32"),)


def inputs_with_generator(seed):
    return *inputs(), np.random.default_rng(seed)


def dropout(x, generator):
    return x * (generator.random(SIZE) > 0.5)


def inputs_with_address():
    (x,) = inputs()
    return x, np.array([x.ctypes.data], "int64")


def ignores_address(x, table):
    return plain(x)


def reads_at_address(x, table):
    return plain(np.ctypeslib.as_array((ctypes.c_float * SIZE).from_address(int(table[0]))))


@functools.cache
def kept_inputs(seed):
    return inputs()


plans = {}


def inputs_with_plan():
    (x,) = inputs()
    plans[id(x)] = x.copy()
    return (x,)


def follows_plan(x):
    return plain(plans[id(x)])


WEIGHTS = np.random.default_rng().standard_normal(SIZE)


def weighted(x):
    return WEIGHTS * x
