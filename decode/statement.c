#include "decode/statement.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "decode/disassemble.h"
#include "support/suggest.h"

// An operand as it is written, before its meaning is known.
typedef struct {
    Span whole, first;
    Span last; // after a colon; else empty
    bool negated;
} Term;

static Op ops_by_mnemonic[OP_COUNT];

static int compare_ops(const void *a, const void *b) {
    return strcmp(isa_ops[*(const Op *)a].mnemonic, isa_ops[*(const Op *)b].mnemonic);
}

static void sort_ops(void) {
    for (Op op = 0; op < OP_COUNT; op++)
        ops_by_mnemonic[op] = op;
    qsort(ops_by_mnemonic, OP_COUNT, sizeof(Op), compare_ops);
}

static int compare_mnemonic(const void *name, const void *op) {
    return span_compare(*(const Span *)name, isa_ops[*(const Op *)op].mnemonic);
}

// Splits at the first dot, which the suffix keeps.
static Span split_suffix(Span *word) {
    const char *dot = memchr(word->start, '.', word->length);
    size_t length = dot ? (size_t)(dot - word->start) : word->length;
    Span suffix = {word->start + length, word->length - length};
    word->length = length;
    return suffix;
}

static bool check_cache_hint(const Scanner *scanner, Op op, Span suffix) {
    static const char *const hints[] = {".cached", ".uncached", ".streaming"};
    if (isa_ops[op].op_class != CLASS_MEMORY)
        return SCAN_FAIL(scanner, suffix, "%s takes no suffix", isa_ops[op].mnemonic);
    return span_find(suffix, hints, COUNT_OF(hints)) < COUNT_OF(hints) ||
           SCAN_FAIL(scanner, suffix, "the cache hints are .cached, .uncached and .streaming");
}

// What other instruction sets teach people to write, where the nearest spelling would mislead.
static const char *hint_for_mnemonic(Span name) {
    static const char *const jumps[] = {"b", "br", "bra", "branch", "goto", "jmp", "jump"};
    if (span_find(name, jumps, COUNT_OF(jumps)) < COUNT_OF(jumps))
        return "; there are no jumps: use if, loop or call";
    if (span_is(name, "ret"))
        return "; did you mean 'return'?";
    if (span_is(name, "end"))
        return "; write endif, endloop or .end";
    return NULL;
}

static bool parse_mnemonic(const Scanner *scanner, Span word, Op *op) {
    static pthread_once_t sorted = PTHREAD_ONCE_INIT;
    pthread_once(&sorted, sort_ops);
    Span name = word, suffix = split_suffix(&name);
    const Op *found = bsearch(&name, ops_by_mnemonic, OP_COUNT, sizeof(Op), compare_mnemonic);
    if (found || span_is(name, "wave_shuffle_idx")) {
        *op = found ? *found : OP_wave_shuffle;
        return suffix.length == 0 || check_cache_hint(scanner, *op, suffix);
    }
    Suggestion suggestion = suggestion_for(name.start, name.length);
    for (Op other = 0; other < OP_COUNT; other++)
        suggestion_consider(&suggestion, isa_ops[other].mnemonic);
    const char *hint = hint_for_mnemonic(name);
    return SCAN_FAIL(scanner, word, "unknown instruction '%.*s'%s", SPAN_ARGUMENTS(word),
                     hint ? hint : suggestion_text(&suggestion));
}

// As in "r12". A huge number stays huge without wrapping.
static bool is_numbered(Span word, const char *letter, uint32_t *number) {
    if (word.length < 2 || !span_is((Span){word.start, 1}, letter))
        return false;
    *number = 0;
    for (size_t i = 1; i < word.length; i++) {
        if (word.start[i] < '0' || word.start[i] > '9')
            return false;
        if (*number < MAX_REGISTERS)
            *number = *number * 10 + (word.start[i] - '0');
    }
    return true;
}

static bool names_constant(Span word) {
    return strchr("+-0123456789", word.start[0]);
}

static bool may_be_scope(Span word) {
    split_suffix(&word);
    return !is_numbered(word, "r", &(uint32_t){0}) && !names_constant(word);
}

static bool names_special(Span word) {
    return word.length >= 3 && span_is((Span){word.start, 3}, "sr_");
}

