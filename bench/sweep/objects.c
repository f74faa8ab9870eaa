/* Making and freeing communicators, topologies, sessions and jobs, and the tool interface. */
#include "sweep.h"
#include <stdlib.h>

static MPI_Comm made, half, between;
static MPI_Group world_group;
static char port[MPI_MAX_PORT_NAME];

static void duplicate(void)
{
    MPI_Comm_dup(WORLD, &made);
}

static void duplicate_nonblocking(void)
{
    MPI_Request request;
    MPI_Comm_idup(WORLD, &made, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void split(void)
{
    MPI_Comm_split(WORLD, rank % 2, -rank, &made);
}

static void split_type(void)
{
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made);
}

static void create(void)
{
    MPI_Comm_create(WORLD, world_group, &made);
}

static void create_group(void)
{
    MPI_Comm_create_group(WORLD, world_group, 0, &made);
}

static void intercomm_create(void)
{
    MPI_Intercomm_create(half, 0, WORLD, !(rank % 2), 0, &made);
}

static void intercomm_merge(void)
{
    MPI_Intercomm_merge(between, rank % 2, &made);
}

static void cart_create(void)
{
    int dims[2] = {0};
    MPI_Dims_create(size, 2, dims);
    MPI_Cart_create(WORLD, 2, dims, (int[]){true, true}, false, &made);
}

static void graph_create(void)
{
    int ends[size], edges[size];
    for (int i = 0; i < size; i++) {
        ends[i] = i + 1;
        edges[i] = (i + 1) % size;
    }
    MPI_Graph_create(WORLD, size, ends, edges, false, &made);
}

static void dist_graph_create(void)
{
    int one = 1;
    MPI_Dist_graph_create(WORLD, 1, &rank, &one, &right, &one, MPI_INFO_NULL, false, &made);
}

static void dist_graph_create_adjacent(void)
{
    int one = 1;
    MPI_Dist_graph_create_adjacent(WORLD, 1, &left, &one, 1, &right, &one, MPI_INFO_NULL, false,
                                   &made);
}

static void make_comms(int times)
{
    for (int i = 0; i < times; i++) {
        operation->run();
        MPI_Comm_free(&made);
    }
}

static void begin_comms(void)
{
    MPI_Comm_group(WORLD, &world_group);
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    intercomm_create();
    between = made;
}

static void end_comms(void)
{
    MPI_Group_free(&world_group);
    MPI_Comm_free(&between);
    MPI_Comm_free(&half);
}

static void use_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "sweep", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
    MPI_Barrier(made);
    MPI_Comm_free(&made);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

static void spawn(void)
{
    char *arguments[] = {folder, "multiple", NULL};
    MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, WORLD, &made, MPI_ERRCODES_IGNORE);
    MPI_Comm_disconnect(&made);
}

static void connect_halves(void)
{
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);
    if (rank % 2)
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, half, &made);
    else
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, half, &made);
    MPI_Comm_disconnect(&made);
    if (rank == 0)
        MPI_Close_port(port);
}

static void begin_tool(void)
{
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
}

static void end_tool(void)
{
    MPI_T_finalize();
}

static void start_and_end_tool(void)
{
    begin_tool();
    end_tool();
}

/* Finds each control variable in turn by its name. */
static void look_up_variable(void)
{
    char name[256];
    int total, found, unused;
    MPI_T_cvar_get_num(&total);
    int index = (int)(turn % total);
    int code = MPI_T_cvar_get_info(index, name, &(int){sizeof name}, &unused, &(MPI_Datatype){0},
                                   &(MPI_T_enum){0}, NULL, &(int){0}, &unused, &unused);
    if (code == MPI_SUCCESS)
        MPI_T_cvar_get_index(name, &found);
}

static void read_variable(void)
{
    static char value[1 << 16];
    MPI_T_cvar_handle handle;
    CHECK(MPI_T_cvar_handle_alloc(0, NULL, &handle, &(int){0}) == MPI_SUCCESS);
    MPI_T_cvar_read(handle, value);
    MPI_T_cvar_handle_free(&handle);
}

static const struct operation constructors[] = {
    {"dup", duplicate, NO_DATA, 0},
    {"idup", duplicate_nonblocking, NO_DATA, 0},
    {"split", split, NO_DATA, 0},
    {"split_type", split_type, NO_DATA, 0},
    {"create", create, NO_DATA, 0},
    {"create_group", create_group, NO_DATA, 0},
    {"intercomm_create", intercomm_create, NO_DATA, 0},
    {"intercomm_merge", intercomm_merge, NO_DATA, 0},
    {"cart_create", cart_create, NO_DATA, 0},
    {"graph_create", graph_create, NO_DATA, 0},
    {"dist_graph_create", dist_graph_create, NO_DATA, 0},
    {"dist_graph_create_adjacent", dist_graph_create_adjacent, NO_DATA, 0},
    {0}};

static const struct operation processes[] = {{"session", use_session, NO_DATA, 0},
                                             {"connect", connect_halves, NO_DATA, 0},
                                             {"spawn", spawn, NO_DATA, 0},
                                             {0}};

static const struct operation tool_calls[] = {{"init", start_and_end_tool, NO_DATA, 0},
                                              {"look_up", look_up_variable, NO_DATA, 0},
                                              {"read", read_variable, NO_DATA, 0},
                                              {0}};

const struct family object_families[] = {
    {"comm", constructors, begin_comms, make_comms, end_comms, 0},
    {"tool", tool_calls, begin_tool, NULL, end_tool, 0},
    {0}};

const struct family process_families[] = {{"process", processes, begin_comms, NULL, end_comms, 0},
                                          {0}};
