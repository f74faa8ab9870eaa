/* Forwards the ranks' standard output and error, promptly and in whole lines.
 *
 * Whole lines go out at once. An unfinished line is held briefly; if its end does not come, it is
 * a prompt or a progress bar, and is shown. Other ranks then wait a little for that line to end,
 * and after that start a new one. No line ever mixes two ranks. */
#include "output.h"

#include "events.h"
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum {
    PROMPT_DELAY_MS = 20,
    OPEN_LINE_WAIT_MS = 1000,
    /* Text that comes in whole blocks was cut by a full stdio buffer, and is no prompt. */
    STDIO_BLOCK = 4096,
    BLOCK_DELAY_MS = 10000,
    MAX_HELD_BYTES = 4 << 20,
    READ_BYTES = 64 << 10,
    MAX_PIPE_BYTES = 1 << 20,
};

/* mpiexec's own standard output or error. */
struct sink {
    int fd;
    bool is_terminal, broken;
    struct stream *open_line; /* whose unfinished line was written last */
    int64_t opened_at;
    bool contended; /* some stream waits for that line to end */
};

/* A rank's standard output or error. */
struct stream {
    struct watch watch;
    struct sink *sink; /* NULL if unused */
    int rank;
    struct buffer held;
    int64_t held_since;
    bool cut_by_stdio;
};

static struct sink sinks[2] = {{.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};
/* 1 when both lead to one file. A rank then has one stream, which keeps its lines in order. */
static int sink_count;
static struct stream (*streams)[2];
static int rank_count;
static bool tagging;
static int64_t next_tick = NEVER;
static int first_error;

void output_init(int ranks, bool tag_lines)
{
    struct stat out, err;
    bool same = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    sink_count = same ? 1 : 2;
    sinks[0].is_terminal = isatty(STDOUT_FILENO);
    streams = allocated(calloc(ranks, sizeof *streams));
    rank_count = ranks;
    tagging = tag_lines;
}

static void write_all(struct sink *sink, const char *bytes, size_t length)
{
    while (length > 0 && !sink->broken) {
        ssize_t written = write(sink->fd, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = sink->fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            sink->broken = true;
            first_error = first_error ? first_error : errno;
        }
    }
}

static void write_tagged(struct stream *stream, const char *bytes, size_t length)
{
    char tag[16];
    int tag_length = sprintf(tag, "[%d] ", stream->rank);
    struct buffer text = {0};
    for (const char *line = bytes, *end = bytes + length; line < end;) {
        const char *newline = memchr(line, '\n', end - line);
        const char *next = newline ? newline + 1 : end;
        if (line != bytes || stream->sink->open_line != stream)
            buffer_append(&text, tag, tag_length);
        buffer_append(&text, line, next - line);
        line = next;
    }
    write_all(stream->sink, text.bytes, text.length);
    buffer_free(&text);
}

static void tick_by(int64_t time)
{
    if (time < next_tick)
        next_tick = time;
}

static void break_open_line(struct sink *sink)
{
    if (sink->open_line)
        write_all(sink, "\n", 1);
    sink->open_line = NULL;
}

/* Writes the first `length` held bytes. */
static void emit(struct stream *stream, size_t length, int64_t now)
{
    struct sink *sink = stream->sink;
    if (length == 0)
        return;
    if (sink->open_line != stream) {
        break_open_line(sink);
        sink->opened_at = now;
    }
    if (tagging)
        write_tagged(stream, stream->held.bytes, length);
    else
        write_all(sink, stream->held.bytes, length);
    sink->open_line = stream->held.bytes[length - 1] == '\n' ? NULL : stream;
    buffer_drop_front(&stream->held, length);
    stream->held_since = now;
}

/* Returns whether the stream must wait for another rank to end its line. */
static bool wait_for_turn(struct stream *stream, int64_t now)
{
    struct sink *sink = stream->sink;
    int64_t until = sink->opened_at + OPEN_LINE_WAIT_MS;
    if (!sink->open_line || sink->open_line == stream || sink->open_line->watch.fd < 0 ||
        now >= until || stream->held.length >= MAX_HELD_BYTES)
        return false;
    sink->contended = true;
    tick_by(until);
    return true;
}

static void forward(struct stream *stream, int64_t now)
{
    struct buffer *held = &stream->held;
    if (held->length == 0 || wait_for_turn(stream, now))
        return;
    const char *newline = memrchr(held->bytes, '\n', held->length);
    if (newline)
        emit(stream, newline + 1 - held->bytes, now);

    int64_t due = stream->held_since + (stream->cut_by_stdio ? BLOCK_DELAY_MS : PROMPT_DELAY_MS);
    if (now >= due || stream->sink->open_line == stream || stream->watch.fd < 0 ||
        held->length >= MAX_HELD_BYTES || (rank_count == 1 && !tagging))
        emit(stream, held->length, now);
    else if (held->length > 0)
        tick_by(due);
}

/* Returns the number of bytes read. */
static size_t read_stream(struct stream *stream)
{
    static char bytes[READ_BYTES];
    ssize_t length = read(stream->watch.fd, bytes, sizeof bytes);
    int64_t now = clock_ms();
    if (length > 0) {
        if (stream->held.length == 0 || stream->cut_by_stdio)
            stream->held_since = now;
        stream->cut_by_stdio = length % STDIO_BLOCK == 0;
        buffer_append(&stream->held, bytes, length);
    } else if (length == 0 || errno != EAGAIN) { /* a pseudo-terminal ends with EIO */
        events_close(&stream->watch);
    }
    forward(stream, now);

    struct sink *sink = stream->sink;
    if (sink->contended && (!sink->open_line || sink->open_line->watch.fd < 0)) {
        sink->contended = false;
        tick_by(now);
    }
    return length > 0 ? length : 0;
}

static void on_readable(struct watch *watch)
{
    read_stream((struct stream *)watch);
}

/* Programs in every language buffer by line when they write to a terminal. */
static bool open_pseudo_terminal(int ends[2])
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    ends[0] = posix_openpt(flags);
    if (ends[0] < 0)
        return false;
    ends[1] = unlockpt(ends[0]) == 0 ? ioctl(ends[0], TIOCGPTPEER, flags) : -1;
    struct termios modes;
    if (ends[1] < 0 || tcgetattr(ends[1], &modes) != 0) {
        close(ends[0]);
        return false;
    }
    modes.c_oflag &= ~OPOST; /* the real terminal adds the carriage returns */
    tcsetattr(ends[1], TCSANOW, &modes);
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(ends[1], TIOCSWINSZ, &size);
    return true;
}

