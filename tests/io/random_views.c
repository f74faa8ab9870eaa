/* Random views, buffers, hints and forms of access, against a list of each view's offsets.
 * ranks: alone 2 5 4@2
 * env: default
 * env: THREADS=1 TUTTI_CHECK=strict
 * label: property
 */
#include "support.h"

enum { CASES = 70, MOST_BLOCKS = 12, FILE_BYTES = 1 << 19, FORMS = 8, UNTOUCHED = 0x5a };

/* What one rank does. Ranks may overlap, since they all write the same value to a given byte. */
struct scene {
    int blocks, lengths[MOST_BLOCKS], places[MOST_BLOCKS];
    int size, extent, disp, position, bytes;
};

static char written_at(int offset)
{
    return (char)(test_mix(offset) | 1);
}

static int offset_of(const struct scene *scene, int byte)
{
    int position = scene->position + byte, within = position % scene->size, block = 0;
    while (within >= scene->lengths[block])
        within -= scene->lengths[block++];
    return scene->disp + position / scene->size * scene->extent + scene->places[block] + within;
}

/* A tile's blocks are dealt to the ranks: mostly in turn, but also to none or to several. */
static struct scene scene_of(int number, int rank)
{
    struct test_random shared = test_random_stream(number);
    struct test_random own = test_random_stream(1000 * (number + 1) + rank);
    int ranks = test_size(), scale = 1 + test_random_log_uniform(&shared, 20000 / ranks);
    int turns = 1 + test_random_log_uniform(&shared, MOST_BLOCKS - 1);
    bool is_tidy = test_random_below(&shared, 2);
    struct scene scene = {.disp = test_random_log_uniform(&shared, 5000)};
    int tiles = 1 + test_random_log_uniform(&shared, 2000);
    for (int i = 0; i < turns * ranks; i++) {
        int length = test_random_between(&shared, 1, scale);
        bool is_mine = is_tidy ? i % ranks == rank : test_random_below(&own, ranks + 1) == 0;
        if (is_mine && scene.blocks < MOST_BLOCKS) {
            scene.lengths[scene.blocks] = length;
            scene.places[scene.blocks++] = scene.extent;
            scene.size += length;
        }
        scene.extent += length;
    }
    CHECK(scene.extent > 0);
    int room = (FILE_BYTES - scene.disp) / scene.extent;
    scene.bytes = scene.size * (tiles < room ? tiles : room);
    if (test_random_below(&shared, 2)) {
        scene.position = test_random_log_uniform(&own, scene.bytes);
        scene.bytes -= scene.position + test_random_log_uniform(&own, scene.bytes - scene.position);
    }
    return scene;
}

static void set_view(MPI_File file, const struct scene *scene)
{
    MPI_Datatype blocks, tile;
    MPI_Type_indexed(scene->blocks, scene->lengths, scene->places, MPI_BYTE, &blocks);
    MPI_Type_create_resized(blocks, 0, scene->extent, &tile);
    MPI_Type_free(&blocks);
    io_set_view(file, scene->disp, MPI_BYTE, tile, "native");
}

/* The same for reads and writes, but for the functions' names. */
#define ACCESS(verb)                                                      \
    if (form == 0)                                                        \
        MPI_File_##verb##_at(file, at, data, count, type, &status);       \
    if (form == 1)                                                        \
        MPI_File_##verb##_c(file, data, count, type, &status);            \
    if (form == 2)                                                        \
        MPI_File_i##verb(file, data, count, type, &request);              \
    if (form == 3)                                                        \
        MPI_File_##verb##_all(file, data, count, type, &status);          \
    if (form == 4)                                                        \
        MPI_File_##verb##_at_all_c(file, at, data, count, type, &status); \
    if (form == 5)                                                        \
        MPI_File_i##verb##_all(file, data, count, type, &request);        \
    if (form == 6)                                                        \
        MPI_File_i##verb##_at_all(file, at, data, count, type, &request); \
    if (form == 7) {                                                      \
        MPI_File_##verb##_at_all_begin(file, at, data, count, type);      \
        MPI_File_##verb##_at_all_end(file, data, &status);                \
    }

