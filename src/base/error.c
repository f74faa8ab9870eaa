/* The standard error classes, and the codes that add a message to one of them. */
#include "base/error.h"
#include "api.h"
#include <assert.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CLASS(name, text) \
    {                     \
        name, #name, text \
    }
static const struct standard_class {
    int value;
    const char *name, *text;
} classes[] = {
    CLASS(MPI_SUCCESS, "no error"),
    CLASS(MPI_ERR_BUFFER, "invalid buffer"),
    CLASS(MPI_ERR_COUNT, "invalid count"),
    CLASS(MPI_ERR_TYPE, "invalid datatype"),
    CLASS(MPI_ERR_TAG, "invalid tag"),
    CLASS(MPI_ERR_COMM, "invalid communicator"),
    CLASS(MPI_ERR_RANK, "invalid rank"),
    CLASS(MPI_ERR_REQUEST, "invalid request"),
    CLASS(MPI_ERR_ROOT, "invalid root"),
    CLASS(MPI_ERR_GROUP, "invalid group"),
    CLASS(MPI_ERR_OP, "invalid reduction operation"),
    CLASS(MPI_ERR_TOPOLOGY, "missing or wrong topology"),
    CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    CLASS(MPI_ERR_ARG, "invalid argument"),
    CLASS(MPI_ERR_UNKNOWN, "an error of unknown cause"),
    CLASS(MPI_ERR_TRUNCATE, "the message is longer than the receive buffer"),
    CLASS(MPI_ERR_OTHER, "an error that no other class describes"),
    CLASS(MPI_ERR_INTERN, "a fault inside the MPI library"),
    CLASS(MPI_ERR_PENDING, "the request has not completed"),
    CLASS(MPI_ERR_IN_STATUS, "each status holds its own error code"),
    CLASS(MPI_ERR_ACCESS, "access to the file is denied"),
    CLASS(MPI_ERR_AMODE, "invalid file access mode"),
    CLASS(MPI_ERR_ASSERT, "invalid assertion"),
    CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    CLASS(MPI_ERR_BASE, "invalid base address"),
    CLASS(MPI_ERR_CONVERSION, "a data conversion function failed"),
    CLASS(MPI_ERR_DISP, "invalid displacement"),
    CLASS(MPI_ERR_DUP_DATAREP, "the data representation is registered already"),
    CLASS(MPI_ERR_FILE_EXISTS, "the file exists already"),
    CLASS(MPI_ERR_FILE_IN_USE, "the file is in use"),
    CLASS(MPI_ERR_FILE, "invalid file handle"),
    CLASS(MPI_ERR_INFO_KEY, "invalid info key"),
    CLASS(MPI_ERR_INFO_NOKEY, "the info object has no such key"),
    CLASS(MPI_ERR_INFO_VALUE, "invalid info value"),
    CLASS(MPI_ERR_INFO, "invalid info object"),
    CLASS(MPI_ERR_IO, "input or output failed"),
    CLASS(MPI_ERR_KEYVAL, "invalid keyval"),
    CLASS(MPI_ERR_LOCKTYPE, "invalid lock type"),
    CLASS(MPI_ERR_NAME, "no service has that name"),
    CLASS(MPI_ERR_NO_MEM, "out of memory"),
    CLASS(MPI_ERR_NOT_SAME, "the ranks disagree on a collective call"),
    CLASS(MPI_ERR_NO_SPACE, "the disk is full"),
    CLASS(MPI_ERR_NO_SUCH_FILE, "the file does not exist"),
    CLASS(MPI_ERR_PORT, "invalid port name"),
    CLASS(MPI_ERR_QUOTA, "the disk quota is used up"),
    CLASS(MPI_ERR_READ_ONLY, "the file cannot be written"),
    CLASS(MPI_ERR_RMA_ATTACH, "the memory cannot be attached to the window"),
    CLASS(MPI_ERR_RMA_CONFLICT, "accesses to a window conflict"),
    CLASS(MPI_ERR_RMA_RANGE, "the access lies outside the window"),
    CLASS(MPI_ERR_RMA_SHARED, "the memory cannot be shared"),
    CLASS(MPI_ERR_RMA_SYNC, "the window is not synchronized for this call"),
    CLASS(MPI_ERR_SERVICE, "the service name is not published"),
    CLASS(MPI_ERR_SIZE, "invalid size"),
    CLASS(MPI_ERR_SPAWN, "the processes could not be started"),
    CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "the data representation is not supported"),
    CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "the operation is not supported"),
    CLASS(MPI_ERR_WIN, "invalid window"),
    CLASS(MPI_ERR_RMA_FLAVOR, "the window is of the wrong kind for this call"),
    CLASS(MPI_ERR_PROC_ABORTED, "a process that the call needs has aborted"),
    CLASS(MPI_ERR_VALUE_TOO_LARGE, "the value does not fit its argument"),
    CLASS(MPI_ERR_SESSION, "invalid session"),
    CLASS(MPI_ERR_ERRHANDLER, "invalid error handler"),
    CLASS(MPI_ERR_ABI, "the Fortran properties are set already"),
    CLASS(MPI_ERR_LASTCODE, "the highest standard error code"),
    CLASS(MPI_T_ERR_CANNOT_INIT, "the tool interface cannot start now"),
    CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "that part of the tool interface is out of reach now"),
    CLASS(MPI_T_ERR_NOT_INITIALIZED, "the tool interface has not been started"),
    CLASS(MPI_T_ERR_NOT_SUPPORTED, "the tool interface does not support that"),
    CLASS(MPI_T_ERR_MEMORY, "the tool interface is out of memory"),
    CLASS(MPI_T_ERR_INVALID, "invalid use of the tool interface"),
    CLASS(MPI_T_ERR_INVALID_INDEX, "invalid index"),
    CLASS(MPI_T_ERR_INVALID_ITEM, "invalid item of an enumeration"),
    CLASS(MPI_T_ERR_INVALID_SESSION, "invalid tool session"),
    CLASS(MPI_T_ERR_INVALID_HANDLE, "invalid tool handle"),
    CLASS(MPI_T_ERR_INVALID_NAME, "no variable or category has that name"),
    CLASS(MPI_T_ERR_OUT_OF_HANDLES, "no tool handles are left"),
    CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "no tool sessions are left"),
    CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "the control variable cannot be set now"),
    CLASS(MPI_T_ERR_CVAR_SET_NEVER, "the control variable can no longer be set"),
    CLASS(MPI_T_ERR_PVAR_NO_WRITE, "the performance variable is read-only"),
    CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP, "the performance variable always runs"),
    CLASS(MPI_T_ERR_PVAR_NO_ATOMIC, "the performance variable cannot be read and reset at once"),
    CLASS(MPIX_ERR_PROC_FAILED, "a process has failed"),
    CLASS(MPIX_ERR_PROC_FAILED_PENDING, "a possible sender has failed"),
    CLASS(MPIX_ERR_REVOKED, "the communicator has been revoked"),
};

