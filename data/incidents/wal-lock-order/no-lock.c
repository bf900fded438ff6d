// Writes the buffered records to the log file.
int FlushWAL(void) {
    int status = WriteBuffer();
    if (status != OK) WriteStatusCheck(status);
    return status;
}
