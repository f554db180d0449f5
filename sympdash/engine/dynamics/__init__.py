"""Hamiltonian systems, trajectories and integrators."""
