"""The activation silu(gate) * up, in plain JAX and in Pallas."""

import functools

import jax
import jax.numpy as jnp
from jax import Array
from jax.experimental import pallas as pl


@jax.jit
def xla(gate: Array, up: Array) -> Array:
    return jax.nn.silu(gate) * up


@functools.partial(jax.jit, static_argnames="tile")
def pallas(gate: Array, up: Array, tile: int) -> Array:
    """Runs through Mosaic GPU, and on the processor in Pallas's interpreter."""
    on_cpu = jax.default_backend() == "cpu"

    def one_tile(gate_ref: jax.Ref, up_ref: jax.Ref, y_ref: jax.Ref) -> None:
        own = pl.ds((pl.program_id(0) if on_cpu else jax.lax.axis_index("tile")) * tile, tile)
        values = gate_ref[own]
        y_ref[own] = values / (1 + jnp.exp(-values)) * up_ref[own]

    # The kernel takes whole tiles. At the full shapes, this pads nothing.
    padded = [jnp.pad(one, (0, -one.size % tile)) for one in (gate, up)]
    output = jax.ShapeDtypeStruct(padded[0].shape, gate.dtype)
    grid = (output.size // tile,)
    if on_cpu:
        kernel = pl.pallas_call(one_tile, output, grid=grid, interpret=True)
    else:
        from jax.experimental.pallas import mosaic_gpu

        kernel = mosaic_gpu.kernel(one_tile, out_type=output, grid=grid, grid_names=("tile",))
    return kernel(*padded)[: gate.size]
