/* The system calls on files. */
#include "io/disk.h"
#include "base/error.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { LEAST_RESERVED = 1 << 20 };

/* The file systems that ROMIO knows. Its prefix picks a driver; here the kernel is always asked. */
static const char *const prefixes[] = {"ufs:",    "nfs:",  "xfs:",    "pvfs2:", "gpfs:",   "panfs:",
                                       "lustre:", "daos:", "testfs:", "ime:",   "quobyte:"};

const char *disk_path(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return name + strlen(prefixes[i]);
    return name;
}

/* A mapping needs the right to read too, so that is asked for first. */
static int open_descriptor(const char *name, int flags, int permissions)
{
    int descriptor = -1;
    if ((flags & O_ACCMODE) == O_WRONLY)
        descriptor = open(name, (flags & ~O_ACCMODE) | O_RDWR | O_CLOEXEC, permissions);
    return descriptor >= 0 ? descriptor : open(name, flags | O_CLOEXEC, permissions);
}

int disk_open(struct disk *disk, int flags, int permissions)
{
    struct stat status;
    struct statfs system;
    disk->descriptor = open_descriptor(disk->name, flags, permissions);
    if (disk->descriptor < 0 || fstat(disk->descriptor, &status) ||
        fstatfs(disk->descriptor, &system))
        return errno;
    disk->is_writable = (flags & O_ACCMODE) != O_RDONLY;
    disk->needs_locks = system.f_type == NFS_SUPER_MAGIC;
    disk->likes_reserve = system.f_type == EXT4_SUPER_MAGIC;
    disk->is_local = S_ISREG(status.st_mode) &&
                     (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
                      system.f_type == TMPFS_MAGIC);
    return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

int disk_close(struct disk *disk)
{
    int descriptor = disk->descriptor;
    disk->descriptor = -1;
    return descriptor >= 0 && close(descriptor) ? errno : 0;
}

int disk_sync(struct disk *disk)
{
    if (!disk->is_dirty)
        return 0;
    disk->is_dirty = false;
    /* EINVAL means a device with nothing to flush, such as /dev/null. */
    return fdatasync(disk->descriptor) && errno != EINVAL ? errno : 0;
}

/* On NFS, lseek and fstat answer from the client's cache. */
int disk_size(const struct disk *disk, int64_t *size)
{
    struct statx status;
    if (disk->needs_locks &&
        statx(disk->descriptor, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status))
        return errno;
    *size = lseek(disk->descriptor, 0, SEEK_END);
    return *size < 0 ? errno : 0;
}

int disk_transfer(struct disk *disk, bool writes, char *memory, int64_t offset, int64_t bytes,
                  int64_t *done)
{
    while (bytes > 0) {
        ssize_t moved = writes ? pwrite(disk->descriptor, memory, bytes, offset)
                               : pread(disk->descriptor, memory, bytes, offset);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved < 0)
            return errno;
        if (moved == 0)
            return writes ? EIO : 0;
        memory += moved;
        offset += moved;
        bytes -= moved;
        *done += moved;
    }
    return 0;
}

/* ext4 otherwise accounts for each block as it is written, which takes a third of the time. If this
 * fails the writes will say why. */
void disk_reserve(const struct disk *disk, int64_t offset, int64_t bytes)
{
    if (disk->likes_reserve && bytes >= LEAST_RESERVED)
        fallocate(disk->descriptor, FALLOC_FL_KEEP_SIZE, offset, bytes);
}

int disk_lock(const struct disk *disk, int type, int64_t offset, int64_t bytes)
{
    struct flock lock = {.l_type = (short)type, .l_start = offset, .l_len = bytes};
    return TEMP_FAILURE_RETRY(fcntl(disk->descriptor, F_OFD_SETLKW, &lock)) ? errno : 0;
}

int disk_find_lock(const struct disk *disk, int64_t offset, int64_t bytes, int64_t *found)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = offset, .l_len = bytes};
    if (fcntl(disk->descriptor, F_OFD_GETLK, &lock))
        return errno;
    *found = lock.l_type == F_UNLCK ? -1 : lock.l_start;
    return 0;
}

static int class_of(int number)
{
    switch (number) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case ENAMETOOLONG:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
        return MPI_ERR_BAD_FILE;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EOWNERDEAD:
        return MPIX_ERR_PROC_FAILED;
    case EFAULT:
        return MPI_ERR_BUFFER;
    case EBUSY:
    case ETXTBSY:
        return MPI_ERR_FILE_IN_USE;
    default:
        return MPI_ERR_IO;
    }
}

int disk_error(int number, const char *action, const char *name)
{
    if (!number)
        return MPI_SUCCESS;
    /* The name is cut so that the cause always fits. */
    return error_new(class_of(number), "cannot %s \"%.256s\": %s", action, name, strerror(number));
}
