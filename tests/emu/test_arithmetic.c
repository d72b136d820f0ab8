// Lane arithmetic: the table of values, and every instruction against the model.
#include <fenv.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "conformance/fuzz/format.h"
#include "conformance/fuzz/random.h"
#include "tests/emu/apply.h"
#include "tests/emu/harness.h"
#include "tests/suite.h"

enum { RANDOM_ROWS = 4096, MAX_ROWS = EDGE_COUNT * EDGE_COUNT * EDGE_COUNT + RANDOM_ROWS };

static Sources rows[MAX_ROWS];
static uint64_t expected[MAX_ROWS], results[MAX_ROWS];

static void expect_results(const Application *application) {
    Vectors vectors[3];
    for (unsigned v = available_vectors(vectors); v-- > 0;) {
        apply(application, vectors[v], results);
        for (uint32_t i = 0; i < application->count; i++) {
            if (results[i] == expected[i])
                continue;
            Sources in = applied_sources(application, i);
            const Place *places = application->places;
            ck_abort_msg("%s of %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " is %" PRIx64
                         ", not %" PRIx64 " (places %d %d %d %d, vectors %d)",
                         isa_ops[application->op].mnemonic, in.at[0], in.at[1], in.at[2], in.at[3],
                         results[i], expected[i], places[0], places[1], places[2], places[3],
                         vectors[v]);
        }
    }
}

static void ask_model(const Application *application) {
    for (uint32_t i = 0; i < application->count; i++)
        expected[i] = model_lane(application->op, applied_sources(application, i));
}

// The digits of `choice` are the places of the operands.
static Application placed(Op op, unsigned choice, const Sources *first, uint32_t count) {
    Application application = {.op = op, .rows = first, .count = count};
    for (unsigned i = 0; i < MAX_SOURCES; i++, choice /= PLACE_COUNT)
        application.places[i] = (Place)(choice % PLACE_COUNT);
    return application;
}

static unsigned place_choices(Op op) {
    unsigned choices = 1;
    for (unsigned i = 0; i < source_count(op); i++)
        choices *= PLACE_COUNT;
    return choices;
}

static void check_table_row(char *line) {
    const char *mnemonic = strsep(&line, "\t");
    char *operands = strsep(&line, "\t");
    ck_assert_ptr_nonnull(line);
    Op op = 0;
    while (op < OP_COUNT && strcmp(isa_ops[op].mnemonic, mnemonic) != 0)
        op++;
    ck_assert_int_lt(op, OP_COUNT);
    Sources sources = {0};
    for (unsigned i = 0; i < source_count(op); i++)
        sources.at[i] = strtoull(operands, &operands, 16);
    uint64_t canonical_nan = format_of(isa_ops[op].operands[0].type).sign - 1;
    uint64_t value = strncmp(line, "nan", 3) == 0 ? canonical_nan : strtoull(line, NULL, 16);

    ck_assert_msg(model_lane(op, sources) == value, "the model is wrong about %s", mnemonic);
    for (unsigned i = 0; i < APPLY_WORKGROUP; i++) {
        rows[i] = sources;
        expected[i] = value;
    }
    for (unsigned choice = 0; choice < place_choices(op); choice++) {
        Application application = placed(op, choice, rows, APPLY_WORKGROUP);
        expect_results(&application);
    }
}

START_TEST(table_of_values_holds_wherever_operands_come_from) {
    FILE *table = fopen(SOURCE_ROOT "/tests/emu/values.tsv", "r");
    ck_assert_ptr_nonnull(table);
    unsigned count = 0;
    for (char line[256]; fgets(line, sizeof line, table);) {
        if (line[0] != '#') {
            check_table_row(line);
            count++;
        }
    }
    ck_assert_int_eq(fclose(table), 0);
    ck_assert_uint_eq(count, 72);
}
END_TEST

// Operands for a * b + c on which rounding twice goes wrong.
static Sources rounding_trap(Random *random, Format f) {
    uint64_t sign = one_in(random, 2) ? f.sign : 0, fraction = random_bits(random) % f.unit;
    if (one_in(random, 2)) // the product is a tie, and c is tiny
        return (Sources){{f.one | f.unit / 2, f.one | fraction | 1, sign | (1 + below(random, 3))}};
    // The product is just short of half a unit in c's last place.
    uint64_t exponent = (uint64_t)(f.fraction_bits + 1) * f.unit;
    return (Sources){{sign | (f.one + 1), f.one - 2, f.one + exponent + fraction}};
}

static Sources random_row(Random *random, Op op) {
    Type type = isa_ops[op].operands[1].type;
    bool is_float = isa_types[type].is_float;
    Sources row = {0};
    for (unsigned i = 0; i < source_count(op); i++)
        row.at[i] = random_operand(random, type);
    if (!one_in(random, 3))
        return row;
    if (is_float && source_count(op) == 3) {
        row = rounding_trap(random, format_of(type));
        Sources high = rounding_trap(random, format_of(type));
        for (unsigned i = 0; is_packed(type) && i < 3; i++)
            row.at[i] |= high.at[i] << 16;
    } else if (is_float) { // neighbours, which cancel
        row.at[1] = row.at[0] ^ below(random, 4) ^ (one_in(random, 2) ? format_of(type).sign : 0);
    } else if (source_count(op) == 2) { // at or beside a multiple
        row.at[0] -= row.at[1] ? row.at[0] % row.at[1] : 0;
        row.at[0] = (uint32_t)(row.at[0] + below(random, 3) - 1);
    }
    return row;
}

