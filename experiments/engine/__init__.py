"""The steps that trials are written in, and what plays, records and rescues them."""
