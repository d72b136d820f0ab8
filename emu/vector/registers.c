// Spells registers out lane by lane, when a handler needs them so.
#include "emu/vector/handler.h"

static void add_pattern(const Team *team, const Register *value, char *row) {
    const char *offsets = (const char *)shape_pattern(team, value->shape)->offsets;
    Vec base = vec_splat(value->base);
    for (size_t at = 0, end = team->row_bytes; at < end; at += BLOCK_BYTES)
        FOR_EACH_VECTOR (lane)
            vec_store(row + at + 4 * lane, base + vec_load(offsets + at + 4 * lane));
}

void spell_out(Team *team, uint32_t offset) {
    Register *value = team_register(team, offset);
    if (value->shape == SHAPE_UNIFORM) {
        char *block = register_block(team, offset);
        Vec base = vec_splat(value->base);
        FOR_EACH_VECTOR (lane)
            vec_store(block + 4 * lane, base);
        value->lanes = block;
    } else if (value->base == 0) {
        value->lanes = (const char *)shape_pattern(team, value->shape)->offsets;
    } else {
        char *row = register_row(team, offset);
        add_pattern(team, value, row);
        value->lanes = row;
    }
}

void move_to_row(Team *team, uint32_t offset) {
    Register *value = team_register(team, offset);
    char *row = register_row(team, offset);
    if (value->shape >= 0) {
        add_pattern(team, value, row);
    } else if (value->lanes != row) {
        Row old = row_of(value);
        for (size_t block = 0, end = team->row_bytes / BLOCK_BYTES; block < end; block++)
            FOR_EACH_VECTOR (lane)
                vec_store(block_of(row, block) + lane, vec_load(row_block(old, block) + lane));
    }
    set_varying(value, row);
}