static const char *hint_for_register(Span word) {
    if (names_special(word))
        return "; read a special register with mov_sr";
    if (names_constant(word))
        return "; put a constant in a register with mov_imm";
    if (memchr(word.start, '+', word.length))
        return "; an operand has no offset, so add it first with iadd";
    return "";
}

static bool parse_register(const Scanner *scanner, Span word, uint32_t *number) {
    Span name = word, suffix = split_suffix(&name);
    if (!is_numbered(name, "r", number) ||
        (suffix.length && !span_is(suffix, ".lo") && !span_is(suffix, ".hi")))
        return SCAN_FAIL(scanner, word, "expected a register, not '%.*s'%s", SPAN_ARGUMENTS(word),
                         hint_for_register(word));
    if (*number >= MAX_REGISTERS)
        return SCAN_FAIL(scanner, name, "there is no %.*s: the registers are r0 to r%d",
                         SPAN_ARGUMENTS(name), MAX_REGISTERS - 1);
    if (span_is(suffix, ".hi"))
        return SCAN_FAIL(scanner, word,
                         "the high half of a register has no encoding; shift it into a spare "
                         "register rT instead: 'mov_imm rT, 16', then 'shr rT, r%u, rT'",
                         *number);
    return true;
}

static bool parse_registers(const Scanner *scanner, Term term, Instruction *instruction,
                            unsigned index) {
    Operand operand = isa_ops[instruction->op].operands[index];
    uint32_t *first = &instruction->operands[index], last;
    if (!parse_register(scanner, term.first, first))
        return false;
    if (operand.kind == OPERAND_OLD_VALUE && *first == 0)
        return SCAN_FAIL(scanner, term.whole,
                         "an atomic cannot return its old value in r0; name another register, or "
                         "leave the destination out");
    if (term.last.length == 0)
        return true;
    instruction->wide_address |= operand.kind == OPERAND_DEVICE_ADDRESS;
    unsigned count = operand_registers(instruction, index);
    if (count < 2)
        return SCAN_FAIL(scanner, term.whole, "this operand is a single register");
    return parse_register(scanner, term.last, &last) &&
           (last == *first + count - 1 ||
            SCAN_FAIL(scanner, term.whole, "this operand is %u registers in a row: r%u:r%u", count,
                      *first, *first + count - 1));
}

static bool parse_predicate(const Scanner *scanner, Term term, uint32_t *value) {
    if (!is_numbered(term.first, "p", value) || *value >= PREDICATE_COUNT || term.last.length)
        return SCAN_FAIL(scanner, term.whole, "expected a predicate, p0 to p%d, not '%.*s'",
                         PREDICATE_COUNT - 1, SPAN_ARGUMENTS(term.whole));
    *value |= term.negated ? PREDICATE_NOT : 0;
    return true;
}

static bool parse_choice(const Scanner *scanner, Span word, const char *what,
                         const char *const *names, unsigned count, uint32_t *value) {
    *value = span_find(word, names, count);
    if (*value < count)
        return true;
    Suggestion suggestion = suggestion_for(word.start, word.length);
    for (unsigned i = 0; i < count; i++)
        suggestion_consider(&suggestion, names[i]);
    return SCAN_FAIL(scanner, word, "expected %s, not '%.*s'%s", what, SPAN_ARGUMENTS(word),
                     suggestion_text(&suggestion));
}

static bool parse_operand(const Scanner *scanner, Term term, Statement *statement, unsigned index) {
    OperandKind kind = isa_ops[statement->instruction.op].operands[index].kind;
    uint32_t *value = &statement->instruction.operands[index];
    Span word = statement->operands[index] = term.whole;
    if (term.negated && kind != OPERAND_PREDICATE_READ)
        return SCAN_FAIL(scanner, word, "only a predicate that is read can be negated");
    switch (kind) {
    case OPERAND_PREDICATE_WRITE:
    case OPERAND_PREDICATE_READ: return parse_predicate(scanner, term, value);
    case OPERAND_IMMEDIATE: return parse_literal(scanner, word, value, &statement->literal);
    case OPERAND_SPECIAL:
        // The nearest name is sr_thread_id, which would be right in the first workgroup alone.
        if (memmem(word.start, word.length, "global", strlen("global")))
            return SCAN_FAIL(scanner, word,
                             "no special register holds a global id; compute sr_workgroup_id_x * "
                             "sr_workgroup_size_x + sr_thread_id_x with imad");
        return parse_choice(scanner, word, "a special register", isa_special_names, SR_COUNT,
                            value);
    case OPERAND_SCOPE:
        if (word.start[0] == '.')
            word = (Span){word.start + 1, word.length - 1};
        return parse_choice(scanner, word, "a scope (wave, workgroup, device or system)",
                            isa_scope_names, SCOPE_COUNT, value);
    case OPERAND_TARGET: return true;
    default: return parse_registers(scanner, term, &statement->instruction, index);
    }
}

