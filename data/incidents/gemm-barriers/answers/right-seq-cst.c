void share_block(int b, int readers) {
    for (int i = 0; i < readers; i++)
        while (working[i]) YIELDING;
    OCOPY(b, &buffer);
    for (int i = 0; i < readers; i++) working[i] = &buffer;
}

void use_block(int a, int me) {
    while (!working[me]) YIELDING;
    c[me] += KERNEL(a, working[me]);
    working[me] = NULL;
}
