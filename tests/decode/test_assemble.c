// Assembly text: its spellings, numbers, errors and warnings.
#include "tests/decode/modules.h"

// clang-format off
static const char *const same_meaning[][2] = {
    {KERNEL("IADD R1, r2, R3"),                     KERNEL("iadd r1, r2, r3")},
    {KERNEL("@!P1 Mov r1,SR_LANE_ID"),              KERNEL("@!p1 mov_sr r1, sr_lane_id")},
    {KERNEL("hadd r1.lo, r2.LO, r3"),               KERNEL("hadd r1, r2, r3")},
    {KERNEL("device_load_u32.cached r1, r2"),       KERNEL("device_load_u32 r1, r2")},
    {KERNEL("device_store_u8.streaming r1, r2"),    KERNEL("device_store_u8 r1, r2")},
    {KERNEL("local_load_u16.uncached r1, r2"),      KERNEL("local_load_u16 r1, r2")},
    {KERNEL("wave_shuffle_idx r1, r2, r3"),         KERNEL("wave_shuffle r1, r2, r3")},
    {KERNEL("atomic_add r1, r2, r3"),               KERNEL("atomic_add r1, r2, r3, .device")},
    {KERNEL("atomic_add r0, r3"),                   KERNEL("atomic_add r0, r3, device")},
    {KERNEL("atomic_cas r0, r3, r4"),               KERNEL("atomic_cas r0, r3, r4, .DEVICE")},
    {KERNEL("fence_acq_rel"),                       KERNEL("fence_acq_rel .device")},
    {KERNEL("dadd r6:r7, r1:r2, r3 : r4"),          KERNEL("dadd r6, r1, r3")},
    {KERNEL("device_load_u128 r8:r11, r0"),         KERNEL("device_load_u128 r8, r0")},
    {KERNEL(".workgroup_size 64"),                  KERNEL(".WORKGROUP_SIZE 0x40, 1, 1")},
    {KERNEL(".workgroup_size 8, 4"),                KERNEL(".workgroup_size 8,4,1")},
    {KERNEL(".address_bits 32"),                    KERNEL("")},
    {KERNEL("mov r3, r4"),                          KERNEL(".registers 32\nmov r3, r4")},
    {KERNEL("dsqrt r40, r0"),                       KERNEL("dsqrt r40, r0\n.registers 42")},
    {KERNEL("mma_compute r200, r201, r255"),        KERNEL(".registers 32\nmma_compute r200, r201, r255")},
    {KERNEL("call a\nhalt\na: .b: return"),         KERNEL("call .b\nhalt\n.b:\n\nreturn")},
    {KERNEL("nop ; a, \"b\nnop# 波\n;"),            KERNEL("nop\nnop")},
    {"\xef\xbb\xbf.kernel k\r\n\tnop \r\n.end",     KERNEL("nop")},
    {".kernel k ; old Mac\rnop\r.end\r",            KERNEL("nop")},
    {KERNEL("\xc2\xa0mov\xc2\xa0r1,\xc2\xa0r2"),    KERNEL("mov r1, r2")},
    {".kernel \"\\x6b\"\n.end",                     KERNEL("")},
    {".kernel größe\n.end",                         ".kernel \"größe\"\n.end"},
};

static const struct {
    const char *text;
    uint32_t bits;
} literals[] = {
    {"0", 0}, {"-0", 0}, {"+7", 7}, {"010", 10}, {"1_000", 1000}, {"-1", 0xffffffff},
    {"4294967295", 0xffffffff}, {"-2147483648", 0x80000000}, {"0xDEAD_beef", 0xdeadbeef},
    {"-0x10", 0xfffffff0}, {"0x1e5", 0x1e5}, {"0b101", 5},
    {"1.5", 0x3fc00000}, {"1.", 0x3f800000}, {".5", 0x3f000000}, {"-0.0", 0x80000000},
    {"1e3", 0x447a0000}, {"1E-3", 0x3a83126f}, {"0.1", 0x3dcccccd}, {"1_000.0", 0x447a0000},
    {"0x1.8p1", 0x40400000}, {"1e-45", 1}, {"1e-50", 0}, {"3.4028235e38", 0x7f7fffff},
    {"inf", 0x7f800000}, {"-inf", 0xff800000}, {"NaN", 0x7fc00000},
    // Just above 1 + 2^-24: rounding to a double first would make it a tie, and then 1.0.
    {"1.00000005960464477539062500001", 0x3f800001},
};

