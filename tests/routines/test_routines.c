// fsin, fcos, fexp2 and flog2 on the emulator, against MPFR.
#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <string.h>

#include "tests/routines/measure.h"
#include "tests/suite.h"

enum { SIN, COS, EXP2, LOG2, ROUTINE_COUNT };

static const struct {
    const char *mnemonic;
    int (*reference)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    float low, high; // where arguments usually lie
    float bound;     // on the magnitude of a result
} routines[ROUTINE_COUNT] = {
    [SIN] = {"fsin", mpfr_sin, -10, 10, 1},
    [COS] = {"fcos", mpfr_cos, -10, 10, 1},
    [EXP2] = {"fexp2", mpfr_exp2, -155, 130, INFINITY},
    [LOG2] = {"flog2", mpfr_log2, 0, 4, INFINITY},
};

enum { MAX_INPUTS = 1 << 17, SAMPLES = 1 << 15 };
static float inputs[MAX_INPUTS], results[MAX_INPUTS];
static size_t input_count;
static unsigned short seed[3];

static void reset(void) {
    input_count = 0;
    memset(seed, 0x5a, sizeof seed);
}

static void add(float x) {
    if (input_count == MAX_INPUTS)
        ck_abort_msg("too many inputs");
    inputs[input_count++] = x;
}

// Adds the f32 within `reach` steps of x, and their negatives.
static void add_around(float x, uint32_t reach) {
    for (uint32_t i = 0; i <= 2 * reach; i++) {
        add(float_of(bits_of(x) - reach + i));
        add(-inputs[input_count - 1]);
    }
}

static void add_any_bits(size_t count) {
    while (count--)
        add(float_of((uint32_t)jrand48(seed)));
}

static void add_usual(int routine, size_t count) {
    double low = routines[routine].low, high = routines[routine].high;
    while (count--)
        add((float)(low + (high - low) * erand48(seed)));
}

static void run(int routine, Vectors vectors) {
    while (input_count % VALUES_PER_WORKGROUP)
        add(inputs[0]);
    memcpy(results, inputs, input_count * sizeof *inputs);
    Error error;
    if (!apply_to_all(routines[routine].mnemonic, results, input_count, vectors, &error))
        ck_abort_msg("%s", error.message);
}

static void expect_accurate(int routine) {
    run(routine, VECTORS_BEST);
    MPFR_DECL_INIT(value, DBL_MANT_DIG);
    for (size_t i = 0; i < input_count; i++) {
        mpfr_set_flt(value, inputs[i], MPFR_RNDN);
        routines[routine].reference(value, value, MPFR_RNDN);
        double exact = mpfr_get_d(value, MPFR_RNDN);
        if (ulp_error(results[i], exact) > ALLOWED_ULP ||
            fabsf(results[i]) > routines[routine].bound)
            ck_abort_msg("%s of %a should be %a, but is %a (0x%08x)", routines[routine].mnemonic,
                         inputs[i], exact, results[i], bits_of(results[i]));
    }
    mpfr_free_cache();
}

// Fills a whole workgroup with x, so that no lane has a neighbour on another path.
static void expect_bits(int routine, float x, float expected) {
    input_count = 0;
    add(x);
    run(routine, VECTORS_BEST);
    ck_assert_msg(bits_of(results[0]) == bits_of(expected), "%s of %a should be %a, but is %a",
                  routines[routine].mnemonic, x, expected, results[0]);
}

START_TEST(the_measure_counts_ulp) {
    ck_assert_double_eq(ulp_error(1 + 0x3p-23F, 1), 3);
    ck_assert_double_eq(ulp_error(1, 1 - 0x1p-25), 0.5);
    ck_assert_double_eq(ulp_error(0x5p-149F, 0x1p-149), 4);
    ck_assert_double_infinite(ulp_error(0.0F, -0.0));
    ck_assert_double_infinite(ulp_error(NAN, 1));
    ck_assert_double_infinite(ulp_error(float_of(0x7fc00000), NAN));
    ck_assert_double_infinite(ulp_error(FLT_MAX, 0x1p128));
    ck_assert_double_infinite(ulp_error(INFINITY, FLT_MAX));
}
END_TEST

START_TEST(samples_are_accurate) {
    add_any_bits(SAMPLES);
    add_usual(_i, SAMPLES);
    expect_accurate(_i);
}
END_TEST

