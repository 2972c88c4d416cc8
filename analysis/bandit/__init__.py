"""The analyses of Tarantola et al. (2021): learning from confirming outcomes."""