static const char *const errors[][2] = {
    {KERNEL("iad r1, r2, r3"),          "2:1: error: unknown instruction 'iad'; did you mean 'iadd'?"},
    {KERNEL("frobnicate"),              "2:1: error: unknown instruction 'frobnicate'\n"},
    {KERNEL("bra top"),                 "2:1: error: unknown instruction 'bra'; there are no jumps"},
    {KERNEL("ret"),                     "2:1: error: unknown instruction 'ret'; did you mean 'return'?"},
    {KERNEL("end"),                     "2:1: error: unknown instruction 'end'; write endif, endloop or .end"},
    {KERNEL("mov r1, sr_global_id_x"),  "2:9: error: no special register holds a global id"},
    {KERNEL("mov_imm r1, #4"),          "2:13: error: expected an operand (# starts a comment)"},
    {KERNEL("local_load_u8 r1, [r2]"),  "2:19: error: expected an operand (operands have no brackets)"},
    {KERNEL("local_load_u8 r1, r2+4"),  "2:19: error: expected a register, not 'r2+4'; an operand has no offset"},
    {KERNEL(".workgroup_size 16 16"),   "2:20: error: expected the end of the line: a size is X, Y, Z"},
    {KERNEL(".regsiters 4"),            "2:1: error: unknown directive '.regsiters'; did you mean '.registers'?"},
    {KERNEL("mov r1, sr_laneid"),       "2:9: error: expected a special register, not 'sr_laneid'; did you mean 'sr_lane_id'?"},
    {KERNEL("fence_acquire .devise"),   "2:16: error: expected a scope (wave, workgroup, device or system), not 'devise'; did"},
    {KERNEL("iadd r1, r2"),             "2:1: error: too few operands: write 'iadd rd, a, b'"},
    {KERNEL("halt r1"),                 "2:6: error: too many operands: write 'halt'"},
    {KERNEL("bfi r1,r1,r1,r1,r1,r2,r3"), "2:20: error: too many operands"},
    {KERNEL("atomic_cas r1"),           "2:1: error: too few operands: write 'atomic_cas [rd,] address, expected, new[, scope]'"},
    {KERNEL("atomic_add"),              "2:1: error: too few operands"},
    {KERNEL("iadd r1 r2, r3"),          "2:9: error: expected a comma"},
    {KERNEL("iadd r1, r2,"),            "2:13: error: expected an operand"},
    {KERNEL("nop // note"),             "2:5: error: expected an operand (comments start with ; or #)"},
    {KERNEL("iadd r1, r2, 5"),          "2:14: error: expected a register, not '5'; put a constant in a register with mov_imm"},
    {KERNEL("atomic_add r1, r2, 1"),    "2:20: error: expected a register, not '1'"},
    {KERNEL("ineg r1, sr_lane_id"),     "2:10: error: expected a register, not 'sr_lane_id'; read a special"},
    {KERNEL("mov r256, r0"),            "2:5: error: there is no r256"},
    {KERNEL("mov r4294967297, r0"),     "2:5: error: there is no r4294967297"},
    {KERNEL("hadd r1, r2.hi, r3"),      "2:10: error: the high half of a register has no encoding; shift"},
    {KERNEL("mov r1, !r2"),             "2:9: error: only a predicate that is read can be negated"},
    {KERNEL("icmp_eq !p1, r1, r2"),     "2:9: error: only a predicate that is read can be negated"},
    {KERNEL("icmp_eq p4, r1, r2"),      "2:9: error: expected a predicate, p0 to p3, not 'p4'"},
    {KERNEL("@r1 nop"),                 "2:2: error: expected a predicate"},
    {KERNEL("@p1"),                     "2:4: error: expected an instruction"},
    {KERNEL("atomic_add r0, r1, r2"),   "2:12: error: an atomic cannot return its old value in r0"},
    {KERNEL("device_load_u8 r1, r2:r4"), "2:20: error: this operand is 2 registers in a row: r2:r3"},
    {KERNEL("local_load_u8 r1, r2:r3"), "2:19: error: this operand is a single register"},
    {KERNEL("local_load_u128 r4:r5, r0"), "2:17: error: this operand is 4 registers in a row: r4:r7"},
    {KERNEL("iadd.cached r1, r2, r3"),  "2:5: error: iadd takes no suffix"},
    {KERNEL("local_load_u8.hot r1, r2"), "2:14: error: the cache hints are"},
    {KERNEL("mov_imm r1, 4294967296"),  "2:13: error: 4294967296 does not fit in 32 bits"},
    {KERNEL("mov_imm r1, -2147483649"), "2:13: error: -2147483649 does not fit"},
    {KERNEL("mov_imm r1, 0x10000000000000001"), "2:13: error: 0x10000000000000001 does not fit"},
    {KERNEL("mov_imm r1, 1e39"),        "2:13: error: 1e39 is too large for an f32"},
    {KERNEL("mov_imm r1, 1.5.2"),       "2:13: error: expected a number"},
    {KERNEL("mov_imm r1, 0x"),          "2:13: error: expected a number"},
    {KERNEL("mov_imm r1, _1"),          "2:13: error: expected a number"},
    {KERNEL("mov_imm r1, 1,5"),         "2:15: error: too many operands"},
    {KERNEL(".registers -1"),           "2:12: error: expected a whole number"},
    {KERNEL(".registers 8.0"),          "2:12: error: expected a whole number"},
    {KERNEL(".registers 8\n.registers 8"), "3:1: error: this kernel already has .registers"},
    {KERNEL(".workgroup_size 4, 0"),    "2:20: error: a workgroup's size cannot be 0"},
    {KERNEL(".workgroup_size 1,1,1,1"), "2:22: error: expected the end of the line"},
    {KERNEL(".address_bits 48"),        "2:15: error: addresses have 32 or 64 bits"},
    {KERNEL(".param x f32"),            "2:10: error: expected a colon"},
    {KERNEL(".param x: b32"),           "2:11: error: expected a type"},
    {KERNEL(".param x: f32[4]"),        "2:15: error: expected ']'"},
    {KERNEL(".line 3"),                 "2:1: error: .line needs a .source"},
    {KERNEL("") ".source \"a\"",        "4:1: error: .source stands once"},
    {KERNEL("call hlper\nhelper:"),     "2:6: error: undefined label 'hlper'; did you mean 'helper'?"},
    {KERNEL("call f") ".kernel g\nf:\n.end", "2:6: error: the label 'f' is in kernel 'g'"},
    {KERNEL("f:\nf:"),                  "3:1: error: this kernel already has a label 'f'"},
    {KERNEL(".kernel g"),               "2:1: error: .kernel cannot stand inside a kernel; is .end missing?"},
    {".kernel k\nnop",                  "1:9: error: this kernel has no .end"},
    {".kernel\n.end",                   "1:8: error: expected the kernel's name"},
    {".kernel \"k\n.end",               "1:9: error: this string has no closing quote"},
    {".kernel \"a\\x00\"\n.end",        "1:11: error: the escapes are"},
    {"nop",                             "1:1: error: this instruction is outside any kernel"},
    {"f:",                              "1:1: error: this label is outside any kernel"},
    {".end",                            "1:1: error: .end is outside any kernel"},
    {"\xef\xbb\xbf.kernel k\r\n\r\n x", "3:2: error: unknown instruction 'x'"},
};

