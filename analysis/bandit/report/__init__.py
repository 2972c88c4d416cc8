"""What the report says about the learning models: its blocks, figures and sentences."""
