// The verifier's rules, at and just past each limit.
#include "tests/decode/modules.h"

// clang-format off
static const char *const valid[] = {
    KERNEL(".registers 0\nhalt"),
    KERNEL(".registers 256\nmov r255, r0\ndsqrt r254, r1\nlocal_load_u128 r252, r0"),
    KERNEL(".registers 2\nmma_load_a r200, r0, r1\nmma_store_c r0, r1, r255\natomic_add r0, r1"),
    KERNEL(".registers 4\n.address_bits 64\n.param a: u8[]\n.param b: f64"),
    KERNEL(".workgroup_size 16, 8, 8\n.local_memory 262144"),
    KERNEL("loop\nif p1\n@p2 break p3\nelse\ncontinue\nendif\nendloop"),
    KERNEL("call end\nend:"),
    KERNEL("call f\nf: call g\ng: nop"),
    KERNEL("call f\nhalt\nf: if p1\nreturn\nelse\nreturn\nendif\ng: call f"),
    KERNEL("call f\nhalt\nf: loop\nreturn\nbreak\nendloop\ncall f"),
    KERNEL("call f\nhalt\nf: loop\nbreak\ncall f\nendloop"),
    KERNEL("halt\nf: call f"),
    KERNEL("call f\nf:") ".kernel g\ncall f\nf:\n.end",
};

static const char *const invalid[][2] = {
    {KERNEL("else"),                             "2:1: error: else has no matching if"},
    {KERNEL("endif"),                            "2:1: error: endif has no matching if"},
    {KERNEL("endloop"),                          "2:1: error: endloop has no matching loop"},
    {KERNEL("nop\nif p1"),                       "3:1: error: this if has no endif"},
    {KERNEL("loop\nif p1\nendif"),               "2:1: error: this loop has no endloop"},
    {KERNEL("if p1\nelse\nelse\nendif"),         "4:1: error: this if already has an else"},
    {KERNEL("loop\nif p1\nendloop\nendif"),      "4:1: error: endloop does not match the open if"},
    {KERNEL("if p1\nloop\nelse"),                "4:1: error: else does not match the open loop"},
    {KERNEL("if p1\nbreak\nendif"),              "3:1: error: break is outside any loop"},
    {KERNEL("loop\ncall f\nendloop\nf: continue"), "5:4: error: continue is outside any loop"},
    {KERNEL("@p1 if p2\nendif"),                 "2:1: error: if cannot have a guard"},
    {KERNEL("if p2\n@p0 else\nendif"),           "3:1: error: else cannot have a guard"},
    {KERNEL("if p2\n@!p1 endif"),                "3:1: error: endif cannot have a guard"},
    {KERNEL("@p1 loop\nendloop"),                "2:1: error: loop cannot have a guard"},
    {KERNEL("loop\n@p1 endloop"),                "3:1: error: endloop cannot have a guard"},
    {KERNEL(".registers 4\nmov r1, r4\nmov r9, r0"), "3:9: error: r4 is beyond the kernel's .registers 4; it needs 10"},
    {KERNEL(".registers 4\ndsqrt r3, r0"),       "3:7: error: r4 is beyond"},
    {KERNEL(".registers 4\nlocal_store_u128 r0, r1"), "3:22: error: r4 is beyond"},
    {KERNEL(".registers 4\ndevice_load_u8 r0, r3:r4"), "3:20: error: r4 is beyond"},
    {KERNEL(".registers 4\natomic_add r4, r0, r1"), "3:12: error: r4 is beyond"},
    {KERNEL("dsqrt r0, r255"),                   "2:11: error: this needs r256"},
    {KERNEL(".registers 2\n.param a: u32\n.param b: f64"), "4:8: error: r2 is beyond"},
    {KERNEL(".param a: u32\n.param a: f32"),     "3:8: error: there is already a parameter 'a'"},
    {KERNEL(".registers 257"),                   "2:12: error: a thread has at most 256 registers"},
    {KERNEL(".local_memory 262145"),             "2:15: error: a workgroup has at most 262144 bytes"},
    {KERNEL(".workgroup_size 1025"),             "2:17: error: a workgroup has 1 to 1024 threads"},
    {KERNEL(".workgroup_size 32, 32, 2"),        "2:17: error: a workgroup has 1 to 1024 threads"},
    {KERNEL(".workgroup_size 0xffffffff, 0xffffffff"), "2:17: error: a workgroup has 1 to 1024"},
    {KERNEL("") KERNEL(""),                      "4:9: error: there is already a kernel 'k'"},
    {".kernel \"\"\n.end",                       "1:9: error: a name has 1 to 4096 bytes"},
    {".kernel \"a\\x1b\"\n.end",                 "1:9: error: a name cannot hold a control character"},
    {KERNEL("call f\nif p1\nf: nop\nendif"),     "2:1: error: the target of this call is inside"},
    {KERNEL("call f\nloop\nbreak\nf: endloop"),  "2:1: error: the target of this call is inside"},
    {KERNEL("f: call f"),                        "2:4: error: this call can reach itself"},
    {KERNEL("call f\nhalt\nf: call g\nreturn\ng: call f"), "6:4: error: this call can reach itself"},
    {KERNEL("call g\nhalt\nf: nop\ng: call f"),  "5:4: error: this call can reach itself"},
    {KERNEL("f: @p1 return\ncall f"),            "3:1: error: this call can reach itself"},
    {KERNEL("f: if p1\nreturn\nendif\ncall f"),  "5:1: error: this call can reach itself"},
    {KERNEL("f: if p1\nelse\nreturn\nendif\ncall f"), "6:1: error: this call can reach itself"},
    {KERNEL("f: loop\nif p1\nbreak\nendif\nendloop\ncall f"), "7:1: error: this call can reach itself"},
};
// clang-format on

