"""Array types with their shapes. Within one signature, an axis's name stands for one length.

The axes: `state` counts [q, p], `nodes` one of the halves, `latent` a latent state, `stage` the coordinates of a
linear stage, and `dimension` those that a model integrates in, whichever they are.

`States` is a NumPy or a JAX array, and `States[np.ndarray]` the first only. `States[A]` in the arguments and the
result says that NumPy gives NumPy, which needs no compilation, and that JAX can trace the function.
"""

from typing import Annotated, TypeAlias

import jax
import numpy as np
from jaxtyping import Bool, Float, Int
from typing_extensions import TypeVar

Array: TypeAlias = np.ndarray | jax.Array
A = TypeVar("A", bound=Array, default=Array)

Scalar: TypeAlias = Float[Array, ""]
Count: TypeAlias = Int[Array, ""]
Flag: TypeAlias = Bool[Array, ""]
Indices: TypeAlias = Annotated[A, Int[Array, "_"]]
Vector: TypeAlias = Annotated[A, Float[Array, "_"]]
Matrix: TypeAlias = Annotated[A, Float[Array, "_ _"]]

State: TypeAlias = Annotated[A, Float[Array, "state"]]
States: TypeAlias = Annotated[A, Float[Array, "... state"]]
Half: TypeAlias = Annotated[A, Float[Array, "... nodes"]]
Latents: TypeAlias = Annotated[A, Float[Array, "... latent"]]
Amplitudes: TypeAlias = Annotated[A, Float[Array, "... stage"]]
Point: TypeAlias = Annotated[A, Float[Array, "dimension"]]
Points: TypeAlias = Annotated[A, Float[Array, "... dimension"]]
Orbit: TypeAlias = Annotated[A, Float[Array, "times dimension"]]
Orbits: TypeAlias = Annotated[A, Float[Array, "runs times dimension"]]

Times: TypeAlias = Annotated[A, Float[Array, "times"]]
Theta: TypeAlias = Annotated[A, Float[Array, "parameters"]]
Thetas: TypeAlias = Annotated[A, Float[Array, "runs parameters"]]
Inputs: TypeAlias = Annotated[A, Float[Array, "inputs"]]
Controls: TypeAlias = Annotated[A, Float[Array, "... steps inputs"]]
