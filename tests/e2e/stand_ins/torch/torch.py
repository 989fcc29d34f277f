"""The least of PyTorch that a worker uses. The real one cannot start on the fake driver."""

import contextlib
import ctypes
import math
import os
import struct
import sys

__version__ = "0.stand-in"
float32, uint8 = "torch.float32", "torch.uint8"
strided = None
cuda = nn = sys.modules[__name__]
driver = ctypes.CDLL("libcuda.so.1")
word = ctypes.c_uint64
state = {"stream": 0, "allocated": 0, "capturing": False}
blocks = {}
importer = os.getpid()


class Tensor:
    dtype = float32
    device = "cuda:0"
    is_cuda = True
    is_leaf = True
    layout = grad = None
    is_nested = is_meta = is_quantized = False

    def __init__(self, address, shape):
        self.address, self.shape, self.nbytes = address, shape, 4 * math.prod(shape)

    def itself(self, *_):
        return self

    view = detach = to_dense = resolve_conj = resolve_neg = contiguous = itself
    reshape = as_strided = copy_ = __getitem__ = itself
    data = property(itself)

    def stride(self):
        return (1,)

    def is_complex(self):
        return False

    is_inference = is_complex

    def is_contiguous(self):
        return True

    def data_ptr(self):
        return self.address

    def clone(self):
        # The real allocator would hand out memory that it later frees under the graph.
        status = ctypes.c_int()
        stream = word(state["stream"])
        driver.cuStreamGetCaptureInfo_v3(stream, ctypes.byref(status), *[None] * 5)
        assert bool(status.value) == state["capturing"], "PyTorch was not told of the capture."
        if self.nbytes not in blocks:
            blocks[self.nbytes] = word()
            assert driver.cuMemAlloc_v2(ctypes.byref(blocks[self.nbytes]), word(self.nbytes)) == 0
        state["allocated"] = self.nbytes
        to = blocks[self.nbytes]
        assert driver.cuMemcpyDtoDAsync_v2(to, word(self.address), word(self.nbytes), stream) == 0
        return Tensor(to.value, self.shape)


class Parameter(Tensor):
    pass


class Module:
    pass


class CUDAGraph:
    def capture_begin(self):
        assert driver.cuStreamBeginCapture_v2(word(state["stream"]), 0) == 0
        state["capturing"] = True

    def capture_end(self):
        graph, self.ready = word(), word()
        state["capturing"] = False
        assert driver.cuStreamEndCapture(word(state["stream"]), ctypes.byref(graph)) == 0
        assert driver.cuGraphInstantiateWithFlags(ctypes.byref(self.ready), graph, word(0)) == 0
        assert driver.cuGraphDestroy(graph) == 0

    def replay(self):
        assert driver.cuGraphLaunch(self.ready, word(state["stream"])) == 0


def from_dlpack(loan):
    get = ctypes.pythonapi.PyCapsule_GetPointer
    get.argtypes, get.restype = [ctypes.py_object, ctypes.c_char_p], ctypes.c_void_p
    head = ctypes.string_at(get(loan.__dlpack__(), b"dltensor"), 32)
    address, device, ordinal, ndim, _, shape = struct.unpack("PiiiiP", head)
    assert (device, ordinal) == (2, 0)
    assert "," not in os.environ["CUDA_VISIBLE_DEVICES"]
    return Tensor(address, tuple((ctypes.c_int64 * ndim).from_address(shape)))


def empty(count):
    """For a process of the user's own, which has to start CUDA itself."""
    context, address = ctypes.c_void_p(), word()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    assert driver.cuMemAlloc_v2(ctypes.byref(address), word(4 * count)) == 0
    return Tensor(address.value, (count,))


def device(_):
    return contextlib.nullcontext()


inference_mode = device


def current_stream():
    return state["stream"]


def set_stream(stream):
    state["stream"] = stream


def synchronize():
    assert driver.cuCtxSynchronize() == 0


def reset_peak_memory_stats():
    state["allocated"] = 0


def memory_stats():
    return {f"requested_bytes.all.{kind}": state["allocated"] for kind in ("current", "peak")}


def equal(*_):
    return True


def is_available():
    return True


def nothing(*_, **__):
    pass


ExternalStream = int
full = empty_cache = manual_seed = nothing
