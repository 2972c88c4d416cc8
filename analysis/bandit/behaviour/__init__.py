"""Choices and looks, without a learning model. Functions here take analysed rows only."""
