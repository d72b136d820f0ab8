#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decode/encoding.h"
#include "decode/verify.h"
#include "decode/wbin.h"
#include "decode/wbin_format.h"

// Bytes that are yet to be read.
typedef struct {
    const char *at;
    size_t size;
} Bytes;

typedef struct {
    Bytes file, code, symbols, metadata;
    WbinHeader header;
    Module *module;
    Error *error;
    // Where an error is, as far as it is known.
    const Kernel *kernel;
    bool has_pc;
    uint32_t pc;
} Reader;

#define REFUSE(reader, ...) FAIL((reader)->error, STATUS_BAD_INPUT, __VA_ARGS__)

static bool has_magic(const void *bytes, size_t size) {
    return memcmp(bytes, WBIN_MAGIC, size < WBIN_MAGIC_SIZE ? size : WBIN_MAGIC_SIZE) == 0;
}

bool wbin_resembles(const void *bytes, size_t size) {
    // The version and flags hold three zeros in a row, which no text does, even in UTF-16.
    return (size > 0 && has_magic(bytes, size)) ||
           memmem(bytes, size < sizeof(WbinHeader) ? size : sizeof(WbinHeader), "\0\0", 3);
}

static bool split(Bytes *from, size_t size, Bytes *part) {
    if (size > from->size)
        return false;
    *part = (Bytes){from->at, size};
    *from = (Bytes){from->at + size, from->size - size};
    return true;
}

static bool take(Bytes *from, void *value, size_t size) {
    Bytes part;
    if (!split(from, size, &part))
        return false;
    memcpy(value, part.at, size);
    return true;
}

static bool take_name(Reader *reader, Bytes *from, char **name) {
    Bytes part;
    if (!split(from, strnlen(from->at, from->size) + 1, &part))
        return REFUSE(reader, "the name at offset %td has no terminating NUL",
                      from->at - reader->file.at);
    free(*name);
    *name = strdup(part.at);
    return *name || FAIL_NO_MEMORY(reader->error);
}

static bool take_section(Reader *reader, Bytes *rest, const char *name, WbinRange range,
                         Bytes *section) {
    size_t offset = rest->at - reader->file.at;
    if (range.offset != offset)
        return REFUSE(reader, "the header puts the %s section at offset %u, not %zu", name,
                      range.offset, offset);
    if (!split(rest, range.size, section))
        return REFUSE(reader, "truncated: the %s section ends at offset %llu, but the file at %zu",
                      name, (unsigned long long)offset + range.size, reader->file.size);
    return true;
}

static bool read_header(Reader *reader) {
    Bytes rest = reader->file;
    WbinHeader *header = &reader->header;
    if (!has_magic(rest.at, rest.size))
        return REFUSE(reader, "not a .wbin file: it does not begin with the magic bytes 'WAVE'");
    if (!take(&rest, header, sizeof *header))
        return REFUSE(reader, "truncated: the header has %zu bytes, but the file %zu",
                      sizeof *header, rest.size);
    if (header->version < 1 || header->version > WBIN_LATEST_VERSION)
        return REFUSE(reader, "unsupported .wbin version %u: versions 1 to %d are known",
                      header->version, WBIN_LATEST_VERSION);
    if (header->flags)
        return REFUSE(reader, "the header sets reserved flags 0x%04x", header->flags);
    bool stripped = !header->symbols.offset && !header->symbols.size;
    return take_section(reader, &rest, "code", header->code, &reader->code) &&
           (stripped || take_section(reader, &rest, "symbol", header->symbols, &reader->symbols)) &&
           take_section(reader, &rest, "metadata", header->metadata, &reader->metadata) &&
           (rest.size == 0 || REFUSE(reader, "%zu stray bytes follow the metadata", rest.size));
}

static int compare_pc(const void *key, const void *element) {
    uint32_t wanted = *(const uint32_t *)key, pc = ((const Instruction *)element)->pc;
    return (wanted > pc) - (wanted < pc);
}

// A target that is no instruction becomes an index that the verifier refuses.
static void index_targets(Kernel *kernel, WbinRange range) {
    Instruction *code = kernel->code.items;
    for (size_t i = 0; i < kernel->code.count; i++) {
        if (code[i].op != OP_call)
            continue;
        uint32_t pc = code[i].operands[0] - range.offset;
        const Instruction *found = bsearch(&pc, code, kernel->code.count, sizeof *code, compare_pc);
        if (found)
            code[i].operands[0] = found - code;
        else
            code[i].operands[0] = pc == range.size ? kernel->code.count : UINT32_MAX;
    }
}

