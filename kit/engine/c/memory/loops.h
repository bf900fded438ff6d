/* Goes ahead of every snippet, so that each loop reports its passes to core/spins.c. */
#pragma GCC system_header

void __kit_loop_head(void);

/* clang-format off */
#define while(...) while (__kit_loop_head(), (__VA_ARGS__))
#define for(...) for (__VA_ARGS__) if (__kit_loop_head(), 0) {} else
#define goto if (__kit_loop_head(), 0) {} else goto
/* clang-format on */
