#include "tests/routines/measure.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "decode/assemble.h"

bool apply_to_all(const char *mnemonic, float *values, size_t count, Vectors vectors,
                  Error *error) {
    char text[512];
    snprintf(text, sizeof text,
             ".kernel apply\n"
             "mov_sr r0, sr_workgroup_id_x\n"
             "mov_sr r1, sr_workgroup_size_x\n"
             "mov_sr r2, sr_thread_id_x\n"
             "imad r0, r0, r1, r2\n"
             "mov_imm r1, 4\n"
             "imul r0, r0, r1\n"
             "device_load_u32 r3, r0\n"
             "%s r3, r3\n"
             "device_store_u32 r0, r3\n"
             ".end\n",
             mnemonic);
    Module module;
    if (!assemble("apply", text, strlen(text), &module, error))
        return false;
    Region region = {.size = count * sizeof *values, .bytes = (uint8_t *)values};
    Launch launch = {
        .module = &module,
        .kernel = &module.kernels.items[0],
        .grid = {(uint32_t)(count / VALUES_PER_WORKGROUP), 1, 1},
        .workgroup = {VALUES_PER_WORKGROUP, 1, 1},
        .regions = &region,
        .region_count = 1,
        .vectors = vectors,
    };
    bool ran = emu_run(&launch, error);
    module_free(&module);
    return ran;
}

double ulp_error(float result, double exact) {
    if (isnan(exact))
        return bits_of(result) == ~SIGN_BIT ? 0 : INFINITY;
    if (exact == 0 || fabs(exact) >= 0x1p128)
        return bits_of(result) == bits_of((float)exact) ? 0 : INFINITY;
    if (isnan(result) || !signbit(result) != !signbit(exact))
        return INFINITY;
    // Subnormals are spaced as the least normal numbers are.
    int exponent = fabs(exact) < 0x1p-126 ? -126 : ilogb(exact);
    return ldexp(fabs(result - exact), 23 - exponent);
}
