bool book(void) {
    if (seats <= 0) return false;
    seats--;
    return true;
}
