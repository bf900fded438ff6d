bool book(void) { return false; }
