"""Run and analyse eye-tracking studies of confirmation bias."""
