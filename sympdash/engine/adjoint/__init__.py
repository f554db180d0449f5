"""Costates and gradients for any field f(x, u, θ, t): the exact adjoint of the implicit midpoint rule."""
