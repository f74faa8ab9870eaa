/* How jobs end when a connected one fails. The program runs each case as a job of its own.
 * ranks: alone
 * env: TUTTI_INTERFACE=lo TUTTI_STALL=20 */
#include "family.h"
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void receive_from(MPI_Comm comm)
{
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
}

static int be_child(const char *role, MPI_Comm parent)
{
    if (strcmp(role, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(role, "crash") == 0)
        raise(SIGKILL);
    if (strcmp(role, "orphan") == 0)
        pause();
    if (strcmp(role, "early") != 0)
        MPI_Comm_disconnect(&parent);
    if (strcmp(role, "apart") == 0)
        raise(SIGKILL);
    MPI_Finalize();
    usleep(100 * 1000);
    puts("the child's last words");
    return strcmp(role, "late") == 0 ? 5 : 0;
}

static int be_parent(const char *role)
{
    MPI_Comm child = family_spawn(role, 1, MPI_COMM_WORLD);
    if (strcmp(role, "orphan") == 0)
        raise(SIGKILL);
    if (strcmp(role, "late") != 0 && strcmp(role, "apart") != 0)
        receive_from(child);
    MPI_Comm_disconnect(&child);
    for (double began = MPI_Wtime(); strcmp(role, "apart") == 0 && MPI_Wtime() - began < 0.5;) {
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
        usleep(10 * 1000);
    }
    puts("the parent goes on");
    return MPI_Finalize();
}

/* This process stands in for a job that was started separately. */
static int be_server(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm client;
    MPI_Open_port(MPI_INFO_NULL, port);
    if (fork() == 0)
        execl(family_program, family_program, "client", port, NULL);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &client);
    receive_from(client);
    return 0;
}

static int play(int argc, char **argv)
{
    const char *role = family_start(argc, argv, MPI_THREAD_SINGLE);
    if (strcmp(role, "client") == 0) {
        MPI_Comm server;
        return MPI_Comm_connect(argv[2], MPI_INFO_NULL, 0, MPI_COMM_WORLD, &server);
    }
    if (strcmp(role, "server") == 0)
        return be_server();
    return family_parent() == MPI_COMM_NULL ? be_parent(role) : be_child(role, family_parent());
}

/* The output ends only when every process of every job has gone. */
static void expect(char *role, int wanted_status, const char *wanted_text)
{
    int ends[2], status;
    char output[4096] = "";
    CHECK_EQ(pipe(ends), 0);
    pid_t pid = fork();
    if (pid == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        exit(play(2, (char *[]){"failures", role, NULL}));
    }
    close(ends[1]);
    FILE *stream = fdopen(ends[0], "r");
    CHECK(fread(output, 1, sizeof output - 1, stream) < sizeof output - 1);
    fclose(stream);
    CHECK_EQ(waitpid(pid, &status, 0), pid);
    status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    CHECK_MSG(status == wanted_status, "%s gave status %d: %s", role, status, output);
    CHECK_CONTAINS(output, wanted_text);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return play(argc, argv);
    expect("abort", 7, "called MPI_Abort with code 7");
    expect("crash", 128 + SIGKILL, "has died");
    expect("late", 5, "the child's last words");
    expect("apart", 128 + SIGKILL, "the parent goes on");
    expect("early", MPI_ERR_OTHER, "deadlock");
    expect("orphan", -SIGKILL, "");
    expect("server", 1, "has died");
}
