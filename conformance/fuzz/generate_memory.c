// Generated statements that use memory. Inputs are only read; each element of a plane belongs to
// one thread; a table takes only atomics. Barriers surround every exception.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "conformance/fuzz/generate_state.h"

enum { ORDER_PLAIN, ORDER_REVERSED, ORDER_SWAPPED, ORDER_ROTATED, ORDER_TRANSPOSED };

typedef struct {
    unsigned number;
    bool wide;
    char text[24]; // as an operand
} Address;

// A few operands.
typedef struct {
    char text[32];
} Words;

__attribute__((format(printf, 1, 2))) static Words words_of(const char *format, ...) {
    Words words;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(words.text, sizeof words.text, format, arguments);
    va_end(arguments);
    return words;
}

static uint32_t round_up(uint32_t value, uint32_t step) {
    return (value + step - 1) / step * step;
}

// Either in a region that fits it exactly, or at the end of the last one.
static Area new_area(Generator *g, bool is_local, uint32_t size) {
    Area area = {.size = size, .is_local = is_local};
    if (is_local) {
        area.address = round_up(g->local_bytes, 16);
        g->local_bytes = (uint32_t)area.address + size;
        return area;
    }
    bool scatters = g->recipe->unruly, high = scatters && one_in(&g->random, 8);
    Region *regions = g->result->scene.regions;
    if (!g->last_region[high] ||
        (scatters && g->region_count < MAX_REGIONS - 2 && one_in(&g->random, 2))) {
        g->cursors[high] += scatters ? ONE_OF(&g->random, 0, 0, 16, 4096) : 0;
        regions[g->region_count++].address = g->cursors[high];
        g->last_region[high] = g->region_count;
    }
    Region *region = &regions[g->last_region[high] - 1];
    area.address = g->cursors[high];
    region->size = area.address + round_up(size, scatters ? 1 : 4) - region->address;
    g->cursors[high] += round_up(size, one_in(&g->random, 2) ? 16 : 64);
    return area;
}

static Address address_of(Generator *g, const Area *area, unsigned index, uint32_t stride,
                          uint32_t offset) {
    uint64_t base = area->address + offset;
    bool far = (area->address + area->size) >> 32;
    // Only the emulator promises that a 64-bit address reaches the flat space.
    Address address = {.wide = !area->is_local && !g->portable && (far || one_in(&g->random, 10))};
    unsigned low = address.number = claim(g, address.wide ? 2 : 1);
    unsigned start = constant(g, (uint32_t)base);
    if (one_in(&g->random, 3)) {
        write_line(g, "imad r%u, r%u, r%u, r%u", low, index, constant(g, stride), start);
    } else {
        if (__builtin_popcount(stride) == 1 && one_in(&g->random, 2))
            write_line(g, "shl r%u, r%u, r%u", low, index,
                       constant(g, (uint32_t)__builtin_ctz(stride)));
        else
            write_line(g, "imul r%u, r%u, r%u", low, index, constant(g, stride));
        write_line(g, "iadd r%u, r%u, r%u", low, low, start);
    }
    (void)snprintf(address.text, sizeof address.text, "r%u", low);
    if (address.wide) {
        (void)snprintf(address.text, sizeof address.text, "r%u:r%u", low, low + 1);
        write_line(g, "mov_imm r%u, %#x", low + 1, (uint32_t)(base >> 32));
        if (base >> 32 != (area->address + area->size) >> 32 || one_in(&g->random, 3))
            write_line(g, "@%s mov_imm r%u, %#x", comparison(g, "ucmp_lt", low, start).text,
                       low + 1, (uint32_t)(base >> 32) + 1);
    }
    return address;
}