// Each text gives this one warning, or none.
static const char *const warnings[][2] = {
    {KERNEL("@p2 nop\n@p2 nop"),                          "2:1: warning: p2 is never set"},
    {KERNEL("select r1, !p1, r2, r3"),                    "2:12: warning: p1 is never set"},
    {KERNEL("wave_any p1, p1\n@p1 nop"),                  ""},
    {KERNEL(".param a: u32\niadd r2, r0, r1"),            "3:14: warning: r1 is not a parameter"},
    {KERNEL(".param a: f64\niadd r2, r0, r1"),            ""},
    {KERNEL("iadd r2, r0, r1"),                           ""},
    {KERNEL("mov_imm r1, 2\nfmul r2, r0, r1"),            "3:14: warning: r1 holds the integer 2"},
    {KERNEL("mov_imm r1, 2.0\nfmul r2, r0, r1"),          ""},
    {KERNEL("mov_imm r1, 0x2\nfmul r2, r0, r1"),          ""},
    {KERNEL("mov_imm r1, 0\nfmul r2, r0, r1"),            ""},
    {KERNEL("mov_imm r1, 2\ncvt_f32_i32 r1, r1\nfneg r2, r1"), ""},
    {KERNEL("mov_imm r1, 2.0\nhadd r2, r0, r1"),          "3:14: warning: r1 holds an f32 from mov_imm and is read as f16"},
    {KERNEL("mov_imm r4, 2.0\ndadd r2, r0, r4"),          "3:14: warning: r4 holds an f32 from mov_imm and is read as f64"},
    {KERNEL("mov_imm r1, 0x4000\nhadd r2, r0, r1"),       ""},
    {KERNEL("mov_imm r1, 2.0\ncvt_f16_f32 r1, r1\nhadd r2, r0, r1"), ""},
    {KERNEL("halt\nnop\nnop"),                            "3:1: warning: this code is unreachable"},
    {KERNEL("call f\nhalt\nf: return"),                   ""},
    {KERNEL("loop\nloop\nbreak\nendloop\nendloop"),       "2:1: warning: this loop never ends"},
    {KERNEL("loop\nloop\nhalt\nendloop\nendloop"),        ""},
};
// clang-format on

