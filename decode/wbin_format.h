// The layout of a .wbin, for its reader and its writer. The host is little-endian too.
#ifndef DECODE_WBIN_FORMAT_H
#define DECODE_WBIN_FORMAT_H

#include <stdint.h>

#define WBIN_MAGIC "WAVE"
enum { WBIN_MAGIC_SIZE = 4, WBIN_LATEST_VERSION = 2 };

typedef struct {
    uint32_t offset, size;
} WbinRange;

typedef struct {
    char magic[WBIN_MAGIC_SIZE];
    uint16_t version, flags;
    WbinRange code, symbols, metadata;
} WbinHeader;

typedef struct {
    uint32_t name, registers, local_bytes, workgroup[3];
    WbinRange code;
} WbinKernel;

// Version 2 follows the kernels with records: this, then `size` bytes.
typedef struct {
    uint32_t tag, kernel, size;
} WbinRecord;

enum { RECORD_SOURCE = 1, RECORD_FLAGS, RECORD_PARAMETERS, RECORD_LINES };
enum { FLAG_RESIZABLE = 1, FLAG_WIDE_BUFFERS = 2 };
// A parameter is a byte, its type counted from TYPE_FIRST_ELEMENT with this bit, and then its name.
enum { PARAMETER_IS_BUFFER = 0x80 };

#endif
