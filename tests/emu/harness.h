// Runs a kernel's text on the emulator, in the ways that must all give one outcome.
#ifndef TESTS_EMU_HARNESS_H
#define TESTS_EMU_HARNESS_H

#include "conformance/fuzz/scene.h"

// A scene with no regions gets DEFAULT_MEMORY_BYTES at address 0.
enum { DEFAULT_MEMORY_BYTES = 65536, MAX_RECORDED_THREADS = 8192 };

// The choices that change no result.
typedef struct {
    Vectors vectors;
    unsigned threads;
    bool observed, counted;
} Setup;

typedef struct {
    Error error; // STATUS_OK after a run that succeeded
    Region regions[MAX_REGIONS];
    size_t region_count;
    bool observed, counted;
    Stats stats;
    uint64_t observed_instructions;
    uint64_t sightings; // a sum of hashes, so the order of the waves is no part of it
    // For the first threads in order: `registers` words each, then their predicates as bits.
    ARRAY(uint32_t) states;
    unsigned registers;
} Outcome;

void *allocate(size_t count, size_t size);

// Gives the vector widths that this CPU has, and their number.
unsigned available_vectors(Vectors vectors[static 3]);

// Gives the outcome its own copy of the scene's memory, and returns a launch on that copy.
Launch outcome_launch(const Scene *scene, const Module *module, Outcome *outcome);
void outcome_record(Outcome *outcome, const uint32_t *registers, uint32_t predicates);
// Notes what an observer sees as a wave reaches an instruction. `value` is the register that
// sighted_register() names, in the lowest active lane.
void outcome_sight(Outcome *outcome, const Instruction *instruction, unsigned wave, uint64_t active,
                   uint32_t value);
void outcome_free(Outcome *outcome);

// An operand where there is one, so that copies and constants which were optimised away show.
static inline unsigned sighted_register(const Instruction *instruction) {
    unsigned index = instruction->pc / 4 % 3;
    return operand_registers(instruction, index) ? instruction->operands[index] : 0;
}

static inline const uint32_t *words(const Outcome *outcome) {
    return (const uint32_t *)outcome->regions[0].bytes;
}

Outcome run_once(const Scene *scene, Setup setup);
// Compares what both outcomes hold. An expected failure with no message matches any message.
bool outcomes_agree(const Outcome *expected, const Outcome *actual, Setup setup, Error *difference);

// These fail the test unless every vector width and thread count, observed or not and counted or
// not, gives the same outcome, and that has the status.
Outcome run_everywhere(const Scene *scene, Status status);
void expect_status(const Scene *scene, Status status);
// The run must succeed, and leave these words at the start of its first region.
void expect_words(const Scene *scene, const uint32_t *expected, size_t count);

#define EXPECT_WORDS(scene, ...)                                                                   \
    expect_words(scene, (const uint32_t[]){__VA_ARGS__},                                           \
                 COUNT_OF(((const uint32_t[]){__VA_ARGS__})))

// For kernels along x: the thread's number in r20, its workgroup's in r21, its number in the grid
// in r22, and the address of its own word in r23; 0, 1 and 4 are in r24, r25 and r26.
#define PROLOGUE                                                                                   \
    "mov_sr r20, sr_thread_id_x | mov_sr r21, sr_workgroup_id_x |"                                 \
    "mov_sr r22, sr_workgroup_size_x | imad r22, r21, r22, r20 |"                                  \
    "mov_imm r24, 0 | mov_imm r25, 1 | mov_imm r26, 4 | imul r23, r22, r26 |"

// Idles for about as many steps as r19 says, by an amount that differs between workgroups. That
// makes a run last until other threads join it, and lets later workgroups overtake earlier ones.
#define DAWDLE                                                                                     \
    "icmp_eq p3, r20, r24 | if p3 | mov_imm r18, 0x9E3779B9 | imul r18, r18, r21 |"                \
    "imul_hi r18, r18, r19 | iadd r18, r18, r18 | loop | icmp_eq p3, r18, r24 | break p3 |"        \
    "isub r18, r18, r25 | endloop | endif |"
enum { DAWDLE_ARGUMENT = 19, DAWDLE_STEPS = 50000 }; // the steps that a whole grid should take

#endif