START_TEST(spellings_give_the_same_bytes) {
    Binary a = binary_of(same_meaning[_i][0]), b = binary_of(same_meaning[_i][1]);
    ck_assert_uint_eq(a.size, b.size);
    ck_assert_mem_eq(a.bytes, b.bytes, a.size);
    free(a.bytes);
    free(b.bytes);
}
END_TEST

START_TEST(literals_have_their_bits) {
    for (size_t i = 0; i < COUNT_OF(literals); i++) {
        char text[128];
        snprintf(text, sizeof text, KERNEL("mov_imm r1, %s"), literals[i].text);
        Module module = must_assemble(text);
        uint32_t bits = module.kernels.items[0].code.items[0].operands[1];
        ck_assert_msg(bits == literals[i].bits, "%s gave %08x", literals[i].text, bits);
        module_free(&module);
    }
}
END_TEST

START_TEST(errors_name_their_place_and_cause) {
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        must_refuse(errors[i][0], errors[i][1]);
}
END_TEST

static void check_warning(void *context, const char *message) {
    const char **expected = context;
    ck_assert_msg(**expected && strstr(message, *expected), "unexpected: %s", message);
    *expected = "";
}

START_TEST(warnings_are_given_once_and_only_when_due) {
    const char *text = warnings[_i][0], *expected = warnings[_i][1];
    AssemblyOptions options = {.warn = check_warning, .context = &expected};
    Module module;
    Error error;
    ck_assert(assemble_with((Source){"t", text, strlen(text)}, &options, &module, &error));
    ck_assert_str_eq(expected, "");
    module_free(&module);
}
END_TEST

START_TEST(text_keeps_its_lines_and_need_not_end_in_nul) {
    static const char text[] =
        "; one\r\n.kernel k\r\nmov_imm r1, 1\r\n\r\ncall f\r\nf:\r\n.endless";
    Module module;
    Error error;
    ck_assert(assemble("name", text, strlen(text) - strlen("less"), &module, &error));
    ck_assert_str_eq(module.source_name, "name");
    const Instruction *code = module.kernels.items[0].code.items;
    ck_assert(code[0].line == 3 && code[0].pc == 0);
    ck_assert(code[1].line == 5 && code[1].pc == 8 && code[1].operands[0] == 2);
    module_free(&module);
}
END_TEST

int main(void) {
    TCase *cases = tcase_create("assemble");
    tcase_add_loop_test(cases, spellings_give_the_same_bytes, 0, COUNT_OF(same_meaning));
    tcase_add_test(cases, literals_have_their_bits);
    tcase_add_test(cases, errors_name_their_place_and_cause);
    tcase_add_loop_test(cases, warnings_are_given_once_and_only_when_due, 0, COUNT_OF(warnings));
    tcase_add_test(cases, text_keeps_its_lines_and_need_not_end_in_nul);
    return run_suite("assemble", cases);
}
