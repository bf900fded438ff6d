static bool try_again(int pe, int status) {
    return status == -FI_EAGAIN;
}
