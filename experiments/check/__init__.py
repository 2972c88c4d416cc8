"""The rig preflight, `gazebias check`."""
