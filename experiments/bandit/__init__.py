"""The two-armed bandit of Tarantola et al. (2021)."""
