"""The simulated plant: physics, imperfections and the device around them."""
