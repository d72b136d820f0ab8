#include "conformance/case.h"

#include <stdlib.h>
#include <string.h>

#include "decode/assemble.h"
#include "decode/wbin.h"

const char *const ending_names[ENDING_COUNT] = {
    [ENDING_FINISHED] = "finished",
    [ENDING_FAULT] = "fault",
    [ENDING_LIMIT] = "limit",
    [ENDING_LAUNCH_REFUSED] = "launch-refused",
    [ENDING_MODULE_REFUSED] = "module-refused",
    [ENDING_UNSUPPORTED] = "unsupported",
    [ENDING_BROKEN] = "broken",
};

Case case_default(void) {
    return (Case){
        .widths = ALL_WAVE_WIDTHS, .grid = {1, 1, 1}, .max_instructions = DEFAULT_MAX_INSTRUCTIONS};
}

void value_forget_expectations(Value *value) {
    free(value->expect);
    value->expect = NULL;
    for (size_t i = 0; i < WAVE_WIDTH_COUNT; i++) {
        free(value->expect_by_width[i]);
        value->expect_by_width[i] = NULL;
    }
}

static void values_free(Values *values) {
    for (size_t i = 0; i < values->count; i++) {
        free(values->items[i].name);
        free(values->items[i].data.bytes);
        value_forget_expectations(&values->items[i]);
    }
    free(values->items);
}

void case_free(Case *test) {
    free(test->name);
    free(test->description);
    for (size_t i = 0; i < test->sections.count; i++)
        free(test->sections.items[i]);
    free(test->sections.items);
    free(test->assembly);
    free(test->wbin.bytes);
    free(test->assembles_to.bytes);
    free(test->kernel_name);
    values_free(&test->arguments);
    values_free(&test->memory);
    free(test->message);
    free(test->queries.items);
    *test = (Case){0};
}

void cases_free(Cases *cases) {
    for (size_t i = 0; i < cases->count; i++)
        case_free(&cases->items[i]);
    free(cases->items);
    *cases = (Cases){0};
}

bool bytes_copy(Bytes *copy, const void *bytes, size_t size, Error *error) {
    // One more, so that an empty copy is not taken for an absent one.
    if (!(copy->bytes = malloc(size + 1)))
        return FAIL_NO_MEMORY(error);
    copy->size = size;
    memcpy(copy->bytes, bytes, size);
    return true;
}

bool case_module(const Case *test, Module *module, const Kernel **kernel, Error *error) {
    // Lines let a fault name its place, but would be part of the .wbin.
    AssemblyOptions options = {.keep_lines = !test->assembles_to.bytes};
    if (!(test->assembly
              ? assemble_with((Source){"assembly", test->assembly, strlen(test->assembly)},
                              &options, module, error)
              : wbin_read("wbin", test->wbin.bytes, test->wbin.size, module, error)))
        return false;
    const char *name = test->kernel_name;
    for (size_t i = 0; i < module->kernels.count; i++) {
        *kernel = &module->kernels.items[i];
        if (!name || ((*kernel)->name && strcmp((*kernel)->name, name) == 0))
            return true;
    }
    module_free(module);
    return FAIL(error, STATUS_USAGE, "the module has no kernel%s%s", name ? " named " : "",
                name ? name : "");
}

bool is_section_number(const char *text) {
    for (size_t digits; (digits = strspn(text, "0123456789")); text += digits + 1)
        if (text[digits] != '.')
            return !text[digits];
    return false;
}