static void must_accept(const char *text) {
    Module module = must_assemble(text);
    module_free(&module);
}

START_TEST(valid_kernels_pass) {
    for (size_t i = 0; i < COUNT_OF(valid); i++)
        must_accept(valid[i]);
}
END_TEST

START_TEST(invalid_kernels_are_refused) {
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        must_refuse(invalid[i][0], invalid[i][1]);
}
END_TEST

// A kernel that `write` fills is valid for `limit`, and refused for one more.
static void check_limit(void (*write)(FILE *, unsigned), unsigned limit, const char *refusal) {
    for (unsigned size = limit; size <= limit + 1; size++) {
        char *text;
        size_t length;
        FILE *stream = open_memstream(&text, &length);
        ck_assert_ptr_nonnull(stream);
        fputs(".kernel k\n", stream);
        write(stream, size);
        fputs(".end\n", stream);
        fclose(stream);
        if (size == limit)
            must_accept(text);
        else
            must_refuse(text, refusal);
        free(text);
    }
}

static void write_nest(FILE *stream, unsigned depth) {
    for (unsigned i = 0; i < depth; i++)
        fputs(i % 2 ? "loop\n" : "if p1\n", stream);
    while (depth--)
        fputs(depth % 2 ? "endloop\n" : "endif\n", stream);
}

// Each function calls the next twice, so there are 2^depth paths.
static void write_call_tree(FILE *stream, unsigned depth) {
    for (unsigned i = 1; i <= depth; i++)
        fprintf(stream, "call f%u\ncall f%u\nreturn\nf%u:\n", i, i, i);
}

// The innermost function is met first, so that no walk is deep.
static void write_calls_bottom_up(FILE *stream, unsigned depth) {
    for (unsigned i = 0; i < depth; i++)
        fprintf(stream, "call f%u\n", i);
    fputs("f0: return\n", stream);
    for (unsigned i = 1; i < depth; i++)
        fprintf(stream, "f%u: call f%u\nreturn\n", i, i - 1);
}

static void write_parameters(FILE *stream, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        fprintf(stream, ".param a%u: u32\n", i);
}

START_TEST(limits_are_exact) {
    check_limit(write_nest, 256, "258:1: error: if and loop nest more than 256 deep");
    check_limit(write_call_tree, 64, "258:1: error: calls nest more than 64 deep");
    check_limit(write_calls_bottom_up, 64, "194:6: error: calls nest more than 64 deep");
    check_limit(write_parameters, 256, "258:8: error: a kernel has at most 256 parameters");
}
END_TEST

// Random kernels, judged again by following every path the plain way.
enum { PIECES = 8 };
static const struct {
    const char *text; // a call's label follows it, and then `after`
    const char *after;
    bool calls, falls_through;
} pieces[] = {
    {"nop", NULL, false, true},
    {"return", NULL, false, false},
    {"@p1 halt", NULL, false, true},
    {"if p1\nhalt\nelse\nreturn\nendif", NULL, false, false},
    {"loop\nbreak p1\nendloop", NULL, false, true},
    {"loop\nloop\nbreak\nendloop\nendloop", NULL, false, false},
    {"call", "", true, true},
    {"if p1\ncall", "return\nendif", true, true},
    {"loop\ncall", "continue\nbreak\nendloop", true, false},
    {"if p1\nreturn\ncall", "endif", false, true},
};

typedef struct {
    unsigned piece, target;
} Choice;

// Without recursion, no path holds more calls than there are pieces.
static bool recurses(const Choice choices[PIECES], unsigned at, unsigned level) {
    for (; at < PIECES && level <= PIECES; at++) {
        if (pieces[choices[at].piece].calls && recurses(choices, choices[at].target, level + 1))
            return true;
        if (!pieces[choices[at].piece].falls_through)
            break;
    }
    return level > PIECES;
}

START_TEST(recursion_is_found_exactly_where_it_can_be_reached) {
    unsigned seed = 1, recursive = 0, rounds = 3000;
    for (unsigned round = 0; round < rounds; round++) {
        Choice choices[PIECES];
        char text[1024] = ".kernel k\n";
        FILE *stream = fmemopen(text, sizeof text, "a");
        for (unsigned i = 0; i < PIECES; i++) {
            choices[i].piece = rand_r(&seed) % COUNT_OF(pieces);
            choices[i].target = rand_r(&seed) % (PIECES + 1);
            fprintf(stream, "f%u: %s", i, pieces[choices[i].piece].text);
            if (pieces[choices[i].piece].after)
                fprintf(stream, " f%u\n%s", choices[i].target, pieces[choices[i].piece].after);
            fputc('\n', stream);
        }
        fprintf(stream, "f%d:\n.end", PIECES);
        fclose(stream);

        Module module;
        Error error;
        bool refused = !try_assemble(text, &module, &error);
        ck_assert_msg(refused == recurses(choices, 0, 0), "%s", text);
        ck_assert(!refused || strstr(error.message, "recursion"));
        recursive += refused;
        module_free(&module);
    }
    ck_assert(recursive > rounds / 10 && recursive < rounds * 9 / 10);
}
END_TEST

int main(void) {
    TCase *cases = tcase_create("verify");
    tcase_add_test(cases, valid_kernels_pass);
    tcase_add_test(cases, invalid_kernels_are_refused);
    tcase_add_test(cases, limits_are_exact);
    tcase_add_test(cases, recursion_is_found_exactly_where_it_can_be_reached);
    return run_suite("verify", cases);
}
