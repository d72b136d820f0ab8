// One instruction of assembly text.
#ifndef DECODE_STATEMENT_H
#define DECODE_STATEMENT_H

#include "decode/module.h"
#include "decode/scanner.h"

typedef struct {
    Instruction instruction; // a call's target is left to the caller, who knows the labels
    Span guard, mnemonic;
    Span operands[MAX_OPERANDS]; // the mnemonic, for one that is left out
    LiteralKind literal;         // how an immediate is written
} Statement;

bool parse_statement(Scanner *scanner, Statement *statement);

#endif
