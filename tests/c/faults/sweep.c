#include "sweep.h"

#include "base/arith.h"
#include "base/hash.h"

#include <execinfo.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_RESULTS = 64, PATIENCE_SECONDS = 60, MOST_COMPLAINTS = 2, SITE_SLOTS = 1 << 13 };

/* How often a test fails the calls that have one and the same stack: alone, and with all
 * after them. ThreadSanitizer is slow to start threads, and is not the one that finds leaks. */
#ifdef __SANITIZE_THREAD__
static const int repeats[] = {1, 0};
#else
static const int repeats[] = {2, 1};
#endif

static const char *const kind_names[FAULT_KINDS] = {"allocation",     "thread start", "opening",
                                                    "call on a file", "interruption", "short read"};

static struct {
    char title[256];
    fault fault;
    bool is_reference, has_recovered, went_wrong;
    int errors, results;
} trial;

static uint64_t reference[MOST_RESULTS];
static int reference_count;
static int64_t reference_calls[FAULT_KINDS];

static struct {
    int64_t struck[FAULT_KINDS], refused;
    int wrong, site_count;
    struct {
        uint64_t site;
        int failed[2];
    } sites[SITE_SLOTS];
} totals;

void require(bool condition, const char *format, ...)
{
    va_list arguments;

    if (condition || trial.went_wrong)
        return;
    stop_faults();
    trial.went_wrong = true;
    totals.wrong++;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", trial.title);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    print_first_fault();
}

bool is_excused_from_lasting(fault_kind kind)
{
    const bool is_excused = trial.fault.kind == kind && trial.fault.lasts;

    trial.results += is_excused ? reference_count : 0;
    return is_excused;
}

void recover(void)
{
    stop_faults();
    trial.has_recovered = true;
}

void forget_message(void)
{
    stk_fail(STK_OK, "%s", "");
}

/* No fault is the data's or the caller's, and the message says which it was. */
static bool fits_the_fault(stk_status status, const char *message)
{
    const bool is_the_drivers = strstr(message, "CUDA_ERROR_OUT_OF_MEMORY") &&
                                (status == STK_ERROR_MEMORY || status == STK_ERROR_DEVICE);

    switch (trial.fault.kind) {
    case NO_MEMORY:
        return is_the_drivers || (status == STK_ERROR_MEMORY && strstr(message, "memory"));
    case NO_THREAD:
        return is_the_drivers || (status == STK_ERROR_IO && strstr(message, "cannot start"));
    case NO_DESCRIPTOR:
        return status == STK_ERROR_IO && strstr(message, "Too many open files");
    case IO_ERROR:
        return status == STK_ERROR_IO && strstr(message, "Input/output error");
    default:
        return false;
    }
}

bool judge(stk_status status, const char *call)
{
    if (status == STK_OK)
        return true;
    trial.errors++;
    require(!trial.has_recovered && faults_injected() > 0 &&
                (trial.fault.lasts || trial.errors == 1),
            "%s failed with no fault to account for it: %s", call, stk_last_error());
    require(fits_the_fault(status, stk_last_error()), "%s gave status %d and \"%s\"", call, status,
            stk_last_error());
    return false;
}

bool judge_retry(stk_status status, const char *call)
{
    require(status == STK_OK, "%s failed again after the faults: %s", call, stk_last_error());
    return status == STK_OK;
}

void expect_number(uint64_t result)
{
    const int number = trial.results++;

    if (trial.is_reference && number < MOST_RESULTS)
        reference[reference_count++] = result;
    require(number < reference_count && reference[number] == result, "result %d is wrong", number);
}

void skip_result(void)
{
    trial.results++;
}

void expect_text(char *text)
{
    expect_number(stk_hash_text(STK_EMPTY_HASH, text));
    stk_text_free(text);
}

static uint64_t hash_elements(uint64_t hash, stk_batch *batch)
{
    static char copy[1 << 16];
    const size_t bytes = stk_batch_bytes(batch);

    if (stk_batch_device(batch) < 0)
        return stk_hash_bytes(hash, stk_batch_data(batch), bytes);
    require(bytes <= sizeof copy, "a batch on the GPU has %zu bytes", bytes);
    if (bytes > sizeof copy || !INSIST(stk_batch_copy_to_host(batch, 0, bytes, copy)))
        return 0;
    return stk_hash_bytes(hash, copy, bytes);
}

static uint64_t hash_sample(uint64_t hash, const stk_tensor *sample)
{
    hash = stk_hash_bytes(hash, sample->shape, (size_t)sample->ndim * sizeof *sample->shape);
    hash = stk_hash_text(stk_hash_number(hash, sample->type), sample->layout);
    return stk_hash_text(hash, sample->source ? sample->source : "");
}

void expect_batches(stk_batch **batches, int count)
{
    uint64_t hash = STK_EMPTY_HASH;

    for (int i = 0; i < count; i++) {
        for (int sample = 0; sample < stk_batch_size(batches[i]); sample++)
            hash = hash_sample(hash, stk_batch_sample(batches[i], sample));
        hash = hash_elements(hash, batches[i]);
        stk_batch_release(batches[i]);
    }
    expect_number(hash);
}

