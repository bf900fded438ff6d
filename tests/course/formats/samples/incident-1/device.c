void poke(void) {}
