"""Rules for one time step, and the steppers that apply them to a model."""
