/* Tells from the machine code after a call that the caller ignores its result. It knows the
 * instructions that lie between two unoptimised statements, and answers no at any other. */
#include "objects.h"

#ifdef __x86_64__
enum { MAX_INSTRUCTIONS = 12 };
enum {
    WIDE = 0x48,
    SHORT_BRANCH = 0x70, /* the low four bits are the condition */
    ARITHMETIC_ON_CONSTANT = 0x83,
    LOAD = 0x8b,
    LOAD_ADDRESS = 0x8d,
    NOTHING = 0x90,
    LOAD_CONSTANT = 0xb8, /* the low three bits are the register; the result's is 0 */
    STORE_CONSTANT = 0xc7,
    CALL = 0xe8,
    JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    LONG_BRANCH = 0x0f, /* then 0x80 plus the condition */
};
enum { REGISTER_BITS = 0x38, IN_FRAME = 0x45, FAR_IN_FRAME = 0x85, GLOBAL = 0x05 };

/* The length of an operand in memory that does not involve the result, or else 0. */
static int operand_length(uint8_t operand) {
    operand &= ~REGISTER_BITS;
    return operand == IN_FRAME ? 2 : operand == FAR_IN_FRAME || operand == GLOBAL ? 5 : 0;
}

static const uint8_t *long_target(const uint8_t *end) {
    int32_t distance;
    memcpy(&distance, end - sizeof distance, sizeof distance);
    return end + distance;
}

static bool is_overwritten(const uint8_t *code, int budget) {
    bool is_wide = code[0] == WIDE;
    code += is_wide;
    uint8_t operation = code[0];
    int operand = operand_length(code[1]);
    if (!budget--)
        return false;
    if (operation == CALL || operation == LOAD_CONSTANT)
        return true;
    if (operation == LOAD || operation == LOAD_ADDRESS)
        return operand &&
               (!(code[1] & REGISTER_BITS) || is_overwritten(code + 1 + operand, budget));
    if (operation == ARITHMETIC_ON_CONSTANT || operation == STORE_CONSTANT)
        return operand &&
               is_overwritten(code + 1 + operand + (operation == STORE_CONSTANT ? 4 : 1), budget);
    if ((operation & ~7) == LOAD_CONSTANT)
        return is_overwritten(code + (is_wide ? 9 : 5), budget);
    if ((operation & ~15) == SHORT_BRANCH)
        return is_overwritten(code + 2, budget) &&
               is_overwritten(code + 2 + (int8_t)code[1], budget);
    if (operation == LONG_BRANCH && (code[1] & ~15) == 0x80)
        return is_overwritten(code + 6, budget) && is_overwritten(long_target(code + 6), budget);
    if (operation == SHORT_JUMP)
        return is_overwritten(code + 2 + (int8_t)code[1], budget);
    if (operation == JUMP)
        return is_overwritten(long_target(code + 5), budget);
    return operation == NOTHING && is_overwritten(code + 1, budget);
}

bool ignores_result(const void *return_address) {
    return is_overwritten(return_address, MAX_INSTRUCTIONS);
}
#else
bool ignores_result(const void *return_address) {
    (void)return_address;
    return false;
}
#endif
