void retire_id(TraceIdentifier trace) { (void)trace; }
