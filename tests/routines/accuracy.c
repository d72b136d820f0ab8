// `make accuracy`: every f32 through each routine on the emulator, against libm's double functions.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/routines/measure.h"

// A batch holds this many magnitudes in a row, then their negatives.
enum { MAGNITUDES = 1 << 19 };

typedef struct {
    const char *mnemonic;
    double (*reference)(double);
    int parity;  // f(-x) = parity * f(x), which halves libm's work; 0 if there is no such rule
    float bound; // on the magnitude of a result
} Routine;

static const Routine routines[] = {
    {"fsin", sin, -1, 1},
    {"fcos", cos, 1, 1},
    {"fexp2", exp2, 0, INFINITY},
    {"flog2", log2, 0, INFINITY},
};

typedef struct {
    double worst;
    float worst_input;
    uint64_t inputs, past_one_ulp;
} Tally;

static void count(Tally *tally, const Routine *routine, float input, float result, double exact) {
    double error = fabsf(result) > routine->bound ? INFINITY : ulp_error(result, exact);
    tally->inputs++;
    tally->past_one_ulp += error > 1;
    if (error > tally->worst) {
        tally->worst = error;
        tally->worst_input = input;
    }
}

static bool sweep(const Routine *routine, Tally *tally, Error *error) {
    static _Alignas(64) float results[2 * MAGNITUDES];
    for (uint32_t first = 0; first < SIGN_BIT; first += MAGNITUDES) {
        for (uint32_t i = 0; i < MAGNITUDES; i++) {
            results[i] = float_of(first + i);
            results[MAGNITUDES + i] = float_of(SIGN_BIT + first + i);
        }
        if (!apply_to_all(routine->mnemonic, results, COUNT_OF(results), VECTORS_BEST, error))
            return false;
        for (uint32_t i = 0; i < MAGNITUDES; i++) {
            float x = float_of(first + i);
            double exact = routine->reference(x);
            double mirrored = routine->parity ? routine->parity * exact : routine->reference(-x);
            count(tally, routine, x, results[i], exact);
            count(tally, routine, -x, results[MAGNITUDES + i], mirrored);
        }
    }
    return true;
}

int main(void) {
    int status = EXIT_SUCCESS;
    printf("%-6s %11s %10s %11s  %s\n", "", "inputs", "over 1 ULP", "worst, ULP", "at");
    for (const Routine *routine = routines; routine < routines + COUNT_OF(routines); routine++) {
        Tally tally = {0};
        Error error;
        if (!sweep(routine, &tally, &error)) {
            fprintf(stderr, "%s\n", error.message);
            return EXIT_FAILURE;
        }
        printf("%-6s %11.0f %9.4f%% %11.4f  %.9g (0x%08x)\n", routine->mnemonic,
               (double)tally.inputs, 100 * (double)tally.past_one_ulp / (double)tally.inputs,
               tally.worst, tally.worst_input, bits_of(tally.worst_input));
        fflush(stdout);
        if (tally.worst > ALLOWED_ULP)
            status = EXIT_FAILURE;
    }
    return status;
}
