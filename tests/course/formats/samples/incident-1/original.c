int count(void) { return 0; }
