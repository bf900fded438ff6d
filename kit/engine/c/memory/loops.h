/* Goes ahead of every snippet, so that each loop reports its passes to core/spins.c. */
#pragma GCC system_header

void __kit_loop_head(void);

#define __kit_at_head() (__kit_clear_registers(), __kit_loop_head())

/* clang-format off */
#define while(...) while (__kit_at_head(), (__VA_ARGS__))
#define for(...) for (__VA_ARGS__) if (__kit_at_head(), 0) {} else
#define goto if (__kit_at_head(), 0) {} else goto
/* clang-format on */
