"""The compiled likelihood and posterior density, with hand-derived gradients."""
