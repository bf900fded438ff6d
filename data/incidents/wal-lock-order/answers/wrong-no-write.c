int FlushWAL(void) {
    if (!disk_is_full) return OK;
    WriteStatusCheck(IO_ERROR);
    return IO_ERROR;
}
