"""What study.yaml and rig.yaml may hold."""
