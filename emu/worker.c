#include "emu/worker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// Vector reads may run past the end of local memory, a row or a pattern, for lanes that are unused.
static void *allocate_aligned(size_t size) {
    enum { PADDING = 16 * MAX_WAVE_WIDTH };
    return aligned_alloc(BLOCK_BYTES, roundup(size + PADDING, BLOCK_BYTES));
}

// The workgroup's ids are set as it starts.
static uint32_t special_value(const Plan *plan, Special special, uint32_t thread) {
    const Geometry *geometry = &plan->geometry;
    const uint32_t *size = geometry->workgroup;
    switch (special) {
    case SR_thread_id_x: return thread % size[0];
    case SR_thread_id_y: return thread / size[0] % size[1];
    case SR_thread_id_z: return thread / size[0] / size[1];
    case SR_wave_id: return thread / geometry->wave_width;
    case SR_lane_id: return thread % geometry->wave_width;
    case SR_workgroup_size_x:
    case SR_workgroup_size_y:
    case SR_workgroup_size_z: return size[special - SR_workgroup_size_x];
    case SR_grid_size_x:
    case SR_grid_size_y:
    case SR_grid_size_z: return plan->launch->grid[special - SR_grid_size_x];
    case SR_wave_width: return geometry->wave_width;
    case SR_num_waves: return geometry->waves;
    case SR_mma_supported: return 1;
    case SR_mma_m:
    case SR_mma_n:
    case SR_mma_k: return FRAGMENT_SIDE;
    default: return 0;
    }
}

static void set_special(Worker *worker, Team *team, Special special, uint32_t offset) {
    uint32_t values[TEAM_LANES];
    for (unsigned lane = 0; lane < worker->plan->row_bytes / 4; lane++)
        values[lane] = special_value(worker->plan, special, team->first_thread + lane);
    if (intern_pattern(&worker->table, values, team_register(team, offset)))
        return;
    char *row = memcpy(register_row(team, offset), values, team->row_bytes);
    *team_register(team, offset) = (Register){.shape = SHAPE_VARYING, .lanes = row};
}

static void set_first_values(Worker *worker, Team *team) {
    const Plan *plan = worker->plan;
    for (unsigned number = 0; number < FIRST_CONSTANT + plan->program.constants.count; number++) {
        if (plan->slots[number] == NO_SLOT)
            continue;
        uint32_t offset = register_offset(plan->slots[number]);
        uint32_t *base = &team_register(team, offset)->base;
        if (number < MAX_REGISTERS)
            *base = plan->launch->arguments[number];
        else if (number >= FIRST_CONSTANT)
            *base = plan->program.constants.items[number - FIRST_CONSTANT];
        else if (number > FIRST_SPECIAL + SR_lane_id)
            *base = special_value(plan, number - FIRST_SPECIAL, 0);
        else if (number >= FIRST_SPECIAL)
            set_special(worker, team, number - FIRST_SPECIAL, offset);
    }
}

// Rows and frames are left unset: most of a large allocation is then never touched.
static Team *make_team(Worker *worker, unsigned index) {
    const Plan *plan = worker->plan;
    size_t parked = team_rows_offset(plan) + (size_t)plan->slot_count * plan->row_bytes;
    size_t frames = parked + plan->parked_count * sizeof(Mask);
    size_t places = frames + plan->frame_count * sizeof(Frame);
    char *bytes = allocate_aligned(places + 2 * sizeof(Place) * plan->frame_count);
    if (!bytes)
        return NULL;
    memset(bytes, 0, team_blocks_offset(plan));

    Team *team = (Team *)bytes;
    team->worker = worker;
    team->local = (char *)worker->local.bytes;
    team->patterns = worker->table.patterns;
    team->blocks_origin = (uintptr_t)bytes + team_blocks_offset(plan) -
                          sizeof(Team) * (BLOCK_BYTES / sizeof(Register));
    team->rows_origin = bytes + team_rows_offset(plan);
    team->row_bytes = plan->row_bytes;
    team->local_bytes = plan->geometry.local_bytes;
    team->wave_width = plan->geometry.wave_width;
    for (unsigned end = team->wave_width; end <= BLOCK_LANES; end += team->wave_width)
        team->wave_ends |= 1U << (end - 1);
    team->parked_bottom = memset(bytes + parked, 0, frames - parked);
    team->frames_bottom = (Frame *)(bytes + frames);
    team->barrier.places = (Place *)(bytes + places);
    team->last_halt.places = team->barrier.places + plan->frame_count;
    team->first_thread = index * plan->team_lanes;
    team->predicates[TRUE_PREDICATE] = ~(Mask){0};
    for (unsigned lane = 0; lane < plan->team_lanes; lane++)
        if (team->first_thread + lane < plan->geometry.threads)
            team->present[lane / BLOCK_LANES] |= 1U << lane % BLOCK_LANES;
    set_first_values(worker, team);
    return team;
}

bool worker_init(Worker *worker, Run *run, unsigned index) {
    static const Region no_memory = {0};
    const Plan *plan = run->plan;
    const Launch *launch = plan->launch;
    *worker = (Worker){
        .run = run,
        .plan = plan,
        .index = index,
        .steps = allocate_aligned(plan->steps.count * sizeof(Step)),
        .teams = calloc(2 * (size_t)plan->team_count, sizeof(Team *)),
        .local = {.size = plan->geometry.local_bytes,
                  .bytes = allocate_aligned(plan->geometry.local_bytes)},
        .local_dirty = plan->uses_local ? plan->geometry.local_bytes : 0,
        .regions = launch->region_count ? launch->regions : &no_memory,
        .region_count = launch->region_count ? launch->region_count : 1,
        .table = {.patterns = allocate_aligned(MAX_PATTERNS * sizeof(Pattern)),
                  .memos = allocate_aligned(MAX_MEMOS * sizeof(Memo)),
                  .lanes = plan->team_lanes,
                  .vector_lanes = plan->engine.vector_lanes},
    };
    if (!worker->steps || !worker->teams || !worker->local.bytes || !worker->table.patterns ||
        !worker->table.memos)
        return FAIL_NO_MEMORY(&worker->error);
    worker->ready = worker->teams + plan->team_count;
    memcpy(worker->steps, plan->steps.items, plan->steps.count * sizeof(Step));
    intern_pattern(&worker->table, (uint32_t[TEAM_LANES]){0}, &(Register){0});
    for (unsigned i = 0; i < plan->team_count; i++) {
        worker->teams[i] = make_team(worker, i);
        if (!worker->teams[i])
            return FAIL_NO_MEMORY(&worker->error);
    }
    return true;
}

size_t worker_bytes(const Plan *plan) {
    size_t team = team_rows_offset(plan) + (size_t)plan->slot_count * plan->row_bytes;
    return sizeof(Worker) + plan->steps.count * sizeof(Step) + plan->team_count * team +
           (plan->uses_local ? plan->geometry.local_bytes : 0);
}

void worker_free(Worker *worker) {
    for (unsigned i = 0; worker->teams && i < worker->plan->team_count; i++)
        free(worker->teams[i]);
    free(worker->teams);
    free(worker->steps);
    free(worker->local.bytes);
    free(worker->table.patterns);
    free(worker->table.memos);
    ledger_free(&worker->ledger);
}

size_t nearest_region(const Worker *worker, uint64_t address) {
    size_t low = 0, high = worker->region_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(worker->regions[middle].address <= address ? &low : &high) = middle;
    }
    return low;
}