// Writes an access whose operands are `before`, the address and `after`. It runs only where
// `required` holds, if that is given, and often under some other condition if not.
static void write_access(Generator *g, Op op, const char *before, Address address,
                         const char *after, const Predicate *required) {
    unsigned low = address.number;
    Predicate p = required ? *required : (Predicate){""};
    if (!required && slips(g)) {
        bool is_byte = isa_ops[op].operands[0].type == TYPE_U8;
        unsigned error = constant(g, is_byte || one_in(&g->random, 2) ? 0x40000000 : 1);
        write_line(g, "@%s iadd r%u, r%u, r%u", condition(g, false).text, low, low, error);
    }
    if (!required && one_in(&g->random, 3))
        p = condition(g, one_in(&g->random, 6));
    if (p.text[0] && one_in(&g->random, 2)) {
        unsigned half = low + (address.wide && one_in(&g->random, 2));
        write_line(g, "select r%u, %s, r%u, $s", half, p.text, half);
    }
    const char *name = isa_ops[op].mnemonic;
    if (!p.text[0]) {
        write_line(g, "%s %s%s%s", name, before, address.text, after);
    } else if (one_in(&g->random, 2)) {
        write_line(g, "@%s %s %s%s%s", p.text, name, before, address.text, after);
    } else {
        write_line(g, "if %s", p.text);
        write_line(g, "  %s %s%s%s", name, before, address.text, after);
        write_line(g, "endif");
    }
}

static void transfer(Generator *g, const Area *area, bool stores, uint32_t size, Address address,
                     const Predicate *required) {
    static const Op narrowest[2][2] = {{OP_device_load_u8, OP_device_store_u8},
                                       {OP_local_load_u8, OP_local_store_u8}};
    Op op = (Op)(narrowest[area->is_local][stores] + (unsigned)__builtin_ctz(size));
    if (!g->offered[op]) { // too wide
        op--;
        size /= 2;
    }
    unsigned last = g->pool - (size + 3) / 4, value = below(&g->random, last + 1);
    unsigned likely = stores ? g->recent : address.number;
    if (likely <= last && one_in(&g->random, 3))
        value = likely;
    Words operand = words_of(stores ? ", r%u" : "r%u, ", value);
    write_access(g, op, stores ? "" : operand.text, address, stores ? operand.text : "", required);
    g->recent = value;
}

static uint32_t any_size(Generator *g) {
    return ONE_OF(&g->random, 1, 2, 4, 4, 4, 4, 8, 16);
}

// Gives an index that is below `count`.
static unsigned confine(Generator *g, Index index, uint32_t count) {
    if (index.most < count)
        return index.number;
    unsigned result = claim(g, 1), choice = is_extended(g) ? below(&g->random, 4) : 2;
    if (choice == 0)
        write_line(g, "umod r%u, r%u, r%u", result, index.number, constant(g, count));
    else if (choice == 1)
        write_line(g, "umin r%u, r%u, r%u", result, index.number, constant(g, count - 1));
    else
        write_line(g, "and r%u, r%u, r%u", result, index.number,
                   constant(g, (1U << (31 - __builtin_clz(count))) - 1));
    return result;
}

static Index any_index(Generator *g) {
    switch (below(&g->random, 6)) {
    case 0: return (Index){wild_index(g), UINT32_MAX};
    case 1: return (Index){claim(g, 1), UINT32_MAX};
    default: return bounded_index(g);
    }
}

static void read_anywhere(Generator *g, const Area *area) {
    uint32_t size = any_size(g);
    while (size > area->size)
        size /= 2;
    uint32_t stride = size * ONE_OF(&g->random, 1, 1, 1, 1, 2, 3);
    uint32_t count = (area->size - size) / stride + 1;
    Index index = any_index(g);
    if (one_in(&g->random, 4)) { // a stencil's neighbour, which the first threads lack
        unsigned shifted = claim(g, 1);
        write_line(g, "isub r%u, r%u, r%u", shifted, index.number,
                   constant(g, 1 + below(&g->random, 20)));
        index = (Index){shifted, UINT32_MAX};
    }
    if (index.most >= count && one_in(&g->random, 2)) {
        Address address = address_of(g, area, index.number, stride, 0);
        Predicate inside = comparison(g, "ucmp_lt", index.number, constant(g, count + slips(g)));
        transfer(g, area, false, size, address, &inside);
    } else {
        unsigned element = confine(g, index, count + slips(g));
        transfer(g, area, false, size, address_of(g, area, element, stride, 0), NULL);
    }
}

