// Whole .wbin files, against bytes written out from spec/wbin.md, and every way to damage them.
#include "tests/decode/modules.h"
#include "tests/decode/round_trip.h"

#define TWO_KERNELS                                                                                \
    ".kernel ab\n.registers 8\n.workgroup_size 64, 2\n.local_memory 1024\n"                        \
    "mov_imm r3, 1.5\nhalt\n.end\n"                                                                \
    ".kernel c\ncall f\nhalt\nf: atomic_add r4, r0, r3, .device\nreturn\n.end\n"

// clang-format off
#define W(word) (word) & 0xff, (word) >> 8 & 0xff, (word) >> 16 & 0xff, (word) >> 24
#define TWO_KERNELS_CODE \
    W(0x41030010), W(0x3fc00000), W(0x3f000090), \
    W(0x3f000070), W(24), W(0x3f000090), W(0x3d040000), W(0x03000002), W(0x3f000080)

static const uint8_t named[] = {
    'W', 'A', 'V', 'E', 1, 0, 0, 0, W(32), W(36), W(68), W(5), W(73), W(68),
    TWO_KERNELS_CODE,
    'a', 'b', 0, 'c', 0,
    W(2),
    W(68), W(8), W(1024), W(64), W(2), W(1), W(0), W(12),
    W(71), W(32), W(0), W(0), W(0), W(0), W(12), W(24),
};

static const uint8_t stripped[] = {
    'W', 'A', 'V', 'E', 1, 0, 0, 0, W(32), W(36), W(0), W(0), W(68), W(68),
    TWO_KERNELS_CODE,
    W(2),
    W(0), W(8), W(1024), W(64), W(2), W(1), W(0), W(12),
    W(0), W(32), W(0), W(0), W(0), W(0), W(12), W(24),
};

static const uint8_t empty[] = {
    'W', 'A', 'V', 'E', 1, 0, 0, 0, W(32), W(0), W(32), W(2), W(34), W(36),
    'k', 0,
    W(1), W(32), W(32), W(0), W(0), W(0), W(0), W(0), W(0),
};

static const uint8_t extended[] = {
    'W', 'A', 'V', 'E', 2, 0, 0, 0, W(32), W(8), W(40), W(4), W(44), W(109),
    W(0x3f0000f0), W(0x3f000090),
    'a', ' ', '"', 0,
    W(1), W(40), W(32), W(0), W(0), W(0), W(0), W(0), W(8),
    W(1), W(0), W(4), 'k', '\n', '\\', 0,
    W(2), W(0), W(4), W(3),
    W(3), W(0), W(9), 0x88, 'x', 0, 0x00, 'n', 0, 0x09, 'd', 0,
    W(4), W(0), W(8), W(0), W(300),
};

static const struct {
    const char *text;
    const uint8_t *bytes;
    size_t size;
} files[] = {
    {TWO_KERNELS, named, sizeof named},
    {".no_symbols\n" TWO_KERNELS, stripped, sizeof stripped},
    {KERNEL(""), empty, sizeof empty},
    {".source \"k\\x0a\\\\\"\n.kernel \"a \\\"\"\n.workgroup_resizable\n.address_bits 64\n"
     ".param x: f32[]\n.param n: u8\n.param d: f64\nnop\n.line 300\nhalt\n.end",
     extended, sizeof extended},
};

