/* Running cases, and mutating inputs. */
#include "fuzz.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CPU_SECONDS = 20, HANG_SECONDS = 300, RETURNED = 200 };

static struct test_random dice;

/* A sanitizer's usual exit would pass for a refusal. */
const char *sanitizer_options(void) __asm__("__asan_default_options");
const char *sanitizer_options(void)
{
    return "abort_on_error=1:detect_leaks=0:allocator_may_return_null=1";
}
const char *ubsan_options(void) __asm__("__ubsan_default_options")
    __attribute__((alias("__asan_default_options")));

int fuzz_below(int limit)
{
    return (int)(test_random_next(&dice) % (uint64_t)limit);
}

int64_t fuzz_edge(void)
{
    uint64_t power = 1ULL << fuzz_below(fuzz_below(2) ? 17 : 64);
    return (int64_t)((fuzz_below(4) ? power : -power) + fuzz_below(3) - 1);
}

void fuzz_field(void *structure, size_t bytes)
{
    static const int widths[] = {1, 4, 8};
    int width = FUZZ_PICK(widths);
    memcpy((char *)structure + (size_t)fuzz_below((int)bytes / width) * width,
           &(int64_t){fuzz_edge()}, width);
}

static void splice(struct fuzz_input *input, int at, int removed, const char *added, int length)
{
    if (input->length - removed + length > FUZZ_BYTES)
        return;
    memmove(input->bytes + at + length, input->bytes + at + removed,
            input->length - at - removed + 1);
    memcpy(input->bytes + at, added, length);
    input->length += length - removed;
}

static void mutate(struct fuzz_input *input)
{
    static const char signs[] = " \t\r\n\0,:=-[]()x#%/@09";
    int at = fuzz_below(input->length + 1), left = input->length - at;
    int run = fuzz_below(1 + (left < 12 ? left : 12));
    char text[32];
    switch (fuzz_below(5)) {
    case 0:
        splice(input, at, fuzz_below(8) ? run : left, "", 0);
        break;
    case 1:
        text[0] = (char)(fuzz_below(4) ? FUZZ_PICK(signs) : fuzz_below(256));
        splice(input, at, run > 6, text, 1);
        break;
    case 2:
        memcpy(text, input->bytes + at, run);
        for (int times = 1 << fuzz_below(11); times > 0; times--)
            splice(input, at, 0, text, run);
        break;
    case 3:
        memcpy(text, input->bytes + at, run);
        splice(input, fuzz_below(input->length + 1), 0, text, run);
        break;
    default:
        at += (int)strcspn(input->bytes + at, "0123456789");
        splice(input, at, (int)strspn(input->bytes + at, "0123456789"), text,
               sprintf(text, "%lld", (long long)fuzz_edge()));
    }
}

void fuzz_text(struct fuzz_input *input, const char *sound)
{
    input->length = snprintf(input->bytes, sizeof input->bytes, "%s", sound);
    for (int changes = fuzz_below(4); changes > 0; changes--)
        mutate(input);
}

static int run_in_child(void (*run_case)(void), uint64_t seed, int output)
{
    pid_t child = fork();
    if (child == 0) {
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
        alarm(HANG_SECONDS);
        dice.state = test_mix(seed);
        run_case();
        _exit(RETURNED);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

void fuzz_run(const char *name, void (*run_case)(void), int cases)
{
    const char *scale = getenv("FUZZ_SCALE");
    cases *= scale ? (int)strtol(scale, NULL, 10) : 1;
    int taken = 0;
    for (uint64_t seed = test_seed(); seed < test_seed() + cases; seed++) {
        static char said[8192];
        int output = memfd_create("output", 0), status = run_in_child(run_case, seed, output);
        ssize_t length = pread(output, said, sizeof said, 0);
        close(output);
        taken += WIFEXITED(status) && WEXITSTATUS(status) == RETURNED;
        if (!WIFEXITED(status) || (WEXITSTATUS(status) % RETURNED && length <= 0)) {
            printf("%s ended with wait status %#x (TUTTI_TEST_SEED=%llu)\n%.*s", name, status,
                   (unsigned long long)seed, (int)length, said);
            exit(EXIT_FAILURE);
        }
    }
    printf("%s: %d cases, %d taken\n", name, cases, taken);
    if (fflush(stdout) || taken == 0 || taken == cases)
        exit(EXIT_FAILURE);
}