static const Area *any_input(Generator *g) {
    Area *input = &PICK(&g->random, g->inputs);
    uint32_t all = g->threads * g->workgroups;
    if (!input->size)
        *input =
            new_area(g, false, ONE_OF(&g->random, 4 * all, 4 * all + 3, 16 * all, 1000, 16384));
    return input;
}

void input_statement(Generator *g) {
    read_anywhere(g, any_input(g));
}

// Threads choose between two addresses, so that one access may reach several regions.
static Address either(Generator *g, Address a, Address b) {
    if (a.wide == b.wide) {
        Predicate p = condition(g, false);
        for (unsigned i = 0; i <= a.wide; i++)
            write_line(g, "select r%u, %s, r%u, r%u", a.number + i, p.text, a.number + i,
                       b.number + i);
    }
    return a;
}

static uint32_t owners(const Generator *g, bool is_local) {
    return g->threads * (is_local ? 1 : g->workgroups);
}

static const Area *any_plane(Generator *g, bool is_local) {
    Area *plane = &PICK(&g->random, g->planes[is_local]);
    if (!plane->size) {
        uint32_t stride = ONE_OF(&g->random, 1, 2, 4, 4, 4, 4, 4, 8, 8, 12, 16, 16, 32);
        unsigned order = one_in(&g->random, 2) ? ORDER_PLAIN : below(&g->random, 5 - is_local);
        *plane = new_area(g, is_local,
                          stride * round_up(owners(g, is_local), order == ORDER_SWAPPED ? 32 : 1));
        plane->stride = stride;
        plane->order = order;
        plane->turn = 1 + below(&g->random, 31);
    }
    return plane;
}

static unsigned own_element(Generator *g, const Area *plane) {
    unsigned own = plane->is_local ? R_THREAD : R_GLOBAL;
    if (plane->order == ORDER_PLAIN)
        return own;
    unsigned element = claim(g, 1);
    uint32_t count = owners(g, plane->is_local);
    if (plane->order == ORDER_REVERSED) {
        write_line(g, "isub r%u, r%u, r%u", element, constant(g, count - 1), own);
    } else if (plane->order == ORDER_SWAPPED) {
        write_line(g, "xor r%u, r%u, r%u", element, own, constant(g, plane->turn));
    } else if (plane->order == ORDER_ROTATED) {
        write_line(g, "iadd r%u, r%u, r%u", element, own, constant(g, plane->turn));
        write_line(g, "%s r%u, r%u, r%u", g->offered[OP_umod] ? "umod" : "imod", element, element,
                   constant(g, count));
    } else {
        write_line(g, "imad r%u, r%d, r%u, r%d", element, R_THREAD, constant(g, g->workgroups),
                   R_WORKGROUP);
    }
    return element;
}

static Address within_element(Generator *g, const Area *plane, unsigned element, uint32_t size) {
    return address_of(g, plane, element, plane->stride,
                      size * below(&g->random, plane->stride / size));
}

static void use_element(Generator *g, const Area *plane, unsigned element, bool stores) {
    uint32_t size = one_in(&g->random, 2) ? 16 : any_size(g);
    while (plane->stride % size)
        size /= 2;
    transfer(g, plane, stores, size, within_element(g, plane, element, size), NULL);
}