/* The library's codes lie just below END_OF_CODES, and each class takes its own in turn. Fewer
 * messages are kept than a class has codes, so no two of them have the same code. */
enum {
    CODES_PER_CLASS = 160,
    END_OF_CODES = ERROR_CODES_ARE_HIDDEN ? INT_MAX : MPI_ERR_LASTCODE,
    FIRST_CODE = END_OF_CODES - CODES_PER_CLASS * (int)ARRAY_LENGTH(classes),
    RECENT_LIMIT = 64
};

static struct recent {
    int code;
    bool names_no_call; /* the progress thread has met it */
    char message[ERROR_MESSAGE_BYTES];
} recent[RECENT_LIMIT];

/* For each class: the latest code that the program has seen as that class, or 0. */
static int shown_codes[ARRAY_LENGTH(classes)];

struct added_error *error_added;
int error_last_used_code = MPI_ERR_LASTCODE;
int error_rank = -1;

static const struct standard_class *standard_class_of(int code)
{
    if (code >= FIRST_CODE && code < END_OF_CODES)
        return &classes[(code - FIRST_CODE) / CODES_PER_CLASS];
    for (size_t i = 0; i < ARRAY_LENGTH(classes); i++)
        if (classes[i].value == code)
            return &classes[i];
    return NULL;
}

static int next_code(int error_class)
{
    static uint8_t turns[ARRAY_LENGTH(classes)];
    const struct standard_class *standard = standard_class_of(error_class);
    assert(standard && error_class != MPI_SUCCESS);
    int index = (int)(standard - classes);
    turns[index] = (turns[index] + 1) % CODES_PER_CLASS;
    return FIRST_CODE + index * CODES_PER_CLASS + turns[index];
}

