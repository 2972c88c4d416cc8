"""A draft of a paper's methods. It claims only what was recorded, and leaves the rest blank."""