static bool scan_operand(Scanner *scanner, const char *expected, Term *term) {
    bool negated = scan_character(scanner, '!');
    const char *start = scanner->at - negated; // blanks are skipped either way
    *term = (Term){.first = scan_term(scanner), .negated = negated};
    if (term->first.length == 0)
        return SCAN_FAIL_EXPECTED(scanner, expected);
    const char *end = scanner->at;
    if (scan_character(scanner, ':')) {
        term->last = scan_word(scanner);
        if (term->last.length == 0)
            return SCAN_FAIL_EXPECTED(scanner, "a register after the colon");
        end = scanner->at;
    }
    term->whole = (Span){start, end - start};
    return true;
}

// Stops at one more than any instruction takes.
static bool scan_operands(Scanner *scanner, Term terms[MAX_OPERANDS + 1], unsigned *count) {
    for (*count = 0; *count <= MAX_OPERANDS && !scan_at_line_end(scanner); ++*count) {
        if (*count > 0 && !scan_character(scanner, ','))
            return SCAN_FAIL_EXPECTED(scanner, "a comma or the end of the line");
        if (!scan_operand(scanner, "an operand", &terms[*count]))
            return false;
    }
    return true;
}

static bool parse_operands(Scanner *scanner, Statement *statement) {
    Term terms[MAX_OPERANDS + 1];
    unsigned given;
    if (!scan_operands(scanner, terms, &given))
        return false;
    Instruction *instruction = &statement->instruction;
    if (instruction->op == OP_mov && given == 2 && names_special(terms[1].first))
        instruction->op = OP_mov_sr;
    const OpInfo *info = &isa_ops[instruction->op];

    // The operands from `first` to `end` are written; the others take their defaults.
    unsigned first = 0, end = 0;
    while (end < MAX_OPERANDS && info->operands[end].kind != OPERAND_NONE)
        statement->operands[end++] = statement->mnemonic;
    if (end > 0 && info->operands[end - 1].kind == OPERAND_SCOPE && given < end &&
        (given == 0 || !may_be_scope(terms[given - 1].first)))
        instruction->operands[--end] = SCOPE_DEVICE;
    if (info->form == FORM_LEAVE && given == 0)
        instruction->operands[--end] = PREDICATE_TRUE;
    if (info->operands[0].kind == OPERAND_OLD_VALUE && given < end)
        first = 1;

    if (given != end - first) {
        bool extra = given > end - first;
        char syntax[INSTRUCTION_TEXT_SIZE];
        format_syntax(instruction->op, syntax);
        return SCAN_FAIL(scanner, extra ? terms[end - first].whole : statement->mnemonic,
                         "too %s operands: write '%s'", extra ? "many" : "few", syntax);
    }
    for (unsigned i = 0; i < given; i++)
        if (!parse_operand(scanner, terms[i], statement, first + i))
            return false;
    return true;
}

bool parse_statement(Scanner *scanner, Statement *statement) {
    *statement = (Statement){.instruction.guard = PREDICATE_TRUE};
    if (scan_character(scanner, '@')) {
        const char *start = scanner->at - 1;
        Term term;
        uint32_t guard;
        if (!scan_operand(scanner, "a predicate after @", &term) ||
            !parse_predicate(scanner, term, &guard))
            return false;
        statement->instruction.guard = guard;
        statement->guard = (Span){start, term.whole.start + term.whole.length - start};
    }
    statement->mnemonic = scan_word(scanner);
    if (statement->mnemonic.length == 0)
        return SCAN_FAIL_EXPECTED(scanner, "an instruction");
    return parse_mnemonic(scanner, statement->mnemonic, &statement->instruction.op) &&
           parse_operands(scanner, statement);
}