static void write_message(char message[ERROR_MESSAGE_BYTES], const char *format, va_list values)
{
    int used = 0;
    if (this_call.function)
        used = snprintf(message, ERROR_MESSAGE_BYTES, "%s: ", this_call.function);
    vsnprintf(message + used, ERROR_MESSAGE_BYTES - used, format, values);
}

int error_new(int error_class, const char *format, ...)
{
    static unsigned count;
    /* Written aside first, because a value may be the very message that this one replaces. */
    struct recent error = {.code = next_code(error_class),
                           .names_no_call = call_is_on_progress_thread()};
    va_list values;
    va_start(values, format);
    write_message(error.message, format, values);
    va_end(values);
    recent[count++ % RECENT_LIMIT] = error;
    return error.code;
}

void error_adopt(int code)
{
    for (struct recent *error = recent; error < recent + RECENT_LIMIT; error++) {
        if (error->code != code || !error->names_no_call)
            continue;
        struct recent adopted = {.code = code};
        int used = snprintf(adopted.message, sizeof adopted.message, "%s: ", this_call.function);
        strncat(adopted.message, error->message, sizeof adopted.message - used - 1);
        *error = adopted;
    }
}

struct added_error *error_find_added(int code)
{
    if (code <= MPI_ERR_LASTCODE || code > error_last_used_code)
        return NULL;
    struct added_error *added = &error_added[code - MPI_ERR_LASTCODE - 1];
    return added->error_class == MPI_SUCCESS ? NULL : added;
}

int error_class_of(int code)
{
    const struct standard_class *standard = standard_class_of(code);
    if (standard)
        return standard->value;
    const struct added_error *added = error_find_added(code);
    return added ? added->error_class : -1;
}

int error_show_as_class(int code)
{
    const struct standard_class *standard = standard_class_of(code);
    if (!standard || code < FIRST_CODE)
        return code;
    shown_codes[standard - classes] = code;
    return standard->value;
}

int error_class_to_wire(int error_class)
{
    const struct standard_class *standard = standard_class_of(error_class);
    return (int)((standard ? standard : standard_class_of(MPI_ERR_OTHER)) - classes);
}

int error_class_from_wire(int number)
{
    return (size_t)number < ARRAY_LENGTH(classes) ? classes[number].value : MPI_ERR_OTHER;
}

const char *error_message_of(int code)
{
    const struct added_error *added = error_find_added(code);
    if (added)
        return added->message ? added->message : "";
    for (int i = 0; code >= FIRST_CODE && i < RECENT_LIMIT; i++)
        if (recent[i].code == code)
            return recent[i].message;
    const struct standard_class *standard = standard_class_of(code);
    return standard ? standard->text : NULL;
}

const char *error_class_name(int error_class)
{
    const struct standard_class *standard = standard_class_of(error_class);
    return standard && standard->value == error_class ? standard->name : NULL;
}

void error_die(const char *format, ...)
{
    char message[ERROR_MESSAGE_BYTES];
    va_list values;
    va_start(values, format);
    write_message(message, format, values);
    va_end(values);
    fflush(stdout);
    if (error_rank < 0)
        dprintf(STDERR_FILENO, "tutti: %s\n", message);
    else
        dprintf(STDERR_FILENO, "tutti: rank %d: %s\n", error_rank, message);
    _exit(1);
}

static int check_code(int code)
{
    if (error_class_of(code) < 0)
        return error_new(MPI_ERR_ARG, "errorcode=%d is not an error code", code);
    return MPI_SUCCESS;
}

int api_error_class(int errorcode, int *errorclass)
{
    TRY(check_code(errorcode));
    *errorclass = error_class_of(errorcode);
    return MPI_SUCCESS;
}

int api_error_string(int errorcode, char *string, int *resultlen)
{
    TRY(check_code(errorcode));
    const struct standard_class *standard = standard_class_of(errorcode);
    if (standard && shown_codes[standard - classes])
        errorcode = shown_codes[standard - classes];
    snprintf(string, MPI_MAX_ERROR_STRING, "%s", error_message_of(errorcode));
    *resultlen = (int)strlen(string);
    return MPI_SUCCESS;
}