/* Returns the rank's end, or -1. */
static int open_stream(struct stream *stream, int rank, struct sink *sink)
{
    int ends[2];
    if (!(sink->is_terminal && open_pseudo_terminal(ends)) && pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    *stream = (struct stream){.watch = {ends[0], on_readable}, .sink = sink, .rank = rank};
    events_add(&stream->watch);
    return ends[1];
}

bool output_open(int rank, int *output_fd, int *error_fd)
{
    *output_fd = *error_fd = open_stream(&streams[rank][0], rank, &sinks[0]);
    if (*output_fd >= 0 && sink_count == 2)
        *error_fd = open_stream(&streams[rank][1], rank, &sinks[1]);
    return *error_fd >= 0;
}

int64_t output_tick(void)
{
    int64_t now = clock_ms();
    if (now >= next_tick) {
        next_tick = NEVER;
        for (int rank = 0; rank < rank_count; rank++)
            for (int i = 0; i < sink_count; i++)
                forward(&streams[rank][i], now);
    }
    return next_tick;
}

void output_drain(int rank)
{
    for (int i = 0; i < sink_count && streams[rank][i].sink; i++) {
        struct stream *stream = &streams[rank][i];
        /* Bounded, since the rank or a child of it may be writing still. */
        size_t total = 0, length = 1;
        while (stream->watch.fd >= 0 && length > 0 && total <= MAX_PIPE_BYTES)
            total += length = read_stream(stream);
        emit(stream, stream->held.length, clock_ms());
    }
}

void output_say(const char *message)
{
    struct sink *sink = &sinks[sink_count - 1];
    char *line = text_format("mpiexec: %s\n", message);
    break_open_line(sink);
    write_all(sink, line, strlen(line));
    free(line);
}

int output_error(void)
{
    return first_error;
}
