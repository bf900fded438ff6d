/* Correct C, with many forms of declaration and block for the checks of locals to go round. */
#include <assert.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>
#define N 3
#define ALIGNED(n) __attribute__((aligned(n)))
#define FOREACH(i, n) for (int i = 0; i < n; i++)
typedef struct {
    int a, b;
} P;
struct hack {
    int n;
    char d[1];
};
struct node {
    int v;
    TAILQ_ENTRY(node) l;
};
static P mk(int a) {
    P p = {a, a};
    return p;
}
static int sum(int n, ...) {
    va_list ap;
    va_start(ap, n);
    int s = 0;
    for (int i = 0; i < n; i++)
        s += va_arg(ap, int);
    va_end(ap);
    return s;
}
static void cl(void *p) {
    ++*(int *)p;
}
static void *w(void *a) {
    int x = 0;
    pthread_cleanup_push(cl, a);
    {
        int y[N] = {0};
        x += y[1];
        if (a)
            pthread_exit(0);
    }
    pthread_cleanup_pop(0);
    return 0;
}
int main(void) {
    int a[N], *e = a + N, b[2][N] = {{1}}, (*fp[2])(int, ...) = {sum, sum};
    const char *names[] = {"a", "b"}, s[] = "xy";
    _Alignas(64) char big[70];
    ALIGNED(128) char wide[3];
    char first[3] __attribute__((aligned(256))), second[3];
    _Atomic(int) counters[2] = {0};
    struct {
        int q[2];
    } anon = {{1, 2}}, other = anon;
    enum { A, B } tbl[2] = {A, B};
    if (a[0] = 1)
        for (int i = 0; i < N; i++)
            a[i] = i;
    else
        return 1;
    FOREACH(i, N) {
        P p = mk(i), r[2] = {p, p};
        a[i] += r[1].a;
    }
    for (int *p = a; p != e; p++)
        *p = 0;
    switch (a[0]) {
    case 0: {
        int t[2] = {1, 2};
        a[0] = t[1];
        break;
    }
    case 1:
        for (int i = 0; i < 2; i++) {
            int z = i;
            if (z)
                break;
        }
    default:;
    }
    do {
        char buf[sizeof s];
        strcpy(buf, s);
    } while (0);
    int v = ({
        int u[2] = {3, 4};
        u[1];
    });
    P made = ({
        P k = mk(2);
        k;
    });
    TAILQ_HEAD(, node) head = TAILQ_HEAD_INITIALIZER(head);
    struct node n1 = {1}, *it;
    TAILQ_INSERT_TAIL(&head, &n1, l);
    TAILQ_FOREACH(it, &head, l) {
        int c[1] = {it->v};
        v += c[0];
    }
#ifdef NOPE
    for (int i = 0; i < 2; i++) {
        int dead[2];
    }
#else
    for (int i = 0; i < 2; i++) {
        int n = i + 1;
        int vla[n], vlb[n][2];
        memset(vla, 0, sizeof vla);
        memset(vlb, 0, sizeof vlb);
        for (int j = 0; j < n; j++)
            vla[j] = vlb[j][1];
    }
#endif
    memset(big, 0, sizeof big);
    int *lit = (int[]){1, 2, 3};
    int cnt = 0;
    pthread_t t;
    pthread_create(&t, 0, w, &cnt);
    pthread_join(t, 0);
    assert(cnt == 1);
    assert(v == 5);
    assert(made.b == 2);
    assert(fp[1](2, 1, 2) == 3);
    assert(lit[2] == 3);
    assert(other.q[1] == 2);
    assert(tbl[1]);
    assert(*names[1]);
    assert(b[0][0]);
    assert((size_t)wide % 128 == 0 && (size_t)first % 256 == 0 && !counters[1]);
    assert((size_t)big % 64 == 0);
}