// Random rows, then every combination of edges in the first three operands.
static uint32_t fill_rows(Random *random, Op op) {
    uint32_t edges = 1;
    for (unsigned i = 0; i < source_count(op) && i < 3; i++)
        edges *= EDGE_COUNT;
    uint32_t count =
        RANDOM_ROWS + (edges + APPLY_WORKGROUP - 1) / APPLY_WORKGROUP * APPLY_WORKGROUP;
    for (uint32_t row = 0; row < count; row++)
        rows[row] = random_row(random, op);
    for (uint32_t row = 0; row < edges; row++)
        for (uint32_t i = 0, rest = row; i < 3; i++, rest /= EDGE_COUNT)
            rows[RANDOM_ROWS + row].at[i] =
                edge_operand(isa_ops[op].operands[1].type, rest % EDGE_COUNT);
    return count;
}

START_TEST(instruction_agrees_with_the_model) {
    Op op = (Op)_i;
    Random random = {op};
    uint32_t count = fill_rows(&random, op);
    Application application = placed(op, 0, rows, count);
    ask_model(&application);
    expect_results(&application);

    // An operand that all lanes share takes other paths, a divisor most of all.
    unsigned rounds = isa_ops[op].unit == UNIT_DIVIDE ? 400 : 64;
    for (unsigned round = 0; round < rounds; round++) {
        const Sources *first = rows + below(&random, count - 2 * APPLY_WORKGROUP);
        application = placed(op, below(&random, place_choices(op)), first, 2 * APPLY_WORKGROUP);
        ask_model(&application);
        expect_results(&application);
    }
}
END_TEST

START_TEST(sixteen_bit_floats_widen_exactly) {
    for (uint32_t base = 0; base < 65536; base += RANDOM_ROWS) {
        for (uint32_t i = 0; i < RANDOM_ROWS; i++)
            rows[i].at[0] = base + i;
        Application application =
            placed(_i ? OP_cvt_f32_bf16 : OP_cvt_f32_f16, 0, rows, RANDOM_ROWS);
        ask_model(&application);
        expect_results(&application);
    }
}
END_TEST

static void flush_subnormals(void) {
#if defined __x86_64__
    _mm_setcsr(_mm_getcsr() | 0x8040);
#elif defined __aarch64__
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | 1 << 24));
#endif
}

START_TEST(callers_floating_point_mode_changes_nothing) {
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    Random random = {(uint64_t)_i};
    for (Op op = 0; op < OP_COUNT; op++) {
        if (isa_ops[op].op_class != CLASS_FLOAT || !is_lane_arithmetic(op))
            continue;
        for (unsigned round = 0; round < 6; round++) {
            for (unsigned row = 0; row < 4 * APPLY_WORKGROUP; row++)
                rows[row] = random_row(&random, op);
            // All operands in one place, so that constants fold and scalars stay scalars.
            Application application = {.op = op, .rows = rows, .count = 4 * APPLY_WORKGROUP};
            for (unsigned i = 0; i < MAX_SOURCES; i++)
                application.places[i] = (Place)(round % PLACE_COUNT);
            ask_model(&application);
            ck_assert_int_eq(fesetround(modes[_i]), 0);
            flush_subnormals();
            expect_results(&application);
            ck_assert_int_eq(fegetround(), modes[_i]);
            ck_assert_int_eq(fesetenv(FE_DFL_ENV), 0);
        }
    }
}
END_TEST

// The grid is long enough for other threads to start, and they inherit the caller's mode.
START_TEST(other_threads_ignore_the_callers_mode_too) {
    Scene scene = {.text =
                       PROLOGUE "cvt_f32_u32 r1, r22 | mov_imm r2, 0.3 | mov_imm r3, 300 |"
                                "loop | fdiv r1, r1, r2 | fmul r1, r1, r2 | isub r3, r3, r25 |"
                                "icmp_eq p0, r3, r24 | break p0 | endloop |"
                                "mov_imm r2, 0x300 | fmul r1, r1, r2 | device_store_u32 r23, r1",
                   .grid = {256},
                   .workgroup = {256},
                   .regions = {{.size = 262144}}};
    Outcome usual = run_once(&scene, (Setup){.threads = 1});
    ck_assert_int_eq(usual.error.status, STATUS_OK);
    ck_assert_int_eq(fesetround(FE_UPWARD), 0);
    flush_subnormals();
    Setup setup = {.threads = 3};
    Outcome unusual = run_once(&scene, setup);
    ck_assert_int_eq(fesetenv(FE_DFL_ENV), 0);
    Error difference;
    ck_assert_msg(outcomes_agree(&usual, &unusual, setup, &difference), "%s", difference.message);
    outcome_free(&usual);
    outcome_free(&unusual);
}
END_TEST

int main(void) {
    TCase *cases = tcase_create("arithmetic");
    tcase_add_test(cases, table_of_values_holds_wherever_operands_come_from);
    for (int op = 0; op < OP_COUNT; op++)
        if (is_lane_arithmetic((Op)op))
            tcase_add_loop_test(cases, instruction_agrees_with_the_model, op, op + 1);
    tcase_add_loop_test(cases, sixteen_bit_floats_widen_exactly, 0, 2);
    tcase_add_loop_test(cases, callers_floating_point_mode_changes_nothing, 0, 3);
    tcase_add_test(cases, other_threads_ignore_the_callers_mode_too);
    return run_suite("arithmetic", cases);
}
