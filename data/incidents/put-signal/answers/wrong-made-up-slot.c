static bool try_again(int pe, int status) {
    if (status != -FI_EAGAIN) return false;
    putToSend(pe);
    return true;
}
