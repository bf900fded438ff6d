"""What lives inside one execution: the C scheduler and the stand-ins for Python."""
