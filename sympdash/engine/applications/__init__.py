"""What models are solved many times for: gradients, calibration, control and fitted fields."""
