"""`make demo`, and the simulated galaxies that only it and the tests use."""
