"""The analyses of Chattoraj et al. (2021): saccades towards confirming evidence."""
