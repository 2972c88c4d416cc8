"""The two tasks, the runner, the visit and synthetic participants."""
