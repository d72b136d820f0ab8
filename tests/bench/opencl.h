// The peers, through the OpenCL API. They are loaded at run time, so the benchmark runs without
// them. Once a peer is open, a failure of its API ends the program.
#ifndef TESTS_BENCH_OPENCL_H
#define TESTS_BENCH_OPENCL_H

#include "tests/bench/job.h"

typedef enum { PEER_POCL, PEER_INTEL, PEER_OCLGRIND } PeerKind;
typedef struct Peer Peer;

// Compiles the kernels. NULL, with the reason, if the peer is missing. 0 threads is its default.
Peer *peer_open(PeerKind kind, unsigned threads, Error *error);

// Binds a job's buffers in place, for any number of runs.
void peer_load(Peer *peer, const char *name, const Job *job, const uint32_t workgroup[3]);
void peer_run(Peer *peer);
void peer_unload(Peer *peer);

#endif