static bool read_code(Reader *reader, Kernel *kernel, WbinRange range) {
    size_t offset = reader->header.code.size - reader->code.size;
    Bytes code;
    if (range.offset != offset)
        return REFUSE(reader, "its code is at offset %u, not %zu", range.offset, offset);
    if (range.size % 4 || !split(&reader->code, range.size, &code))
        return REFUSE(reader, "its %u bytes of code are not whole words within the code section",
                      range.size);
    reader->has_pc = true;
    for (reader->pc = 0; reader->pc < code.size;) {
        uint32_t words[MAX_INSTRUCTION_WORDS] = {0};
        size_t left = code.size - reader->pc;
        memcpy(words, code.at + reader->pc, left < sizeof words ? left : sizeof words);
        Instruction instruction;
        if (!decode_instruction(words, left / 4, &instruction, reader->error))
            return false;
        if (instruction_version(&instruction) > reader->header.version)
            return REFUSE(reader, "this %s needs .wbin version %u, but the file is version %u",
                          isa_ops[instruction.op].mnemonic, instruction_version(&instruction),
                          reader->header.version);
        if (!module_add_instruction(reader->module, instruction, reader->error))
            return false;
        reader->pc += 4 * instruction_words(instruction.op);
    }
    reader->has_pc = false;
    index_targets(kernel, range);
    return true;
}

static bool read_kernel_name(Reader *reader, Kernel *kernel, uint32_t offset) {
    if (!reader->symbols.at)
        return offset == 0 ||
               REFUSE(reader, "it has a name offset in a file without symbols; if the original "
                              "assembler stripped it, reassemble the source");
    size_t expected = reader->symbols.at - reader->file.at;
    if (offset != expected)
        return REFUSE(reader, "its name is at offset %u, not %zu", offset, expected);
    return take_name(reader, &reader->symbols, &kernel->name);
}

static bool read_kernels(Reader *reader) {
    uint32_t count;
    if (!take(&reader->metadata, &count, sizeof count) || count == 0)
        return REFUSE(reader, "the module holds no kernel");
    for (uint32_t k = 0; k < count; k++) {
        WbinKernel entry;
        if (!take(&reader->metadata, &entry, sizeof entry))
            return REFUSE(reader, "the metadata counts %u kernels, but holds %u", count, k);
        if (!module_add_kernel(reader->module, reader->error))
            return false;
        Kernel *kernel = &reader->module->kernels.items[k];
        kernel->registers = entry.registers;
        kernel->local_bytes = entry.local_bytes;
        memcpy(kernel->workgroup, entry.workgroup, sizeof kernel->workgroup);
        reader->kernel = kernel;
        if (!read_kernel_name(reader, kernel, entry.name) || !read_code(reader, kernel, entry.code))
            return false;
        reader->kernel = NULL;
    }
    if (reader->code.size || reader->symbols.size)
        return REFUSE(reader, "%zu bytes of code and %zu of symbols belong to no kernel",
                      reader->code.size, reader->symbols.size);
    return true;
}

static bool read_flags(Reader *reader, Kernel *kernel, Bytes *payload) {
    uint32_t flags;
    if (!take(payload, &flags, sizeof flags) || flags & ~(FLAG_RESIZABLE | FLAG_WIDE_BUFFERS))
        return REFUSE(reader, "a kernel's flags are damaged, or from a later toolchain");
    kernel->resizable = flags & FLAG_RESIZABLE;
    kernel->wide_buffers = flags & FLAG_WIDE_BUFFERS;
    return true;
}

static bool read_parameters(Reader *reader, Kernel *kernel, Bytes *payload) {
    for (uint8_t type; take(payload, &type, 1);) {
        Parameter parameter = {.type = TYPE_FIRST_ELEMENT + (type & ~PARAMETER_IS_BUFFER),
                               .is_buffer = type & PARAMETER_IS_BUFFER};
        if (parameter.type > TYPE_LAST_ELEMENT)
            return REFUSE(reader, "a parameter has the unknown type 0x%02x", type);
        if (kernel->parameters.count == MAX_REGISTERS)
            return REFUSE(reader, "a kernel has more parameters than there are registers");
        if (!ARRAY_PUSH(&kernel->parameters, parameter))
            return FAIL_NO_MEMORY(reader->error);
        if (!take_name(reader, payload,
                       &kernel->parameters.items[kernel->parameters.count - 1].name))
            return false;
    }
    return true;
}

