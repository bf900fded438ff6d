void share_block(int b, int readers) {
    for (int i = 0; i < readers; i++)
        while (LOAD(working[i])) YIELDING;
    MB;
    OCOPY(b, &buffer);
    for (int i = 0; i < readers; i++) STORE(working[i], &buffer);
    WMB;
}

void use_block(int a, int me) {
    while (!LOAD(working[me])) YIELDING;
    MB;
    c[me] += KERNEL(a, LOAD(working[me]));
    STORE(working[me], NULL);
    WMB;
}
