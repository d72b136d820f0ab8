#include "decode/encoding.h"

typedef struct {
    uint8_t word, shift;
    uint32_t mask; // 0 for no operand
} Field;

enum { GUARD_NUMBER = 3, GUARD_NOT = 4, GUARD_P0 = 8, GUARD_BITS = 15 };
enum { OPCODE_SHIFT = 24, MODIFIER_SHIFT = 4, MODIFIER_COUNT = 16 };

// One more than the Op, so that 0 is no instruction. Two rows with one encoding do not compile.
static const uint16_t ops_by_encoding[256][MODIFIER_COUNT] = {
#define INSTRUCTION(name, opcode, modifier, ...) [opcode][modifier] = OP_##name + 1,
#include "spec/instructions.def"
};

// With a pair of registers for an address, an instruction has another opcode.
static const struct {
    Op family;
    uint8_t opcode;
} wide_opcodes[] = {{OP_device_load_u8, 0x3a}, {OP_device_store_u8, 0x3b}, {OP_atomic_add, 0x37}};

// Returns the number of words.
static unsigned lay_out(Op op, Field fields[MAX_OPERANDS]) {
    static const Field rd = {0, 16, 0xff}, whole_word = {1, 0, UINT32_MAX}, scope = {1, 0, 3};
    static const Field sources[MAX_OPERANDS] = {
        {0, 8, 0xff}, {1, 24, 0xff}, {1, 16, 0xff}, {1, 8, 0xff}};
    const OpInfo *info = &isa_ops[op];
    unsigned next_source = 0, last_word = 0;
    for (unsigned i = 0; i < MAX_OPERANDS; i++) {
        switch (info->operands[i].kind) {
        case OPERAND_NONE: fields[i] = (Field){0}; break;
        case OPERAND_WRITE:
        case OPERAND_OLD_VALUE:
        case OPERAND_PREDICATE_WRITE: fields[i] = rd; break;
        case OPERAND_IMMEDIATE:
        case OPERAND_TARGET: fields[i] = whole_word; break;
        case OPERAND_SCOPE: fields[i] = scope; break;
        case OPERAND_READ:
        case OPERAND_PREDICATE_READ:
        case OPERAND_LOCAL_ADDRESS:
        case OPERAND_DEVICE_ADDRESS:
        case OPERAND_FRAGMENT:
        case OPERAND_SPECIAL:
            fields[i] = i == 0 && info->opcode == isa_ops[OP_mma_compute].opcode
                            ? rd
                            : sources[next_source++];
            break;
        }
        last_word |= fields[i].word;
    }
    return last_word + 1;
}

unsigned instruction_words(Op op) {
    Field fields[MAX_OPERANDS];
    return lay_out(op, fields);
}

unsigned instruction_version(const Instruction *instruction) {
    const OpInfo *info = &isa_ops[instruction->op];
    bool extended = instruction->guard == 0 || instruction->wide_address;
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        extended |= info->operands[i].kind == OPERAND_PREDICATE_READ &&
                    (instruction->operands[i] & (PREDICATE_NOT | PREDICATE_TRUE));
    return extended ? 2 : info->version;
}

static uint32_t encode_guard(uint8_t guard) {
    if (guard == PREDICATE_TRUE)
        return 0;
    if (guard == 0)
        return GUARD_P0;
    return (guard & GUARD_NUMBER) | (guard & PREDICATE_NOT ? GUARD_NOT : 0);
}

static uint8_t decode_guard(uint32_t bits) {
    if (bits == 0)
        return PREDICATE_TRUE;
    return (bits & GUARD_NUMBER) | (bits & GUARD_NOT ? PREDICATE_NOT : 0);
}

static unsigned pack(const Instruction *instruction, uint32_t words[MAX_INSTRUCTION_WORDS]) {
    const OpInfo *info = &isa_ops[instruction->op];
    uint32_t opcode = info->opcode;
    for (size_t i = 0; i < COUNT_OF(wide_opcodes); i++)
        if (instruction->wide_address && isa_ops[wide_opcodes[i].family].opcode == info->opcode)
            opcode = wide_opcodes[i].opcode;
    words[0] = opcode << OPCODE_SHIFT | info->modifier << MODIFIER_SHIFT |
               encode_guard(instruction->guard);
    words[1] = 0;
    Field fields[MAX_OPERANDS];
    unsigned count = lay_out(instruction->op, fields);
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        words[fields[i].word] |= (instruction->operands[i] & fields[i].mask) << fields[i].shift;
    return count;
}

unsigned encode_instruction(const Kernel *kernel, uint32_t kernel_offset,
                            const Instruction *instruction, uint32_t words[MAX_INSTRUCTION_WORDS]) {
    Instruction placed = *instruction;
    if (placed.op == OP_call)
        placed.operands[0] = kernel_offset + kernel_pc(kernel, placed.operands[0]);
    return pack(&placed, words);
}

static bool refuse_stray_bits(Op op, unsigned word, uint32_t stray, Error *error) {
    bool only_rs3 = word == 1 && (stray & ~0x00ff0000U) == 0;
    if (only_rs3 && (op == OP_atomic_add || op == OP_local_atomic_add))
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s has a stray rs3, which is how the original assembler miswrites "
                    "compare-and-swap; reassemble the source with this wave-asm",
                    isa_ops[op].mnemonic);
    return FAIL(error, STATUS_BAD_INPUT, "%s sets reserved bits 0x%08x of word %u",
                isa_ops[op].mnemonic, stray, word);
}

bool decode_instruction(const uint32_t words[MAX_INSTRUCTION_WORDS], size_t count,
                        Instruction *instruction, Error *error) {
    *instruction = (Instruction){.guard = decode_guard(words[0] & GUARD_BITS)};
    unsigned opcode = words[0] >> OPCODE_SHIFT;
    unsigned modifier = (words[0] >> MODIFIER_SHIFT) % MODIFIER_COUNT;
    unsigned entry = ops_by_encoding[opcode][modifier];
    for (size_t i = 0; i < COUNT_OF(wide_opcodes); i++) {
        if (wide_opcodes[i].opcode == opcode) {
            entry = ops_by_encoding[isa_ops[wide_opcodes[i].family].opcode][modifier];
            instruction->wide_address = true;
        }
    }
    if (!entry)
        return FAIL(error, STATUS_BAD_INPUT, "no instruction has opcode 0x%02x and modifier %u",
                    opcode, modifier);
    instruction->op = entry - 1;

    Field fields[MAX_OPERANDS];
    unsigned needed = lay_out(instruction->op, fields);
    if (count < needed)
        return FAIL(error, STATUS_BAD_INPUT, "the code ends before the second word of %s",
                    isa_ops[instruction->op].mnemonic);
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        instruction->operands[i] = (words[fields[i].word] >> fields[i].shift) & fields[i].mask;

    uint32_t accounted[MAX_INSTRUCTION_WORDS];
    pack(instruction, accounted);
    for (unsigned i = 0; i < needed; i++)
        if (words[i] != accounted[i])
            return refuse_stray_bits(instruction->op, i, words[i] ^ accounted[i], error);
    return true;
}
