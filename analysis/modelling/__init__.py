"""Learning models of any kind: their language, their compiler and their sampling."""
