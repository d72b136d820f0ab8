#include <stdlib.h>
#include <string.h>

#include "decode/assembler.h"
#include "support/suggest.h"

static int compare_spans(Span a, Span b) {
    if (a.length != b.length)
        return a.length < b.length ? -1 : 1;
    return memcmp(a.start, b.start, a.length);
}

static int compare_keys(const void *left, const void *right) {
    const Label *a = left, *b = right;
    if (a->kernel != b->kernel)
        return a->kernel < b->kernel ? -1 : 1;
    return compare_spans(a->name, b->name);
}

// Of two labels with one name, the later in the text comes second.
static int compare_labels(const void *left, const void *right) {
    const char *a = ((const Label *)left)->name.start, *b = ((const Label *)right)->name.start;
    int order = compare_keys(left, right);
    return order ? order : (a > b) - (a < b);
}

static bool refuse_unknown(Assembler *assembler, Label wanted) {
    Suggestion suggestion = suggestion_for(wanted.name.start, wanted.name.length);
    for (size_t i = 0; i < assembler->labels.count; i++) {
        const Label *label = &assembler->labels.items[i];
        if (label->kernel == wanted.kernel)
            suggestion_consider_span(&suggestion, label->name.start, label->name.length);
        else if (compare_spans(label->name, wanted.name) == 0)
            return REFUSE_AT(
                assembler, wanted.name,
                "the label '%.*s' is in kernel '%.*s', and a call cannot leave its own kernel",
                SPAN_ARGUMENTS(wanted.name),
                SPAN_ARGUMENTS(
                    assembler->kernels.items[label->kernel].arguments[DIRECTIVE_KERNEL]));
    }
    return REFUSE_AT(assembler, wanted.name, "undefined label '%.*s'%s",
                     SPAN_ARGUMENTS(wanted.name), suggestion_text(&suggestion));
}

bool resolve_calls(Assembler *assembler) {
    Label *labels = assembler->labels.items;
    size_t count = assembler->labels.count;
    if (count)
        qsort(labels, count, sizeof *labels, compare_labels);
    for (size_t i = 1; i < count; i++)
        if (compare_keys(&labels[i - 1], &labels[i]) == 0)
            return REFUSE_AT(assembler, labels[i].name, "this kernel already has a label '%.*s'",
                             SPAN_ARGUMENTS(labels[i].name));

    for (size_t k = 0; k < assembler->module->kernels.count; k++) {
        Kernel *kernel = &assembler->module->kernels.items[k];
        for (size_t i = 0; i < kernel->code.count; i++) {
            if (kernel->code.items[i].op != OP_call)
                continue;
            Label wanted = {.name = statement_at(assembler, k, i).operands[0], .kernel = k};
            Label *label =
                count ? bsearch(&wanted, labels, count, sizeof *labels, compare_keys) : NULL;
            if (!label)
                return refuse_unknown(assembler, wanted);
            kernel->code.items[i].operands[0] = label->index;
        }
    }
    return true;
}