/* Moves bytes that are `step` apart in memory, and returns how many. */
static int move(MPI_File file, bool writes, int form, const struct scene *scene, char *data,
                int step)
{
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_BYTE, 0, step, &type);
    MPI_Type_commit(&type);
    MPI_Offset at = scene->position, after;
    int count = scene->bytes;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_File_seek(file, at, MPI_SEEK_SET);
    if (writes) {
        ACCESS(write)
    } else {
        ACCESS(read)
    }
    MPI_Type_free(&type);
    if (request != MPI_REQUEST_NULL)
        MPI_Wait(&request, &status);
    MPI_File_get_position(file, &after);
    CHECK_EQ(after, at + (form == 0 || form == 4 || form >= 6 ? 0 : count));
    return io_count(&status, MPI_BYTE);
}

static void check_write(MPI_File file, int number, int form, int step)
{
    static char contents[FILE_BYTES];
    memset(contents, 2, FILE_BYTES);
    io_set_contents(contents, FILE_BYTES);
    struct scene mine = scene_of(number, test_rank());
    char *data = test_alloc(mine.bytes, step);
    for (int i = 0; i < mine.bytes; i++)
        data[(size_t)i * step] = written_at(offset_of(&mine, i));
    CHECK_EQ(move(file, true, form, &mine, data, step), mine.bytes);
    for (int rank = 0; test_rank() == 0 && rank < test_size(); rank++) {
        struct scene scene = scene_of(number, rank);
        for (int i = 0; i < scene.bytes; i++)
            contents[offset_of(&scene, i)] = written_at(offset_of(&scene, i));
    }
    io_check_contents(contents, FILE_BYTES);
    free(data);
}

static void check_read(MPI_File file, const struct scene *scene, int form, int step, int length)
{
    MPI_File_set_size(file, length);
    char *data = memset(test_alloc(scene->bytes, step), UNTOUCHED, (size_t)scene->bytes * step);
    int count = move(file, false, form, scene, data, step), present = 0;
    for (int i = 0; i < scene->bytes; i++) {
        int offset = offset_of(scene, i);
        present += offset < length;
        CHECK_EQ(data[(size_t)i * step], offset < length ? written_at(offset) : UNTOUCHED);
    }
    CHECK_EQ(count, present);
    MPI_Offset end, offset;
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_get_position(file, &end);
    if (scene->size) {
        MPI_File_get_byte_offset(file, end, &offset);
        CHECK_EQ(offset, offset_of(scene, (int)end - scene->position));
        CHECK(offset >= length && (!end || offset_of(scene, end - 1 - scene->position) < length));
    }
    free(data);
}

int main(void)
{
    io_start();
    for (int number = 0; number < CASES; number++) {
        struct test_random random = test_random_stream(-1 - number);
        char window[16], nodes[16];
        snprintf(window, sizeof window, "%d", 500 + test_random_log_uniform(&random, FILE_BYTES));
        snprintf(nodes, sizeof nodes, "%d", test_random_between(&random, 1, test_size()));
        MPI_File file =
            io_open(CREATE, (const char *[]){"cb_buffer_size", window, "cb_nodes", nodes, NULL});
        MPI_File_set_atomicity(file, number % 11 == 0);
        struct scene scene = scene_of(number, test_rank());
        set_view(file, &scene);
        int step = 1 + (number / 2 + test_rank()) % 3 / 2;
        check_write(file, number, test_random_below(&random, FORMS), step);
        int length = number % 2 ? FILE_BYTES : test_random_log_uniform(&random, FILE_BYTES);
        check_read(file, &scene, test_random_below(&random, FORMS), step, length);
        MPI_File_close(&file);
    }
    io_finish();
}
