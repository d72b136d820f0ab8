// Prints spec/instructions.md from the instruction table.
#include "decode/disassemble.h"
#include "decode/encoding.h"
#include "tools/command.h"

static const char introduction[] =
    "<!-- Generated from instructions.def by `make update-reference`. -->\n"
    "# 9 Instruction reference\n"
    "\n"
    "`rd` and `pd` are the register and the predicate that an instruction writes; `a` to `d` and "
    "`p`\n"
    "are those that it reads. Square brackets mark what may be left out. *Types* gives the result\n"
    "and then the sources, where `b32` and its kin are plain bits. *Code* is the opcode and the\n"
    "modifier, and *Since* the first `.wbin` version that has the instruction.\n"
    "[Chapter 4](arithmetic.md) holds the rules that apply to whole families.\n";

static void print_section(const char *title) {
    static unsigned number;
    printf("\n## 9.%u %s\n\n", ++number, title);
}

static void print_group(const char *title) {
    print_section(title);
    puts("| Instruction | Types | Code | Words | Since | Meaning |\n|---|---|---|---|---|---|");
}

static void print_row(Op op, Type result, Type source) {
    const OpInfo *info = &isa_ops[op];
    char syntax[INSTRUCTION_TEXT_SIZE];
    format_syntax(op, syntax);
    printf("| `%s` | %s", syntax, isa_types[result].name);
    if (source != result)
        printf(" ← %s", isa_types[source].name);
    printf(" | 0x%02x, %u | %u | %u | %s |\n", info->opcode, info->modifier, instruction_words(op),
           info->version, info->meaning);
}

int main(void) {
    command_start("instruction-reference", "");
    fputs(introduction, stdout);
#define GROUP(title) print_group(title);
#define INSTRUCTION(name, opcode, modifier, version, op_class, unit, form, result, source,         \
                    meaning)                                                                       \
    print_row(OP_##name, TYPE_##result, TYPE_##source);
#include "spec/instructions.def"

    print_section("Special registers");
    puts("| Name | Number | Value |\n|---|---|---|");
#define SPECIAL(name, meaning)                                                                     \
    printf("| `%s` | %d | %s |\n", isa_special_names[SR_##name], SR_##name, meaning);
    ISA_SPECIALS(SPECIAL)
    return command_finish(true, NULL);
}
