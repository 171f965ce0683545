"""Makes sites: a hall from its design, the demos, and seeded sites for tests and benchmarks."""
