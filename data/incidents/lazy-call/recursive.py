_initialization_lock = threading.RLock()
