"""The symplectic form and the Stiefel manifolds."""
