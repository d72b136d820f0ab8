// Each row of the two tables of encodings, from text to words and back.
#include "decode/encoding.h"
#include "tests/decode/modules.h"
#include "tests/decode/round_trip.h"

// What has to stand around an instruction for the verifier to take it.
static const struct {
    const char *mnemonic, *before, *after;
} surroundings[] = {
    {"endif", "if p1", ""},          {"if ", "", "endif"},
    {"else", "if p1", "endif"},      {"endloop", "loop", ""},
    {"loop", "", "endloop"},         {"break", "loop", "endloop"},
    {"continue", "loop", "endloop"}, {"", "", ""},
};

// Rows that are not spelled as the disassembler spells them.
static const char *canonical(const char *text) {
    return strcmp(text, "mov r6, sr_lane_id") == 0 ? "mov_sr r6, sr_lane_id" : text;
}

static Op check_row(char *row, unsigned version) {
    const char *text = strsep(&row, "\t");
    uint32_t words[2];
    size_t count = 0;
    while (row && count < 2)
        words[count++] = strtoul(strsep(&row, "\t"), NULL, 16);

    size_t s = 0;
    while (!strstr(text, surroundings[s].mnemonic))
        s++;
    char source[256];
    snprintf(source, sizeof source, KERNEL("%s\n%s\n%s"), surroundings[s].before, text,
             surroundings[s].after);
    size_t before = surroundings[s].before[0] != 0, after = surroundings[s].after[0] != 0;

    Binary binary = binary_of(source);
    uint32_t header[8];
    memcpy(header, binary.bytes, sizeof header);
    ck_assert_msg(header[1] == version, "%s: version %u", text, header[1]);
    ck_assert_msg(header[3] == 4 * (before + count + after), "%s: wrong length", text);
    ck_assert_msg(memcmp(binary.bytes + 32 + 4 * before, words, 4 * count) == 0, "%s: words", text);

    Module module;
    Error error = {0};
    ck_assert_msg(wbin_read("t", binary.bytes, binary.size, &module, &error), "%s", error.message);
    const Instruction *instruction = &module.kernels.items[0].code.items[before];
    char printed[INSTRUCTION_TEXT_SIZE];
    format_instruction(module.kernels.items, instruction, printed);
    ck_assert_str_eq(printed, canonical(text));
    ck_assert(reassembles_to(&module, binary.bytes, binary.size));
    Op op = instruction->op;
    module_free(&module);
    free(binary.bytes);
    return op;
}

START_TEST(every_row_holds_and_every_instruction_has_one) {
    static const char *const tables[] = {SOURCE_ROOT "/tests/decode/encodings_v1.tsv",
                                         SOURCE_ROOT "/tests/decode/encodings_v2.tsv"};
    // A call's words depend on where it stands, so the tests of whole files have them.
    bool covered[OP_COUNT] = {[OP_call] = true};
    for (unsigned i = 0; i < COUNT_OF(tables); i++) {
        FILE *table = fopen(tables[i], "r");
        ck_assert_ptr_nonnull(table);
        for (char row[256]; fgets(row, sizeof row, table);)
            if (row[0] != '#')
                covered[check_row(row, i + 1)] = true;
        fclose(table);
    }
    for (Op op = 0; op < OP_COUNT; op++)
        ck_assert_msg(covered[op], "%s has no row", isa_ops[op].mnemonic);
}
END_TEST

START_TEST(only_nine_guards_decode) {
    static const int guards[16] = {
        PREDICATE_TRUE, 1, 2, 3, 0x80, 0x81, 0x82, 0x83, 0, -1, -1, -1, -1, -1, -1, -1};
    for (uint32_t bits = 0; bits < 16; bits++) {
        Instruction nop;
        Error error;
        bool ok = decode_instruction((uint32_t[]){0x3f0000f0 | bits, 0}, 1, &nop, &error);
        ck_assert_int_eq(ok ? nop.guard : -1, guards[bits]);
    }
}
END_TEST

int main(void) {
    TCase *cases = tcase_create("encodings");
    tcase_add_test(cases, every_row_holds_and_every_instruction_has_one);
    tcase_add_test(cases, only_nine_guards_decode);
    return run_suite("encodings", cases);
}