// Several accesses in a row, so that a store meets the register that was loaded from its place.
void plane_statement(Generator *g) {
    const Area *plane = any_plane(g, one_in(&g->random, 2));
    for (unsigned count = 1 + below(&g->random, 3); count > 0; count--) {
        g->claimed = 0;
        unsigned element = own_element(g, plane);
        use_element(g, plane, element, one_in(&g->random, 2));
    }
}

// `owned` says that no other thread uses the word.
static void write_atomic(Generator *g, Op op, bool is_local, Address address, bool returns,
                         bool owned) {
    if (g->sole_atomic && !is_local) {
        op = g->sole_atomic;
        returns = false;
    }
    const char *memory = is_local ? "local" : "device";
    Words result = {""}, expected = {""};
    if (returns)
        result = words_of("r%u, ", 1 + below(&g->random, g->pool - 1));
    if (op == OP_atomic_cas && owned && one_in(&g->random, 2)) {
        write_line(g, "%s_load_u32 r%d, %s", memory, R_HELD, address.text);
        expected = words_of(", r%d", R_HELD);
    } else if (op == OP_atomic_cas) {
        expected = words_of(", r%u", constant(g, 0));
    }
    Words value = {"$s"};
    if (one_in(&g->random, 3))
        value = words_of("r%u", constant(g, below(&g->random, 3)));
    static const char *const scopes[] = {", .device", ", .system"};
    Words rest =
        words_of("%s, %s%s", expected.text, value.text, is_local ? "" : PICK(&g->random, scopes));
    bool leaves_nan = g->portable && op == OP_atomic_fadd;
    if (leaves_nan)
        write_line(g, "mov r%d, %s", R_HELD, address.text);
    if (is_local)
        op = (Op)(op - OP_atomic_add + OP_local_atomic_add);
    write_access(g, op, result.text, address, rest.text, NULL);
    if (leaves_nan) {
        write_line(g, "%s_load_u32 r%d, r%d", memory, R_TESTED, R_HELD);
        make_canonical(g, R_TESTED, TYPE_F32);
        write_line(g, "%s_store_u32 r%d, r%d", memory, R_HELD, R_TESTED);
    }
}

static bool is_device_atomic(const OpInfo *info) {
    return info->op_class == CLASS_ATOMIC && info->unit == UNIT_DEVICE;
}

Op commuting_atomic(Generator *g) {
    static const Op commuting[] = {OP_atomic_add, OP_atomic_add,  OP_atomic_add, OP_atomic_sub,
                                   OP_atomic_min, OP_atomic_max,  OP_atomic_and, OP_atomic_or,
                                   OP_atomic_xor, OP_atomic_imin, OP_atomic_imax};
    return PICK_OP(g, commuting);
}

static const Area *any_table(Generator *g, bool is_local) {
    Area *table = &PICK(&g->random, g->tables[is_local]);
    if (!table->size) {
        *table = new_area(g, is_local, 4 * ONE_OF(&g->random, 1, 3, 16, 256, 1500));
        table->atomic = commuting_atomic(g);
    }
    return table;
}

void atomic_statement(Generator *g) {
    bool is_local = one_in(&g->random, 2);
    Op any = any_op(g, is_device_atomic);
    bool returns = may_seem_to_wait(g) && !one_in(&g->random, 3);
    const Area *plane = any_plane(g, is_local);
    if (plane->stride % 4 == 0 && one_in(&g->random, 2)) {
        Address address = within_element(g, plane, own_element(g, plane), 4);
        write_atomic(g, any, is_local, address, returns, true);
        return;
    }
    const Area *table = any_table(g, is_local);
    Address address = address_of(g, table, confine(g, any_index(g), table->size / 4), 4, 0);
    Op op = g->ordered && one_in(&g->random, 2) ? any : table->atomic;
    write_atomic(g, op, is_local, address, returns && g->ordered, false);
}

