"""The gaze-contingent task of Chattoraj et al. (2021)."""
