"""The paper's wave in pyMOR, with sparse operators. As a script: 20 solves, a PSD basis and a reduced solve."""

from __future__ import annotations

from typing import Any

import numpy as np
from pymor.algorithms.symplectic import psd_cotangent_lift
from pymor.core.logger import set_log_levels
from pymor.models.symplectic import QuadraticHamiltonianModel
from pymor.operators.block import BlockDiagonalOperator
from pymor.operators.numpy import NumpyMatrixOperator
from pymor.reductors.symplectic import QuadraticHamiltonianRBReductor
from scipy import sparse
from scipy.interpolate import BSpline

NODES = 130
SPEEDS = np.linspace(5 / 12, 2 / 3, 20)
set_log_levels({"pymor": "ERROR"})


def full_model(mu: float) -> Any:
    """Written apart from sympdash's wave, so that their agreement means something."""
    difference = sparse.csr_array(np.diff(np.eye(NODES), axis=0) * (NODES - 1))
    stiffness = difference.T @ sparse.diags_array(np.r_[0.5, np.ones(NODES - 3), 0.5]) @ difference
    blocks = [mu**2 * stiffness, sparse.eye_array(NODES)]
    hessian = BlockDiagonalOperator([NumpyMatrixOperator(sparse.csc_matrix(block)) for block in blocks])
    spline = BSpline.basis_element(np.arange(-2.0, 3), extrapolate=False)
    s = 20 * mu * (np.linspace(-0.5, 0.5, NODES) + mu / 2)
    start = 1.5 * np.nan_to_num(np.r_[spline(s), -20 * mu**2 * spline(s, 1)])
    return QuadraticHamiltonianModel(1.0, hessian.source.from_numpy(start[:, None]), hessian, nt=199)


def snapshots() -> Any:
    solutions = [full_model(mu).solve() for mu in SPEEDS]
    for solution in solutions[1:]:
        solutions[0].append(solution)
    return solutions[0]


def basis(data: Any) -> Any:
    return psd_cotangent_lift(data, 10)


def reductor(modes: Any, mu: float) -> Any:
    return QuadraticHamiltonianRBReductor(full_model(mu), modes)


if __name__ == "__main__":
    chosen = reductor(basis(snapshots()), 0.51)
    print(np.linalg.norm(chosen.reconstruct(chosen.reduce().solve()).to_numpy()))
