bool take_permit(void) {
    return LOAD(_counter) > 0;
}
