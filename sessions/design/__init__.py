"""What a study gives each person: the allocation, the schedules and the protocol."""
