#include <stdlib.h>
#include <string.h>

#include "decode/encoding.h"
#include "decode/wbin.h"
#include "decode/wbin_format.h"

typedef struct {
    ARRAY(char) bytes;
    bool out_of_memory;
} Writer;

static void put(Writer *writer, const void *bytes, size_t size) {
    if (!ARRAY_RESERVE(&writer->bytes, size)) {
        writer->out_of_memory = true;
        return;
    }
    memcpy(writer->bytes.items + writer->bytes.count, bytes, size);
    writer->bytes.count += size;
}

static void put_word(Writer *writer, uint32_t word) {
    put(writer, &word, sizeof word);
}

static void put_string(Writer *writer, const char *string) {
    put(writer, string, strlen(string) + 1);
}

static void put_record(Writer *writer, uint32_t tag, size_t kernel, size_t size) {
    put(writer, &(WbinRecord){tag, kernel, size}, sizeof(WbinRecord));
}

static uint32_t kernel_flags(const Kernel *kernel) {
    return (kernel->resizable ? FLAG_RESIZABLE : 0) |
           (kernel->wide_buffers ? FLAG_WIDE_BUFFERS : 0);
}

unsigned wbin_version(const Module *module) {
    bool extended = module->source_name != NULL;
    for (size_t k = 0; k < module->kernels.count; k++) {
        const Kernel *kernel = &module->kernels.items[k];
        extended |= kernel_flags(kernel) || kernel->parameters.count;
        for (size_t i = 0; i < kernel->code.count; i++)
            extended |= instruction_version(&kernel->code.items[i]) > 1;
    }
    return extended ? 2 : 1;
}

static void put_code(Writer *writer, const Module *module) {
    for (size_t k = 0; k < module->kernels.count; k++) {
        const Kernel *kernel = &module->kernels.items[k];
        uint32_t offset = writer->bytes.count - sizeof(WbinHeader), words[MAX_INSTRUCTION_WORDS];
        for (size_t i = 0; i < kernel->code.count; i++) {
            unsigned count = encode_instruction(kernel, offset, &kernel->code.items[i], words);
            put(writer, words, count * sizeof *words);
        }
    }
}

static void put_symbols(Writer *writer, const Module *module) {
    for (size_t k = 0; k < module->kernels.count; k++)
        if (module->kernels.items[k].name)
            put_string(writer, module->kernels.items[k].name);
}

static void put_kernels(Writer *writer, const Module *module, uint32_t name_offset) {
    put_word(writer, module->kernels.count);
    uint32_t code_offset = 0;
    for (size_t k = 0; k < module->kernels.count; k++) {
        const Kernel *kernel = &module->kernels.items[k];
        WbinKernel entry = {.name = name_offset,
                            .registers = kernel->registers,
                            .local_bytes = kernel->local_bytes,
                            .code = {code_offset, kernel_pc(kernel, kernel->code.count)}};
        memcpy(entry.workgroup, kernel->workgroup, sizeof entry.workgroup);
        put(writer, &entry, sizeof entry);
        code_offset += entry.code.size;
        name_offset += kernel->name ? strlen(kernel->name) + 1 : 0;
    }
}

static void put_parameters(Writer *writer, const Kernel *kernel, size_t k) {
    size_t size = 0;
    for (size_t i = 0; i < kernel->parameters.count; i++)
        size += 1 + strlen(kernel->parameters.items[i].name) + 1;
    put_record(writer, RECORD_PARAMETERS, k, size);
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const Parameter *parameter = &kernel->parameters.items[i];
        uint8_t type = (parameter->type - TYPE_FIRST_ELEMENT) |
                       (parameter->is_buffer ? PARAMETER_IS_BUFFER : 0);
        put(writer, &type, 1);
        put_string(writer, parameter->name);
    }
}

static void put_records(Writer *writer, const Module *module) {
    if (module->source_name) {
        put_record(writer, RECORD_SOURCE, 0, strlen(module->source_name) + 1);
        put_string(writer, module->source_name);
    }
    for (size_t k = 0; k < module->kernels.count; k++) {
        const Kernel *kernel = &module->kernels.items[k];
        if (kernel_flags(kernel)) {
            put_record(writer, RECORD_FLAGS, k, sizeof(uint32_t));
            put_word(writer, kernel_flags(kernel));
        }
        if (kernel->parameters.count)
            put_parameters(writer, kernel, k);
        if (module->source_name) {
            put_record(writer, RECORD_LINES, k, kernel->code.count * sizeof(uint32_t));
            for (size_t i = 0; i < kernel->code.count; i++)
                put_word(writer, kernel->code.items[i].line);
        }
    }
}

bool wbin_write(const Module *module, char **bytes, size_t *size, Error *error) {
    Writer writer = {0};
    WbinHeader header = {.magic = WBIN_MAGIC, .version = wbin_version(module)};
    put(&writer, &header, sizeof header);
    put_code(&writer, module);
    size_t symbols = writer.bytes.count;
    put_symbols(&writer, module);
    size_t metadata = writer.bytes.count;
    header.code = (WbinRange){sizeof header, symbols - sizeof header};
    if (metadata > symbols)
        header.symbols = (WbinRange){symbols, metadata - symbols};
    put_kernels(&writer, module, header.symbols.offset);
    put_records(&writer, module);
    header.metadata = (WbinRange){metadata, writer.bytes.count - metadata};

    if (writer.out_of_memory || writer.bytes.count > MAX_MODULE_FILE_BYTES) {
        free(writer.bytes.items);
        if (writer.out_of_memory)
            return FAIL_NO_MEMORY(error);
        return FAIL(error, STATUS_BAD_INPUT, "a .wbin has at most %d bytes", MAX_MODULE_FILE_BYTES);
    }
    memcpy(writer.bytes.items, &header, sizeof header);
    *bytes = writer.bytes.items;
    *size = writer.bytes.count;
    return true;
}
