"""An incident's facts and code, loaded from data/ and validated."""