static void die(int signal_number)
{
    void *frames[24];

    stop_faults();
    dprintf(STDERR_FILENO, "%s: %s\n", trial.title, signal_number == SIGALRM ? "hangs" : "crashes");
    backtrace_symbols_fd(frames, backtrace(frames, STK_COUNT(frames)), STDERR_FILENO);
    dprintf(STDERR_FILENO, "after a fault at\n");
    print_first_fault();
    _exit(EXIT_FAILURE);
}

static stk_simulator_info read_simulator(void)
{
    stk_simulator_info report = {.size = sizeof report};

    assert_ok(stk_describe_simulator(&report));
    return report;
}

static void play(const char *name, scenario *run, const void *context, fault wanted)
{
    const stk_simulator_info device_before = read_simulator();
    const holdings before = count_holdings();

    memset(&trial, 0, sizeof trial);
    trial.fault = wanted;
    trial.is_reference = wanted.nth == NEVER;
    snprintf(trial.title, sizeof trial.title, "%s, %s %" PRId64 "%s", name,
             trial.is_reference ? "with no fault, to" : kind_names[wanted.kind], wanted.nth,
             wanted.lasts ? " and all after it" : "");
    alarm(PATIENCE_SECONDS);
    start_faults(wanted);
    run(context);
    stop_faults();

    const stk_simulator_info device = read_simulator();
    const holdings after = count_holdings();
    alarm(0);
    require(after.descriptors == before.descriptors, "a descriptor is left open");
    require(after.mappings == before.mappings, "a mapping is left");
    require(after.threads == before.threads, "a thread is not joined");
    require(device.objects == device_before.objects, "an object is left on the GPU");
    require(device.hazards == device_before.hazards, "there was a hazard on the GPU");
    require(trial.errors > 0 || trial.results == reference_count, "results are missing");
    totals.struck[wanted.kind] += faults_injected() > 0;
    totals.refused += trial.errors > 0;
}

/* Most calls are the engine's own, and come again in each pipeline and for each node. */
static bool is_worth_failing(fault wanted)
{
    if (getenv("STOKER_TEST_ALL_FAULTS"))
        return true;
    const uint64_t site = site_of(wanted.kind, wanted.nth);
    size_t slot = site % SITE_SLOTS;

    while (totals.sites[slot].site && totals.sites[slot].site != site)
        slot = (slot + 1) % SITE_SLOTS;
    totals.site_count += !totals.sites[slot].site;
    assert_true(totals.site_count < SITE_SLOTS);
    totals.sites[slot].site = site;
    return totals.sites[slot].failed[wanted.lasts]++ < repeats[wanted.lasts];
}

/* Threads make the number of calls vary, so a full sweep goes on while they are reached. */
static void play_each(const char *name, scenario *run, const void *context, fault wanted)
{
    const int64_t calls = reference_calls[wanted.kind];

    for (const int wrong = totals.wrong; totals.wrong - wrong < MOST_COMPLAINTS; wanted.nth++) {
        if (wanted.nth >= calls && !getenv("STOKER_TEST_ALL_FAULTS"))
            return;
        if (is_worth_failing(wanted))
            play(name, run, context, wanted);
        if (wanted.nth >= calls && faults_injected() == 0)
            return;
    }
}

void sweep(const char *name, scenario *run, const void *context)
{
    static const int deadly[] = {SIGALRM, SIGABRT, SIGSEGV, SIGBUS};
    const char *only = getenv("STOKER_TEST_FAULTS");

    if (only && !strstr(name, only))
        return;
    for (size_t i = 0; i < STK_COUNT(deadly); i++)
        sigaction(deadly[i], &(struct sigaction){.sa_handler = die}, NULL);
    reference_count = 0;
    play(name, run, context, (fault){.nth = NEVER});
    require(reference_count > 0, "it has no results");
    require(chances_seen(NO_MEMORY) <= MOST_CALLS, "it is too long");
    if (trial.went_wrong)
        return;
    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++)
        reference_calls[kind] = chances_seen(kind);
    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++)
        for (int lasts = 0; reference_calls[kind] > 0 && lasts < 2; lasts++)
            play_each(name, run, context, (fault){kind, .lasts = lasts});
}

int64_t calls_without_faults(fault_kind kind)
{
    return reference_calls[kind];
}

void conclude(unsigned kinds)
{
    const int wrong = totals.wrong;
    unsigned struck = 0;

    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
        struck |= totals.struck[kind] ? KIND(kind) : 0;
        if (totals.struck[kind])
            print_message("%s: %" PRId64 "; ", kind_names[kind], totals.struck[kind]);
    }
    print_message("%" PRId64 " of these runs gave an error\n", totals.refused);
    const bool has_bitten = (struck & kinds) == kinds && totals.refused > 0;
    memset(&totals, 0, sizeof totals);
    assert_int_equal(wrong, 0);
    assert_true(has_bitten || getenv("STOKER_TEST_FAULTS"));
}