static bool read_lines(Reader *reader, Kernel *kernel, Bytes *payload) {
    for (size_t i = 0; i < kernel->code.count; i++)
        if (!take(payload, &kernel->code.items[i].line, sizeof(uint32_t)))
            return REFUSE(reader, "a line table is shorter than its kernel");
    return true;
}

static bool read_record(Reader *reader) {
    WbinRecord record;
    Bytes payload;
    size_t offset = reader->metadata.at - reader->file.at;
    if (reader->header.version == 1)
        return REFUSE(reader, "%zu stray bytes follow the last kernel's metadata",
                      reader->metadata.size);
    if (!take(&reader->metadata, &record, sizeof record) ||
        !split(&reader->metadata, record.size, &payload) ||
        record.kernel >= reader->module->kernels.count)
        return REFUSE(reader, "the metadata record at offset %zu is damaged", offset);
    Kernel *kernel = &reader->module->kernels.items[record.kernel];
    switch (record.tag) {
    case RECORD_SOURCE: return take_name(reader, &payload, &reader->module->source_name);
    case RECORD_FLAGS: return read_flags(reader, kernel, &payload);
    case RECORD_PARAMETERS: return read_parameters(reader, kernel, &payload);
    case RECORD_LINES: return read_lines(reader, kernel, &payload);
    default:
        return REFUSE(reader,
                      "the metadata record at offset %zu has the unknown tag %u: it is damaged, "
                      "or from a later toolchain",
                      offset, record.tag);
    }
}

static bool verify(Reader *reader) {
    Site site;
    if (verify_module(reader->module, &site, reader->error))
        return true;
    if (reader->error->status == STATUS_BAD_INPUT) {
        reader->kernel = &reader->module->kernels.items[site.kernel];
        reader->has_pc = site.part >= SITE_GUARD;
        reader->pc = reader->has_pc ? kernel_pc(reader->kernel, site.index) : 0;
    }
    return false;
}

// What is left to go wrong is records that are repeated, padded, missing or out of order.
static bool check_canonical(Reader *reader) {
    if (wbin_version(reader->module) != reader->header.version)
        return REFUSE(reader, "the header says version %u, but the module needs only version %u",
                      reader->header.version, wbin_version(reader->module));
    char *bytes;
    size_t size;
    if (!wbin_write(reader->module, &bytes, &size, reader->error))
        return false;
    bool same = size == reader->file.size && memcmp(bytes, reader->file.at, size) == 0;
    free(bytes);
    return same || REFUSE(reader, "metadata records are repeated, padded, missing or out of order");
}

static bool read_module(Reader *reader) {
    if (!read_header(reader) || !read_kernels(reader))
        return false;
    while (reader->metadata.size)
        if (!read_record(reader))
            return false;
    return verify(reader) && check_canonical(reader);
}

static void prefix_error(const Reader *reader, const char *file_name) {
    char kernel[128] = "", pc[32] = "";
    if (reader->kernel && reader->kernel->name && name_is_printable(reader->kernel->name))
        snprintf(kernel, sizeof kernel, ": kernel '%.100s'", reader->kernel->name);
    else if (reader->kernel)
        snprintf(kernel, sizeof kernel, ": kernel %td",
                 reader->kernel - reader->module->kernels.items);
    if (reader->has_pc)
        snprintf(pc, sizeof pc, ", pc=0x%04x", reader->pc);
    Error bare = *reader->error;
    error_set(reader->error, bare.status, "%s%s%s: %s", file_name, kernel, pc, bare.message);
}

bool wbin_read(const char *name, const void *bytes, size_t size, Module *module, Error *error) {
    *module = (Module){0};
    Reader reader = {.file = {bytes, size}, .module = module, .error = error};
    if (read_module(&reader))
        return true;
    prefix_error(&reader, name);
    module_free(module);
    return false;
}
