"""A study's design: who is given what, what makes sessions comparable, and what it promises."""
