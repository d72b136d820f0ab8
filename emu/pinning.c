#include "emu/pinning.h"

#include <hwloc.h>
#include <sched.h>

static hwloc_topology_t topology; // NULL if it cannot be read

static void load_topology(void) {
    hwloc_topology_t loaded;
    if (hwloc_topology_init(&loaded))
        return;
    hwloc_topology_set_all_types_filter(loaded, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(loaded, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_flags(loaded, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (hwloc_topology_load(loaded))
        hwloc_topology_destroy(loaded);
    else
        topology = loaded;
}

// Prefers an idle core to a second CPU of a busy one, and then the CPU that the thread is already
// on: the system chose that one, knowing what other processes are running.
static int choose_cpu(const Pinning *pinning) {
    int current = sched_getcpu(), best = -1, best_score = -1;
    for (int cpu = hwloc_bitmap_first(pinning->allowed); cpu >= 0;
         cpu = hwloc_bitmap_next(pinning->allowed, cpu)) {
        hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(topology, cpu);
        if (!unit || hwloc_bitmap_isset(pinning->taken, cpu))
            continue;
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, unit);
        bool idle = !core || !hwloc_bitmap_intersects(core->cpuset, pinning->taken);
        int score = 2 * idle + (cpu == current);
        if (score > best_score) {
            best = cpu;
            best_score = score;
        }
    }
    return best;
}

static bool pin(Pinning *pinning) {
    if (!pinning->allowed) {
        pinning->allowed = hwloc_bitmap_alloc();
        pinning->taken = hwloc_bitmap_alloc();
        if (pinning->allowed)
            hwloc_get_thread_cpubind(topology, pinning->caller, pinning->allowed, 0);
    }
    if (!pinning->allowed || !pinning->taken ||
        hwloc_bitmap_weight(pinning->allowed) < (int)pinning->threads)
        return false;
    int cpu = choose_cpu(pinning);
    if (cpu < 0)
        return false;
    hwloc_bitmap_set(pinning->taken, cpu);
    hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(topology, cpu);
    return hwloc_set_cpubind(topology, unit->cpuset, HWLOC_CPUBIND_THREAD) == 0;
}

bool pin_this_thread(Pinning *pinning) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_mutex_trylock(&pinning->lock))
        return false;
    pthread_once(&once, load_topology);
    if (topology && pin(pinning) && pthread_equal(pthread_self(), pinning->caller))
        pinning->caller_pinned = true;
    pthread_mutex_unlock(&pinning->lock);
    return true;
}

void end_pinning(Pinning *pinning) {
    if (pinning->caller_pinned)
        hwloc_set_cpubind(topology, pinning->allowed, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(pinning->allowed);
    hwloc_bitmap_free(pinning->taken);
}