// One word replaced in one of the files.
static const struct {
    size_t file, offset;
    uint32_t word;
    const char *message;
} damage[] = {
    {0, 0,   0x464c457f, "f: not a .wbin file"},
    {0, 4,   3,          "f: unsupported .wbin version 3"},
    {0, 4,   2,          "f: the header says version 2, but the module needs only version 1"},
    {0, 4,   0x10001,    "f: the header sets reserved flags 0x0001"},
    {0, 8,   36,         "f: the header puts the code section at offset 36, not 32"},
    {0, 12,  0xffffffff, "f: truncated: the code section ends at offset 4294967327"},
    {0, 28,  64,         "f: 4 stray bytes follow the metadata"},
    {0, 32,  0xff000000, "f: kernel 'ab', pc=0x0000: no instruction has opcode 0xff and modifier 0"},
    {0, 32,  0x41080010, "f: kernel 'ab', pc=0x0000: r8 is beyond the kernel's .registers 8"},
    {0, 40,  0x3f010090, "f: kernel 'ab', pc=0x0008: halt sets reserved bits 0x00010000 of word 0"},
    {0, 40,  0x3f000098, "f: kernel 'ab', pc=0x0008: this halt needs .wbin version 2"},
    {0, 40,  0x00000000, "f: kernel 'ab', pc=0x0008: the code ends before the second word of iadd"},
    {0, 40,  0x3f000020, "f: kernel 'ab', pc=0x0008: endif has no matching if"},
    {0, 40,  0x41001420, "f: kernel 'ab', pc=0x0008: there is no special register 20"},
    {0, 40,  0x3e040160, "f: kernel 'ab', pc=0x0008: there is no p4"},
    {0, 48,  28,         "f: kernel 'c', pc=0x0000: the target of this call is not an instruction"},
    {0, 48,  0,          "f: kernel 'c', pc=0x0000: the target of this call is not an instruction"},
    {0, 48,  40,         "f: kernel 'c', pc=0x0000: the target of this call is not an instruction"},
    {0, 48,  12,         "f: kernel 'c', pc=0x0000: this call can reach itself"},
    {0, 60,  0x03050002, "f: kernel 'c', pc=0x000c: atomic_add has a stray rs3, which is how the "
                         "original assembler miswrites compare-and-swap; reassemble"},
    {0, 69,  0x63636362, "f: kernel 0: the name at offset 68 has no terminating NUL"},
    {0, 73,  0,          "f: the module holds no kernel"},
    {0, 73,  1,          "f: 24 bytes of code and 2 of symbols belong to no kernel"},
    {0, 73,  0xffffffff, "f: the metadata counts 4294967295 kernels, but holds 2"},
    {0, 77,  69,         "f: kernel 0: its name is at offset 69, not 68"},
    {0, 81,  0xffffffff, "f: kernel 'ab': a thread has at most 256 registers"},
    {0, 93,  0,          "f: kernel 'ab': a workgroup has 1 to 1024 threads, not 64 x 0 x 1"},
    {0, 105, 10,         "f: kernel 'ab': its 10 bytes of code are not whole words"},
    {0, 133, 16,         "f: kernel 'c': its code is at offset 16, not 12"},
    {1, 72,  68,         "f: kernel 0: it has a name offset in a file without symbols"},
    {3, 4,   1,          "f: 73 stray bytes follow the last kernel's metadata"},
    {3, 32,  0x3e004150, "f: kernel 'a \"', pc=0x0000: there is no p65"},
    {3, 96,  9,          "f: the metadata record at offset 96 has the unknown tag 9"},
    {3, 100, 1,          "f: the metadata record at offset 96 is damaged"},
    {3, 108, 4,          "f: a kernel's flags are damaged"},
    {3, 108, 0,          "f: metadata records are repeated, padded, missing or out of order"},
    {3, 124, 0x0000780a, "f: a parameter has the unknown type 0x0a"},
};
// clang-format on

START_TEST(text_gives_exactly_these_bytes) {
    Binary binary = binary_of(files[_i].text);
    ck_assert_uint_eq(binary.size, files[_i].size);
    ck_assert_mem_eq(binary.bytes, files[_i].bytes, binary.size);
    free(binary.bytes);

    Module module;
    Error error = {0};
    ck_assert_msg(wbin_read("f", files[_i].bytes, files[_i].size, &module, &error), "%s",
                  error.message);
    ck_assert(reassembles_to(&module, files[_i].bytes, files[_i].size));
    module_free(&module);
}
END_TEST

// On the heap and exactly as long, so that sanitizers see a read past the end.
static uint8_t *copy_of(size_t file, size_t size) {
    uint8_t *copy = malloc(size ? size : 1);
    ck_assert_ptr_nonnull(copy);
    return memcpy(copy, files[file].bytes, size);
}

static void must_not_load(uint8_t *bytes, size_t size, const char *start) {
    Module module;
    Error error;
    ck_assert_msg(!wbin_read("f", bytes, size, &module, &error), "no '%s'", start);
    ck_assert_int_eq(error.status, STATUS_BAD_INPUT);
    ck_assert_msg(strstr(error.message, start) == error.message, "wanted %s\ngot %s", start,
                  error.message);
    free(bytes);
}

START_TEST(every_truncation_is_called_one) {
    for (size_t size = 0; size < files[_i].size; size++)
        must_not_load(copy_of(_i, size), size, "f: truncated: ");
}
END_TEST

START_TEST(damage_is_named) {
    for (size_t i = 0; i < COUNT_OF(damage); i++) {
        size_t size = files[damage[i].file].size;
        uint8_t *bytes = copy_of(damage[i].file, size);
        memcpy(bytes + damage[i].offset, &damage[i].word, sizeof damage[i].word);
        must_not_load(bytes, size, damage[i].message);
    }
}
END_TEST

START_TEST(any_changed_byte_is_refused_or_round_trips) {
    size_t size = files[_i].size, loaded = 0;
    uint8_t *bytes = copy_of(_i, size);
    for (size_t offset = 0; offset < size; offset++) {
        // The last step restores the byte.
        for (unsigned step = 0; step < 256; step++) {
            bytes[offset]++;
            Module module;
            Error error;
            if (!wbin_read("f", bytes, size, &module, &error))
                continue;
            if (!reassembles_to(&module, bytes, size))
                ck_abort_msg("offset %zu, byte %02x", offset, bytes[offset]);
            module_free(&module);
            loaded++;
        }
    }
    ck_assert_uint_gt(loaded, size);
    free(bytes);
}
END_TEST

int main(void) {
    TCase *cases = tcase_create("wbin");
    tcase_add_loop_test(cases, text_gives_exactly_these_bytes, 0, COUNT_OF(files));
    tcase_add_loop_test(cases, every_truncation_is_called_one, 0, COUNT_OF(files));
    tcase_add_test(cases, damage_is_named);
    tcase_add_loop_test(cases, any_changed_byte_is_refused_or_round_trips, 0, COUNT_OF(files));
    return run_suite("wbin", cases);
}
