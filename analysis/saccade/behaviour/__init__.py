"""What people did, measured without a model of the observer. Start with weights.py."""
