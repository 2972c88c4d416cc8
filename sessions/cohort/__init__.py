"""Who is in a study, and their payments, exclusions, withdrawals and backups."""
