void stop(void) {
    stop_flag = true;
    addTaskToStream(0);
}
