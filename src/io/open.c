/* Opening, closing and deleting files. */
#include "api.h"
#include "base/errhandler.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "check/report.h"
#include "coll/coll.h"
#include "construct/construct.h"
#include "host/shared_block.h"
#include "io/agreement.h"
#include "io/lookup.h"
#include "object/hosts.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const int modes[] = {MPI_MODE_RDONLY,          MPI_MODE_WRONLY,      MPI_MODE_RDWR,
                            MPI_MODE_CREATE,          MPI_MODE_EXCL,        MPI_MODE_APPEND,
                            MPI_MODE_DELETE_ON_CLOSE, MPI_MODE_UNIQUE_OPEN, MPI_MODE_SEQUENTIAL};

/* The same in every ABI. */
static int portable_amode(int amode)
{
    int bits = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(modes); i++)
        bits |= (amode & modes[i] ? 1 : 0) << i;
    return bits;
}

static int check_amode(int amode)
{
    const char *fault = NULL;
    int direction = amode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
    if (__builtin_popcount(portable_amode(amode)) != __builtin_popcount(amode))
        fault = "has bits that are no file modes";
    else if (__builtin_popcount(direction) != 1)
        fault = "needs just one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR";
    else if (direction == MPI_MODE_RDONLY && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        fault = "has MPI_MODE_CREATE or MPI_MODE_EXCL with MPI_MODE_RDONLY";
    else if (direction == MPI_MODE_RDWR && amode & MPI_MODE_SEQUENTIAL)
        fault = "has MPI_MODE_SEQUENTIAL with MPI_MODE_RDWR";
    return fault ? error_new(MPI_ERR_AMODE, "amode=%d %s", amode, fault) : MPI_SUCCESS;
}

static int open_flags(int amode, bool may_create)
{
    int flags = amode & MPI_MODE_RDONLY ? O_RDONLY : amode & MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
    if (may_create && amode & MPI_MODE_CREATE)
        flags |= O_CREAT | (amode & MPI_MODE_EXCL ? O_EXCL : 0);
    return flags;
}

static void destroy(struct object *object)
{
    struct file *file = (struct file *)object;
    loan_end_page(&file->split_loans, LOAN_EVERY_PAGE);
    disk_close(&file->disk);
    view_clear(&file->view);
    shared_block_give(file->shared.shared_block);
    file->comm->owner = NULL; /* a request may outlast the file */
    object_release(&file->comm->object);
    free(file->disk.name);
    free(file->path_to_delete);
    free(file);
}

/* Takes over the caller's reference to `comm`. */
static struct file *file_new(struct comm *comm, const char *filename, int amode)
{
    struct file *file = memory_allocate(sizeof *file);
    *file = (struct file){
        .comm = comm,
        .amode = amode,
        .disk = {.descriptor = -1, .name = memory_copy_of_string(disk_path(filename))},
        .view = view_of_bytes(),
        .shared = {.id = comm->context / CONTEXT_STEP, .is_private = comm->size == 1}};
    object_init(&file->object, HANDLE_FILE, destroy);
    errhandler_attach(&file->object, file_error_target(NULL)->errhandler);
    comm->owner = &file->object;
    return file;
}

/* The program may change its working folder before it closes the file. */
static int remember_path(struct file *file)
{
    const char *name = file->disk.name;
    char *folder = *name == '/' ? memory_copy_of_string("") : get_current_dir_name(), *path = NULL;
    int number = !folder || asprintf(&path, "%s/%s", folder, name) < 0 ? errno : 0;
    free(folder);
    file->path_to_delete = number ? NULL : path;
    return number;
}

static int open_first(struct file *file, const struct info *info, int64_t *start)
{
    TRY(lookup_open(&file->disk, open_flags(file->amode, true), hints_permissions(info)));
    if (file->amode & MPI_MODE_APPEND)
        TRY(disk_size(&file->disk, start));
    return file->amode & MPI_MODE_DELETE_ON_CLOSE ? remember_path(file) : 0;
}

static int open_after_first(struct file *file)
{
    int flags = open_flags(file->amode, false);
    return file->amode & MPI_MODE_CREATE ? lookup_open_created(&file->disk, flags)
                                         : lookup_open(&file->disk, flags, 0);
}

/* An NFS client keeps its locks to itself while the server has delegated the file to it, as for
 * any file that nobody writes, and always if it is mounted with "nolock". */
static int place_shared_pointer(struct file *file, bool some_rank_has_nfs)
{
    if (file->hosts > 1 && some_rank_has_nfs)
        shared_pointer_serve(&file->shared, file->comm);
    if (file->hosts > 1 || file->shared.is_private)
        return MPI_SUCCESS;
    int shared_block = file->shared.shared_block =
        file->comm->rank == 0 ? shared_block_take() : NO_SHARED_BLOCK;
    TRY(coll_bcast_bytes(COLLECTIVE_File_open, &shared_block, sizeof shared_block, 0, file->comm));
    file->shared.true_count = shared_block_find(comm_peer(file->comm, 0), shared_block);
    return MPI_SUCCESS;
}

/* Different names may lead to one file. Its inode has one number on all hosts, as its device may
 * not.
 */
static int compare_names(const struct file *file)
{
    struct stat status = {0};
    fstat(file->disk.descriptor, &status);
    uint64_t name = hash_text(HASH_START, file->disk.name), of_first[] = {name, status.st_ino};
    TRY(coll_bcast_bytes(COLLECTIVE_File_open, of_first, sizeof of_first, 0, file->comm));
    if (name != of_first[0] && status.st_ino != of_first[1])
        report_warn_of_error(error_new(MPI_ERR_NOT_SAME,
                                       "filename=\"%s\" is not the file that rank 0 has opened; "
                                       "for a file of each rank's own, use MPI_COMM_SELF",
                                       file->disk.name));
    return MPI_SUCCESS;
}

/* Rank 0 goes first, and alone may create the file. */
static int open_on_all_ranks(struct file *file, const struct info *info)
{
    struct comm *comm = file->comm;
    struct sums start, with_nfs;
    struct agreement agreement = {.code = check_amode(file->amode),
                                  .action = "open",
                                  .same = portable_amode(file->amode),
                                  .same_name = "amode",
                                  .sums = &start};
    if (!agreement.code && comm->rank == 0)
        agreement.number = open_first(file, info, &agreement.own);
    TRY(agreement_reach(file, COLLECTIVE_File_open, agreement));
    file->pointer = start.all;
    shared_pointer_set(&file->shared, start.all);

    if (comm->rank > 0)
        agreement.number = open_after_first(file);
    TRY(compare_names(file));
    agreement.own = file->disk.needs_locks;
    agreement.sums = &with_nfs;
    TRY(agreement_reach(file, COLLECTIVE_File_open, agreement));
    const struct hosts *hosts = group_hosts(comm->group);
    file->hosts = hosts ? hosts->count : 1;
    file->hints = hints_default(comm->size, file->hosts);
    hints_take(&file->hints, info, comm->size);
    return place_shared_pointer(file, with_nfs.all > 0);
}

int api_file_open(struct comm *comm, const char *filename, int amode, struct info *info,
                  struct file **fh)
{
    struct comm *own;
    TRY(construct_prefix(COLLECTIVE_File_open, comm, comm->size, &own));
    struct file *file = *fh = file_new(own, filename, amode);
    int code = open_on_all_ranks(file, info);
    if (code)
        object_release(&file->object);
    return code;
}

struct closing {
    struct file *file;
    struct agreement agreement;
};

static int agree_to_close(void *argument)
{
    const struct closing *closing = argument;
    return agreement_reach(closing->file, COLLECTIVE_File_close, closing->agreement);
}

/* After the first agreement no rank needs another's locks or answers. After the second all have
 * closed the file, and after the third none can find it. */
static int close_on_all_ranks(struct file *file)
{
    bool deletes = file->amode & MPI_MODE_DELETE_ON_CLOSE;
    struct agreement agreement = {.action = "flush"};
    if (file->hints.sync_on_close && !deletes)
        agreement.number = disk_sync(&file->disk);
    int flushed = coll_insist(file->comm, agree_to_close, &(struct closing){file, agreement});
    shared_pointer_stop(&file->shared);
    agreement = (struct agreement){.action = "close", .number = disk_close(&file->disk)};
    int closed = agreement_reach(file, COLLECTIVE_File_close, agreement), deleted = MPI_SUCCESS;
    if (deletes) {
        agreement = (struct agreement){.action = "delete"};
        if (file->path_to_delete && unlink(file->path_to_delete) && errno != ENOENT)
            agreement.number = errno;
        deleted = agreement_reach(file, COLLECTIVE_File_close, agreement);
    }
    return flushed ? flushed : closed ? closed : deleted;
}

int api_file_close(struct file *fh)
{
    file_await_collectives(fh);
    int code = close_on_all_ranks(fh);
    if (code) { /* it is closed all the same, so its handle must go */
        call_blame(&fh->object);
        object_take_back(&fh->object);
    }
    return code;
}

int api_file_delete(const char *filename, struct info *info)
{
    (void)info;
    const char *path = disk_path(filename);
    return disk_error(lookup_delete(path), "delete", path);
}
