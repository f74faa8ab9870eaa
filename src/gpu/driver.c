/* Finding the driver, whenever it comes.
 *
 * The dynamic linker appends each library that it loads to a public list. So we keep a marker, a
 * library of our own choosing, at the end of that list: while its link is NULL, nothing has been
 * loaded. When something has, we look for the driver, and load the marker again to put it last. */
#include "gpu/driver.h"
#include "base/error.h"
#include "base/info.h"
#include "gpu/cuda.h"
#include <link.h>
#include <unistd.h>

/* Every glibc ships this library of one function, and no program uses it.
 * Loaded locally, it is inert. */
#define MARKER_LIBRARY "libBrokenLocale.so.1"

static void *const never_null = &driver;

struct cuda driver;
void *const volatile *driver_alarm = &never_null;

static bool is_bound;

static int read_load_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds;
    return 1;
}

static unsigned long long load_count(void)
{
    unsigned long long count = 0;
    dl_iterate_phdr(read_load_count, &count);
    return count;
}

static void move_marker_to_end(void)
{
    static void *marker;
    driver_alarm = &never_null;
    if (marker)
        dlclose(marker);
    marker = dlopen(MARKER_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *entry;
    if (marker && dlinfo(marker, RTLD_DI_LINKMAP, &entry) == 0)
        driver_alarm = (void *const *)&entry->l_next;
}

/* Returns a symbol that the driver lacks, or NULL. */
static const char *adopt(void *library)
{
    const char *missing = cuda_bind(&driver, library);
    is_bound = !missing;
    if (is_bound)
        driver_alarm = &never_null;
    return missing;
}

bool driver_is_loaded(void)
{
    /* Without a marker every call comes here, and this count of loads spares most a search. */
    static unsigned long long loads_seen;
    if (is_bound || !*driver_alarm || load_count() == loads_seen)
        return is_bound;
    move_marker_to_end();
    loads_seen = load_count();
    void *library = dlopen(CUDA_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        adopt(library);
    dlerror(); /* so that the program's own dlerror finds no message of ours */
    return is_bound;
}

bool driver_is_present(void)
{
    void *library = dlopen(CUDA_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        dlclose(library);
    dlerror();
    return library || access("/dev/nvidiactl", F_OK) == 0;
}

void driver_name_memory_kinds(struct info *info)
{
    /* A program that has asked for one sort of CUDA memory looks for the same words. */
    info_set(info, "mpi_memory_alloc_kinds",
             driver_is_present() ? "mpi,system,cuda,cuda:device,cuda:host,cuda:managed"
                                 : "mpi,system");
}

bool driver_locate(const void *address, struct allocation *allocation)
{
    static const enum cuda_pointer_attribute attributes[] = {
        CUDA_POINTER_MEMORY_TYPE, CUDA_POINTER_RANGE_START, CUDA_POINTER_RANGE_SIZE,
        CUDA_POINTER_BUFFER_ID,   CUDA_POINTER_CONTEXT,     CUDA_POINTER_DEVICE,
        CUDA_POINTER_IS_MANAGED};
    int type = 0;
    *allocation = (struct allocation){0};
    void *values[] = {&type,
                      &allocation->start,
                      &allocation->bytes,
                      &allocation->id,
                      &allocation->context,
                      &allocation->device,
                      &allocation->is_managed};
    /* It fails before the program has started CUDA, when there is no device memory either. */
    return driver.cuPointerGetAttributes(ARRAY_LENGTH(values), attributes, values, address) == 0 &&
           type == CUDA_MEMORY_DEVICE;
}

static int load(void)
{
    if (is_bound)
        return MPI_SUCCESS;
    void *library = dlopen(CUDA_LIBRARY, RTLD_LAZY);
    if (!library)
        return error_new(MPI_ERR_OTHER, "there is no GPU, as this machine has no CUDA driver (%s)",
                         dlerror());
    const char *missing = adopt(library);
    return missing ? error_new(MPI_ERR_OTHER, "the CUDA driver is too old: it has no %s", missing)
                   : MPI_SUCCESS;
}

int driver_choose_device(int turn, int *index)
{
    TRY(load());
    int count = 0, device, error = driver.cuInit(0);
    if (!error)
        error = driver.cuDeviceGetCount(&count);
    if (!count)
        return error_new(MPI_ERR_OTHER,
                         "there is no GPU (%s); check nvidia-smi and CUDA_VISIBLE_DEVICES",
                         cuda_error_text(&driver, error ? error : CUDA_NO_DEVICE));
    *index = turn % count;
    /* The CUDA runtime takes its current device from the thread's context. */
    void *context;
    if ((error = driver.cuDeviceGet(&device, *index)) ||
        (error = driver.cuDevicePrimaryCtxRetain(&context, device)) ||
        (error = driver.cuCtxSetCurrent(context)))
        return error_new(MPI_ERR_OTHER, "cannot use GPU %d: %s", *index,
                         cuda_error_text(&driver, error));
    return MPI_SUCCESS;
}