void split_statement(Generator *g) {
    const Area *a = any_plane(g, false), *b = any_plane(g, false);
    uint32_t size = any_size(g);
    while (a->stride % size || b->stride % size)
        size /= 2;
    Address first = within_element(g, a, own_element(g, a), size);
    Address address = either(g, first, within_element(g, b, own_element(g, b), size));
    if (size == 4 && one_in(&g->random, 3))
        write_atomic(g, any_op(g, is_device_atomic), false, address, may_seem_to_wait(g), true);
    else
        transfer(g, a, one_in(&g->random, 3), size, address, NULL);
}

void exchange_statement(Generator *g) {
    if (!g->at.converged)
        return;
    const Area *area = any_plane(g, !one_in(&g->random, 4));
    use_element(g, area, own_element(g, area), true);
    write_line(g, "barrier");
    for (unsigned count = 1 + below(&g->random, 2); count > 0; count--) {
        g->claimed = 0;
        if (area->is_local) {
            read_anywhere(g, one_in(&g->random, 3) ? any_table(g, true) : area);
        } else if (area->order == ORDER_PLAIN) {
            unsigned other = confine(g, any_index(g), g->threads), element = claim(g, 1);
            write_line(g, "imad r%u, r%d, r%u, r%u", element, R_WORKGROUP, constant(g, g->threads),
                       other);
            use_element(g, area, element, false);
        }
    }
    write_line(g, "barrier");
}

// A word of the workgroup's gets one thread's value, or one value from any number of threads.
void leader_statement(Generator *g) {
    Area slots = new_area(g, false, 4 * g->workgroups);
    Address address = address_of(g, &slots, R_WORKGROUP, 4, 0);
    if (!g->at.in_loop && g->at.function == 0 && one_in(&g->random, 2)) {
        Words value = words_of(", r%d", one_in(&g->random, 2) ? R_WORKGROUP : R_ARGUMENT);
        write_access(g, OP_device_store_u32, "", address, value.text, NULL);
    } else {
        uint32_t thread = one_in(&g->random, 2) ? 0 : below(&g->random, g->threads);
        Predicate leads = comparison(g, "icmp_eq", R_THREAD, constant(g, thread));
        transfer(g, &slots, true, 4, address, &leads);
    }
}

// A tile may hold any NaN, so a portable kernel takes whole words in and out.
static void use_tile(Generator *g, bool stores) {
    g->claimed = 0;
    if (!g->portable) {
        use_element(g, &g->tiles, R_THREAD, stores);
        return;
    }
    uint32_t size = stores ? 16 : 4;
    transfer(g, &g->tiles, stores, size, within_element(g, &g->tiles, R_THREAD, size), NULL);
    if (!stores)
        make_canonical(g, g->recent, TYPE_F32);
}

// Each thread has a tile of four rows, whose stride is the tile's fourth part.
void fragment_statement(Generator *g) {
    enum { PRODUCT_COST = 128 };
    if (!g->offered[OP_mma_compute] || g->threads > 320 ||
        g->cost + g->at.repeats * PRODUCT_COST > g->budget)
        return;
    if (!g->tiles.size) {
        uint32_t stride = ONE_OF(&g->random, 64, 80, 128);
        g->tiles = new_area(g, true, g->threads * stride);
        g->tiles.stride = stride;
    }
    const Area *tiles = &g->tiles;
    uint32_t row = tiles->stride / FRAGMENT_SIDE;
    unsigned numbers[3];
    for (unsigned i = 0; i < 3; i++) {
        numbers[i] = one_in(&g->random, 2) ? 0 : below(&g->random, GENERATED_FRAGMENTS);
        use_tile(g, true);
        g->claimed = 0;
        Address address = address_of(g, tiles, R_THREAD, tiles->stride, 0);
        unsigned stride = constant(g, i == 2 ? row : ONE_OF(&g->random, row, row, 16, 4, 0));
        if (i < 2) {
            write_line(g, "$gmma_load_%c r%u, r%u, r%u", "ab"[i], numbers[i], address.number,
                       stride);
        } else {
            write_line(g, "$gmma_compute r%u, r%u, r%u", numbers[0], numbers[1], numbers[2]);
            write_line(g, "$gmma_store_c r%u, r%u, r%u", address.number, stride, numbers[2]);
        }
    }
    use_tile(g, false);
    g->cost += g->at.repeats * PRODUCT_COST;
}

