bool take_permit(void) {
    if (LOAD(_counter) == 0) return false;
    STORE(_counter, 0);
    while (LOAD(_counter) != 0) STORE(_counter, 0);
    return true;
}
