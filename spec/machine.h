// The limits of the WAVE machine.
#ifndef SPEC_MACHINE_H
#define SPEC_MACHINE_H

enum {
    MAX_REGISTERS = 256,
    PREDICATE_COUNT = 4,
    MAX_WORKGROUP_THREADS = 1024,
    MIN_WAVE_WIDTH = 4,
    DEFAULT_WAVE_WIDTH = 32,
    MAX_WAVE_WIDTH = 64,
    DEFAULT_LOCAL_BYTES = 16384,
    MAX_LOCAL_BYTES = 256 * 1024,
    MAX_NESTING = 256, // of if and loop, within one function
    MAX_CALL_DEPTH = 64,
    FRAGMENT_SIDE = 4,
};

#endif