void keep(Generator *g, unsigned number) {
    // With the whole pool claimed, the address disturbs nothing that is still to be kept.
    uint64_t claimed = g->claimed;
    g->claimed = (UINT64_C(1) << g->pool) - 1;
    if (number < R_THREAD)
        g->claimed |= UINT64_C(1) << number;
    Area area = new_area(g, false, 4 * owners(g, false));
    Address address = address_of(g, &area, R_GLOBAL, 4, 0);
    write_line(g, "device_store_u32 %s, r%u", address.text, number);
    g->claimed = claimed;
}

static void keep_local_area(Generator *g, const Area *area) {
    uint32_t stride = area->stride && area->stride % 4 == 0 ? area->stride : 4;
    if (area->size < stride)
        return;
    g->claimed = 0;
    unsigned element = confine(g, (Index){R_THREAD, g->threads - 1}, area->size / stride);
    Address address = address_of(g, area, element, stride, 4 * below(&g->random, stride / 4));
    write_line(g, "local_load_u32 r%u, %s", address.number, address.text);
    keep(g, address.number);
}

void keep_local_memory(Generator *g) {
    write_line(g, "barrier");
    for (size_t i = 0; i < PLANES; i++)
        keep_local_area(g, &g->planes[true][i]);
    for (size_t i = 0; i < TABLES; i++)
        keep_local_area(g, &g->tables[true][i]);
}

// The stride comes from the launch, so that it survives the shrinker's smaller one.
void initialise_local_memory(Generator *g) {
    g->claimed = (UINT64_C(1) << g->pool) - 1;
    unsigned address = claim(g, 1), stride = claim(g, 1), other = claim(g, 1);
    write_line(g, "mov_imm r%u, 4", stride);
    write_line(g, "imul r%u, r%d, r%u", address, R_THREAD, stride);
    for (unsigned axis = 0; axis < 3; axis++) {
        write_line(g, "mov_sr r%u, %s", other, isa_special_names[SR_workgroup_size_x + axis]);
        write_line(g, "imul r%u, r%u, r%u", stride, stride, other);
    }
    write_line(g, "mov_imm r%u, %u", other, round_up(g->local_bytes, 4));
    write_line(g, "loop");
    write_line(g, "  ucmp_le p1, r%u, r%u", other, address);
    write_line(g, "  break p1");
    write_line(g, "  local_store_u32 r%u, r%u", address, address);
    write_line(g, "  iadd r%u, r%u, r%u", address, address, stride);
    write_line(g, "endloop");
    write_line(g, "barrier");
}

static int by_address(const void *left, const void *right) {
    uint64_t a = ((const Region *)left)->address, b = ((const Region *)right)->address;
    return (a > b) - (a < b);
}

bool finish_memory(Generator *g) {
    Scene *scene = &g->result->scene;
    scene->local_bytes = round_up(g->local_bytes, g->portable ? 4 : 1) ?: 16;
    qsort(scene->regions, g->region_count, sizeof(Region), by_address);
    for (size_t i = 0; i < g->region_count; i++) {
        Region *region = &scene->regions[i];
        uint32_t *content = calloc(region->size / 4 + 1, 4);
        if (!content)
            return false;
        Type type = (Type)ONE_OF(&g->random, TYPE_U32, TYPE_U32, TYPE_F32, TYPE_F32, TYPE_F16X2);
        for (size_t word = 0; word <= region->size / 4; word++)
            content[word] = (uint32_t)random_operand(&g->random, type);
        region->bytes = (uint8_t *)content;
    }
    return true;
}
