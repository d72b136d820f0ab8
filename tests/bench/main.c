// bench-kernels: the emulator's speed beside plain C, PoCL and Oclgrind. See README.md.
#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/measure.h"

static const char usage[] =
    "Usage: bench-kernels [OPTION]... [KERNEL]...\n"
    "Times kernels (all by default) and checks their results. Run it from the source's root.\n\n"
    "  -c, --columns LIST   some of c,emu,one,baseline,avx2,avx512,pocl,intel,oclgrind (all)\n"
    "  -r, --repetitions N  runs of each, of which the fastest counts (5)\n"
    "  -t, --threads N      for the emulator and the peers (every CPU)\n"
    "  -s, --scale X        multiplies the work, up to 4 (1)\n"
    "  -h, --help\n";

// How many times faster one column is than another.
static const struct {
    Column column, against;
} ratios[] = {
    {COLUMN_EMU, COLUMN_C},        {COLUMN_EMU, COLUMN_POCL},    {COLUMN_EMU, COLUMN_ONE_THREAD},
    {COLUMN_ONE_THREAD, COLUMN_C}, {COLUMN_BASELINE, COLUMN_C},  {COLUMN_AVX2, COLUMN_C},
    {COLUMN_AVX512, COLUMN_C},     {COLUMN_AVX512, COLUMN_AVX2}, {COLUMN_POCL, COLUMN_C},
    {COLUMN_INTEL, COLUMN_C},      {COLUMN_OCLGRIND, COLUMN_C},
};

typedef struct {
    const Workload *workload;
    double times[COLUMN_COUNT];
} Row;

typedef ARRAY(Row) Rows;

static double parse_number(const char *text, double least, double most) {
    char *end;
    double number = strtod(text, &end);
    if (*end || !(number >= least && number <= most))
        errx(STATUS_USAGE, "'%s' is not a number from %g to %g", text, least, most);
    return number;
}

static void parse_columns(char *list, Plan *plan) {
    memset(plan->columns, 0, sizeof plan->columns);
    for (const char *name; (name = strsep(&list, ","));) {
        Column column = 0;
        while (strcmp(name, column_names[column]) != 0)
            if (++column == COLUMN_COUNT)
                errx(STATUS_USAGE, "no column is called '%s'", name);
        plan->columns[column] = true;
    }
}

static Plan parse_options(int argc, char **argv) {
    static const struct option options[] = {
        {"columns", required_argument, NULL, 'c'}, {"repetitions", required_argument, NULL, 'r'},
        {"threads", required_argument, NULL, 't'}, {"scale", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    Plan plan = {.repetitions = 5, .scale = 1};
    memset(plan.columns, true, sizeof plan.columns);
    for (int option; (option = getopt_long(argc, argv, "c:r:t:s:h", options, NULL)) != -1;)
        switch (option) {
        case 'c': parse_columns(optarg, &plan); break;
        case 'r': plan.repetitions = (unsigned)parse_number(optarg, 1, 1e6); break;
        case 't': plan.threads = (unsigned)parse_number(optarg, 1, 1024); break;
        case 's': plan.scale = parse_number(optarg, 1e-6, 4); break; // 32-bit addresses
        case 'h':
            fputs(usage, stdout);
            fputs("\nKernels:", stdout);
            for (size_t i = 0; i < workload_count; i++)
                printf("%s%s", i % 9 ? " " : "\n  ", workloads[i].name);
            puts("");
            exit(STATUS_OK);
        default: exit(STATUS_USAGE);
        }
    return plan;
}

static void add_row(Rows *rows, const char *name) {
    const Workload *workload = workloads;
    while (strcmp(name, workload->name) != 0)
        if (++workload == workloads + workload_count)
            errx(STATUS_USAGE, "no kernel is called '%s'", name);
    if (!workload->plain)
        printf("SKIP %s: this C compiler lacks its type\n", name);
    else if (!ARRAY_PUSH(rows, (Row){.workload = workload}))
        errx(STATUS_USAGE, "out of memory");
}

static void print_times(const Plan *plan, const Row *row) {
    printf("%-14s", row->workload->name);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (plan->columns[column])
            printf(" %9.2f", row->times[column]);
    if (row->workload->tolerance > 0)
        printf("  %g\n", row->workload->tolerance);
    else
        puts("  exact");
    fflush(stdout);
}

static void print_ratios(const Plan *plan, const Rows *rows) {
    size_t shown[COUNT_OF(ratios)], count = 0;
    for (size_t i = 0; i < COUNT_OF(ratios); i++)
        if (plan->columns[ratios[i].column] && plan->columns[ratios[i].against])
            shown[count++] = i;
    if (!count)
        return;

    printf("\n%-14s", "speed of");
    for (size_t i = 0; i < count; i++)
        printf(" %8s", column_names[ratios[shown[i]].column]);
    printf("\n%-14s", "as multiple of");
    for (size_t i = 0; i < count; i++)
        printf(" %8s", column_names[ratios[shown[i]].against]);
    double log_sums[COUNT_OF(ratios)] = {0};
    for (const Row *row = rows->items; row < rows->items + rows->count; row++) {
        printf("\n%-14s", row->workload->name);
        for (size_t i = 0; i < count; i++) {
            double ratio =
                row->times[ratios[shown[i]].against] / row->times[ratios[shown[i]].column];
            log_sums[i] += log(ratio);
            printf(" %8.*f", ratio < 0.05 ? 5 : 2, ratio);
        }
    }
    printf("\n%-14s", "geometric mean");
    for (size_t i = 0; i < count; i++) {
        double mean = exp(log_sums[i] / (double)rows->count);
        printf(" %8.*f", mean < 0.05 ? 5 : 2, mean);
    }
    puts("");
}

int main(int argc, char **argv) {
    Plan plan = parse_options(argc, argv);
    setenv("HWLOC_PLUGINS_PATH", "", false); // as wave-emu does
    Rows rows = {0};
    for (int i = optind; i < argc; i++)
        add_row(&rows, argv[i]);
    for (size_t i = 0; optind == argc && i < workload_count; i++)
        add_row(&rows, workloads[i].name);

    for (Column column = 0; column < COLUMN_COUNT; column++) {
        Error error;
        if (plan.columns[column] && !plan_open_column(&plan, column, &error)) {
            printf("SKIP %s: %s\n", column_names[column], error.message);
            plan.columns[column] = false;
        }
    }

    printf("%-14s", "milliseconds");
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (plan.columns[column])
            printf(" %9s", column_names[column]);
    puts("  tolerance");
    bool right = true;
    for (size_t i = 0; i < rows.count; i++) {
        right &= measure(&plan, rows.items[i].workload, rows.items[i].times);
        print_times(&plan, &rows.items[i]);
    }
    print_ratios(&plan, &rows);
    free(rows.items);
    return right ? STATUS_OK : STATUS_BAD_INPUT;
}
