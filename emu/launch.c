// Checks a launch against the machine's limits, and runs it.
#include <inttypes.h>
#include <string.h>

#include "config.h"
#include "emu/worker.h"

#define TRIPLE "%" PRIu32 ",%" PRIu32 ",%" PRIu32
#define TRIPLE_OF(size) (size)[0], (size)[1], (size)[2]

// 0 if a dimension is, and UINT64_MAX in place of anything over UINT32_MAX.
static uint64_t volume(const uint32_t size[3]) {
    uint64_t area = (uint64_t)size[0] * size[1];
    if (!area || !size[2])
        return 0;
    return area > UINT32_MAX / size[2] ? UINT64_MAX : area * size[2];
}

static bool choose_workgroup(const Launch *launch, Geometry *geometry, Error *error) {
    static const uint32_t fallback[3] = {32, 1, 1};
    const uint32_t *asked = launch->workgroup, *declared = launch->kernel->workgroup;
    bool is_asked = asked[0] || asked[1] || asked[2], is_declared = declared[0];
    const uint32_t *size = is_asked ? asked : is_declared ? declared : fallback;
    uint64_t threads = volume(size);
    if (!threads || threads > MAX_WORKGROUP_THREADS)
        return FAIL(error, STATUS_USAGE, "a workgroup has 1 to %d threads, so it cannot be " TRIPLE,
                    MAX_WORKGROUP_THREADS, TRIPLE_OF(size));
    if (is_declared && !launch->kernel->resizable && memcmp(size, declared, sizeof fallback) != 0)
        return FAIL(error, STATUS_USAGE,
                    "the launch asks for a workgroup of " TRIPLE
                    ", but the kernel declares " TRIPLE,
                    TRIPLE_OF(asked), TRIPLE_OF(declared));
    memcpy(geometry->workgroup, size, sizeof fallback);
    geometry->threads = threads;
    return true;
}

static bool measure(const Launch *launch, Geometry *geometry, Error *error) {
    geometry->workgroups = volume(launch->grid);
    if (!geometry->workgroups || geometry->workgroups > UINT32_MAX)
        return FAIL(error, STATUS_USAGE,
                    "a grid has 1 to %" PRIu32 " workgroups, so it cannot be " TRIPLE, UINT32_MAX,
                    TRIPLE_OF(launch->grid));
    if (!choose_workgroup(launch, geometry, error))
        return false;

    uint32_t width = launch->wave_width ? launch->wave_width : DEFAULT_WAVE_WIDTH;
    if (width < MIN_WAVE_WIDTH || width > MAX_WAVE_WIDTH || (width & (width - 1)))
        return FAIL(error, STATUS_USAGE, "the wave width is 4, 8, 16, 32 or 64, not %" PRIu32,
                    width);
    geometry->wave_width = width;
    geometry->waves = (geometry->threads + width - 1) / width;

    if (launch->local_bytes > MAX_LOCAL_BYTES)
        return FAIL(error, STATUS_USAGE, "local memory is at most %d bytes, not %" PRIu32,
                    MAX_LOCAL_BYTES, launch->local_bytes);
    geometry->local_bytes = launch->kernel->local_bytes ? launch->kernel->local_bytes
                            : launch->local_bytes       ? launch->local_bytes
                                                        : DEFAULT_LOCAL_BYTES;
    if (!emu_has_vectors(launch->vectors))
        return FAIL(error, STATUS_UNAVAILABLE, "this CPU has no %s",
                    launch->vectors == VECTORS_AVX2 ? "AVX2" : "AVX-512");
    return true;
}

bool emu_has_vectors(Vectors vectors) {
#ifdef AVX_ENGINES
    // Every CPU with these two has F16C as well, which some compilers cannot ask about.
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi2");
    if (vectors == VECTORS_AVX2)
        return avx2;
    if (vectors == VECTORS_AVX512)
        return avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
#endif
    return vectors == VECTORS_BEST || vectors == VECTORS_BASELINE;
}

static void build_engine(Vectors vectors, Engine *engine) {
    void (*build)(Engine *) = build_engine_baseline;
#ifdef AVX_ENGINES
    if (vectors != VECTORS_BASELINE && emu_has_vectors(VECTORS_AVX2))
        build = vectors != VECTORS_AVX2 && emu_has_vectors(VECTORS_AVX512) ? build_engine_avx512
                                                                           : build_engine_avx2;
#else
    (void)vectors;
#endif
    build(engine);
}

bool emu_check(const Launch *launch, Error *error) {
    return measure(launch, &(Geometry){0}, error);
}

bool emu_run(const Launch *launch, Error *error) {
    Geometry geometry;
    if (!measure(launch, &geometry, error))
        return false;
    Engine engine = {.wave_width = geometry.wave_width};
    build_engine(launch->vectors, &engine);
    Plan plan;
    bool ok = make_plan(launch, &geometry, &engine, &plan, error) && run_plan(&plan, error);
    plan_free(&plan);
    return ok;
}