START_TEST(edges_are_accurate) {
    for (int exponent = -149; exponent < 128; exponent++) {
        add_around(ldexpf(1, exponent), 4);
        add_around(ldexpf((float)M_SQRT2, exponent), 4);
    }
    for (int halves = 0; halves <= 2 * 165; halves++)
        add_around((float)halves / 2, 4);
    add_around(INFINITY, 4);
    add_around(NAN, 4);
    add_around(1, 1024);
    add_around((float)M_PI_2, 4096);
    expect_accurate(_i);
}
END_TEST

// The m * 2^exponent that come closest to multiples of pi/2 cancel the most bits. Their m are the
// denominators of the continued fraction of 2^exponent / (pi/2).
static void add_closest_to_right_angles(int exponent) {
    MPFR_DECL_INIT(rest, 400);
    mpfr_const_pi(rest, MPFR_RNDN);
    mpfr_d_div(rest, ldexp(2, exponent), rest, MPFR_RNDN);
    for (double before = 0, m = 1; m < 0x1p24;) {
        add_around((float)ldexp(m, exponent), 1);
        mpfr_frac(rest, rest, MPFR_RNDN);
        mpfr_ui_div(rest, 1, rest, MPFR_RNDN);
        double next = floor(mpfr_get_d(rest, MPFR_RNDD)) * m + before;
        before = m;
        m = next;
    }
}

START_TEST(the_hardest_reductions_are_accurate) {
    for (int exponent = -23; exponent <= 104; exponent++)
        add_closest_to_right_angles(exponent);
    for (int angles = 1; angles <= 4096; angles++)
        add_around((float)(angles * M_PI_2), 0);
    expect_accurate(_i);
}
END_TEST

START_TEST(powers_of_two_are_exact) {
    for (int exponent = -149; exponent < 128; exponent++) {
        expect_bits(EXP2, (float)exponent, ldexpf(1, exponent));
        expect_bits(LOG2, ldexpf(1, exponent), (float)exponent);
    }
    expect_bits(EXP2, -150, 0);
    expect_bits(EXP2, 128, INFINITY);
}
END_TEST

START_TEST(familiar_angles_are_exact) {
    for (int exponent = -149; exponent <= -13; exponent++)
        expect_bits(SIN, ldexpf(-1, exponent), ldexpf(-1, exponent));
    expect_bits(SIN, (float)M_PI_2, 1);
    expect_bits(SIN, (float)-M_PI_2, -1);
    expect_bits(COS, 0.0F, 1);
    expect_bits(COS, -0.0F, 1);
    expect_bits(COS, (float)M_PI, -1);
}
END_TEST

START_TEST(neighbours_and_vectors_change_nothing) {
    enum { COUNT = 2 * VALUES_PER_WORKGROUP };
    while (input_count < COUNT) {
        add_any_bits(1);
        add_usual(_i, 1);
    }
    float mixed_inputs[COUNT], mixed_results[COUNT];
    run(_i, VECTORS_BEST);
    memcpy(mixed_inputs, inputs, sizeof mixed_inputs);
    memcpy(mixed_results, results, sizeof mixed_results);
    for (Vectors vectors = VECTORS_BASELINE; vectors <= VECTORS_AVX512; vectors++) {
        if (!emu_has_vectors(vectors))
            continue;
        run(_i, vectors);
        ck_assert_mem_eq(results, mixed_results, sizeof mixed_results);
    }
    for (size_t i = 0; i < COUNT; i += 3)
        expect_bits(_i, mixed_inputs[i], mixed_results[i]);
}
END_TEST

int main(void) {
    TCase *cases = tcase_create("routines");
    tcase_add_checked_fixture(cases, reset, NULL);
    tcase_add_test(cases, the_measure_counts_ulp);
    tcase_add_loop_test(cases, samples_are_accurate, 0, ROUTINE_COUNT);
    tcase_add_loop_test(cases, edges_are_accurate, 0, ROUTINE_COUNT);
    tcase_add_loop_test(cases, the_hardest_reductions_are_accurate, SIN, COS + 1);
    tcase_add_test(cases, powers_of_two_are_exact);
    tcase_add_test(cases, familiar_angles_are_exact);
    tcase_add_loop_test(cases, neighbours_and_vectors_change_nothing, 0, ROUTINE_COUNT);
    return run_suite("routines", cases);
}
