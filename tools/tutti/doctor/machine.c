/* What this machine offers a job, found by the code that the library and mpiexec use themselves. */
#include "base/linux.h"
#include "base/settings.h"
#include "common/own_settings.h"
#include "doctor.h"
#include "hardware/binding.h"
#include "hardware/gpus.h"
#include "net/interface.h"
#include "placement/allocation.h"
#ifdef TUTTI_HAS_LIBFABRIC
#include "net/libfabric.h"
#endif

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void examine_cores(void)
{
    struct cpus allowed = {0};
    sched_getaffinity(0, sizeof allowed, allowed.set);
    int quota = linux_quota_cores();
    doctor_say("cores", "%d of this machine's %ld CPUs may be used",
               CPU_COUNT_S(sizeof allowed, allowed.set), sysconf(_SC_NPROCESSORS_ONLN));
    doctor_say("quota", "%s",
               quota == INT_MAX ? "no limit on CPU time"
                                : doctor_text("at most %d CPUs' worth of time", quota));
}

static void read_allocation(const void *unused)
{
    (void)unused;
    struct host_list list = {0};
    allocation_read(&list);
}

/* Returns whether a job would have ranks on another host. */
static bool examine_scheduler(void)
{
    char *cause;
    if (!doctor_probe(read_allocation, NULL, &cause)) {
        doctor_complain(
            "unset the variables of an allocation that has ended, or give mpiexec -host", "%s",
            cause);
        return false;
    }
    static struct host_list list;
    allocation_read(&list);
    if (!list.count) {
        doctor_say("scheduler", "none; without -host, jobs run on this machine");
        return false;
    }
    int others = hosts_known() - 1;
    doctor_say("scheduler", "%s gives %lld slots, with %d other host%s", allocation_variable(),
               (long long)list.slots, others, others == 1 ? "" : "s");
    const char *login = allocation_is_slurm() ? "srun" : "ssh";
    if (others && !setting_text("TUTTI_REMOTE_SHELL") && !path_find(login))
        doctor_complain("put it on PATH, or set TUTTI_REMOTE_SHELL",
                        "mpiexec needs %s to reach the allocation's other hosts", login);
    return others;
}

/* It opens no endpoint, and sends nothing. */
static void name_provider(const void *unused)
{
    (void)unused;
    settings.interface = setting_text("TUTTI_INTERFACE");
#ifndef TUTTI_HAS_LIBFABRIC
    die(EXIT_FAILURE, INTERFACE_LACKS_LIBFABRIC);
#else
    libfabric_load(false);
    struct interface routes[INTERFACE_LIMIT];
    const struct fi_info *offer = libfabric_next_offer(interface_list(routes) ? routes : NULL);
    if (!offer)
        die(EXIT_FAILURE, "libfabric offers nothing on this host's best interface");
    uint32_t version = libfabric.version();
    printf("libfabric %u.%u, whose first choice is %s on %s", FI_MAJOR(version), FI_MINOR(version),
           offer->fabric_attr->prov_name, offer->domain_attr->name);
#endif
}

static void examine_fabric(bool spans_hosts)
{
    char *answer;
    bool is_chosen = setting_text("FI_PROVIDER") || setting_text("TUTTI_INTERFACE");
    if (doctor_probe(name_provider, NULL, &answer))
        doctor_say("fabric", "%s", answer);
    else if (spans_hosts || is_chosen)
        doctor_complain(is_chosen
                            ? "unset FI_PROVIDER and TUTTI_INTERFACE, or name what this host has"
                            : "install libfabric, or add its folder to LD_LIBRARY_PATH",
                        "%s", answer);
    else
        doctor_say("fabric", "none, so jobs run on one host only. Others would stop with: %s",
                   answer);
}

static void list_gpus(const void *unused)
{
    (void)unused;
    struct gpus *gpus = gpus_find(getenv("CUDA_VISIBLE_DEVICES"), false);
    if (!gpus->count)
        doctor_say("gpus", "none: %s", gpus->problem);
    for (int i = 0; i < gpus->count; i++) {
        char *description = gpu_describe(&gpus->each[i]);
        doctor_say("gpus", "%s", description);
        free(description);
    }
    free(gpus);
}

static void examine_gpus(void)
{
    char *answer;
    if (doctor_probe(list_gpus, NULL, &answer))
        puts(answer);
    else
        doctor_complain("see whether nvidia-smi works", "cannot ask the CUDA driver: %s", answer);
}

void machine_examine(void)
{
    examine_cores();
    examine_fabric(examine_scheduler());
    examine_gpus();
}
