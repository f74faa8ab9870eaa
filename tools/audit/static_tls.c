/* Undoes a harm of having an auditor. glibc then sizes the static thread-local block before
 * it has seen the program's libraries, so ones that need much of it would fail to load: jemalloc,
 * ThreadSanitizer, or one whose OpenMP threadprivate data the program uses. This adds up their
 * needs, and starts the program again with room for them. */
#include "bare.h"
#include "process.h"

#include <fcntl.h>
#include <link.h>

#ifdef __x86_64__
#define STATIC_TLS_RELOCATION R_X86_64_TPOFF64
#else
#define STATIC_TLS_RELOCATION R_AARCH64_TLS_TPREL
#endif

#define VARIABLE "GLIBC_TUNABLES="
#define TUNABLE "glibc.rtld.optional_static_tls="

/* glibc spares 1664 bytes. Some must remain for libraries that are loaded later. */
enum { USABLE_SPARE_BYTES = 1024, MOST_SEGMENTS = 32 };

static bool has_started, program_uses_static_tls;
static size_t needed_bytes;

/* The loader has already turned the dynamic section's offsets into addresses. */
static bool uses_static_tls(const struct link_map *object)
{
    const Elf64_Rela *relocations = NULL;
    size_t count = 0, relative = 0; /* which come first */
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_RELA)
            relocations = (const void *)entry->d_un.d_ptr;
        else if (entry->d_tag == DT_RELASZ)
            count = entry->d_un.d_val / sizeof *relocations;
        else if (entry->d_tag == DT_RELACOUNT)
            relative = entry->d_un.d_val;
    }
    if (!relocations || (Elf64_Addr)relocations < object->l_addr) /* a read-only section */
        return false;
    for (size_t i = relative; i < count; i++)
        if (ELF64_R_TYPE(relocations[i].r_info) == STATIC_TLS_RELOCATION)
            return true;
    return false;
}

static bool read_at(long file, void *to, long bytes, Elf64_Off offset)
{
    return bare_call(SYS_pread64, file, (long)to, bytes, (long)offset) == bytes;
}

static size_t tls_bytes_in(long file)
{
    static Elf64_Ehdr header;
    static Elf64_Phdr segments[MOST_SEGMENTS];
    if (!read_at(file, &header, sizeof header, 0) || header.e_phnum > MOST_SEGMENTS ||
        !read_at(file, segments, header.e_phnum * sizeof *segments, header.e_phoff))
        return 0;
    for (int i = 0; i < header.e_phnum; i++)
        if (segments[i].p_type == PT_TLS)
            return segments[i].p_memsz + segments[i].p_align;
    return 0;
}

static size_t tls_bytes_of(const char *path)
{
    long file = path[0] && *bare_find(path, '/') /* the kernel's vDSO has no file */
                    ? bare_call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0)
                    : -1;
    if (file < 0)
        return 0;
    size_t bytes = tls_bytes_in(file);
    bare_call(SYS_close, file, 0, 0, 0);
    return bytes;
}

/* The last setting counts. */
static size_t granted_bytes(const char *tunables)
{
    size_t bytes = 0;
    for (; *tunables; tunables++) {
        const char *digit = bare_after(tunables, TUNABLE);
        if (digit)
            for (bytes = 0; *digit >= '0' && *digit <= '9'; digit++)
                bytes = 10 * bytes + (*digit - '0');
    }
    return bytes;
}

static void restart_if_short(void)
{
    const char *tunables = process_variable(VARIABLE);
    if (needed_bytes <= granted_bytes(tunables) + USABLE_SPARE_BYTES)
        return;
    char change[bare_length(tunables) + sizeof(VARIABLE ":" TUNABLE "18446744073709551615")];
    char *end = bare_put(bare_put(change, VARIABLE), tunables);
    end = bare_put(bare_put(end, *tunables ? ":" : ""), TUNABLE);
    bare_put_number(end, needed_bytes + USABLE_SPARE_BYTES);
    process_restart((char *[]){change, NULL});
}

#pragma GCC visibility push(default)

/* Returning 0 asks for no news of the object's symbols, so its calls go as fast as ever. */
unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    (void)cookie;
    if (has_started || lmid != LM_ID_BASE)
        return 0;
    if (!*map->l_name) {
        program_uses_static_tls = uses_static_tls(map);
    } else if (program_uses_static_tls || uses_static_tls(map)) {
        needed_bytes += tls_bytes_of(map->l_name);
        restart_if_short();
    }
    return 0;
}

/* The first such call comes before any constructor runs. */
void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    has_started |= flag == LA_ACT_CONSISTENT;
}
