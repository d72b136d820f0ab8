// The verifier's rules for control flow: blocks, calls, and what can be reached.
#ifndef DECODE_FLOW_H
#define DECODE_FLOW_H

#include "decode/verify.h"

// Needs call targets that are within the code. Takes time in proportion to the code.
bool verify_flow(Kernel *kernel, Site *site, Error *error);

#endif
