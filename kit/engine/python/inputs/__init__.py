"""What differs between real runs besides the schedule: hashes, and lengths of time."""
