"""Whether people learn more from outcomes that confirm their choices. Start with judgement.py."""
