void share_block(int b, int readers) {
    while (LOAD(working[0])) YIELDING;
    MB;
    OCOPY(b, &buffer);
    WMB;
    for (int i = 0; i < readers; i++) STORE(working[i], &buffer);
}

void use_block(int a, int me) {
    while (!LOAD(working[me])) YIELDING;
    MB;
    c[me] += KERNEL(a, LOAD(working[me]));
    WMB;
    STORE(working[me], NULL);
}
