// All of the worker's own kernels, as one module.
#include "elements.cu"
#include "timing.cu"
