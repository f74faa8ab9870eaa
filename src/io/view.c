/* Setting and checking a view, and its arithmetic. */
#include "io/view.h"
#include "api.h"
#include "base/error.h"
#include "base/memory.h"
#include "datatype/construct.h"
#include "io/datarep.h"
#include "io/vote.h"
#include <inttypes.h>
#include <stdio.h>

static struct datatype *retained(struct datatype *type)
{
    object_retain(&type->object);
    return type;
}

struct view view_of_bytes(void)
{
    return (struct view){.etype = retained(datatype_byte),
                         .filetype = retained(datatype_byte),
                         .datarep = &datarep_native,
                         .layout = retained(datatype_byte),
                         .etype_bytes = 1,
                         .runs = 1};
}

void view_clear(struct view *view)
{
    object_release(&view->etype->object);
    object_release(&view->filetype->object);
    if (view->layout)
        object_release(&view->layout->object);
}

int view_position_of(const struct view *view, int64_t etypes, int64_t bytes, int64_t *position)
{
    const struct datatype *layout = view->layout;
    if (etypes < 0)
        return error_new(MPI_ERR_ARG, "offset=%" PRId64 " is negative", etypes);
    __extension__ __int128 first = (__int128)etypes * view->etype_bytes, end = first + bytes;
    if (end < DISK_LIMIT && layout->size) {
        int64_t tile = (int64_t)(end - (bytes > 0)) / layout->size;
        end = __extension__(__int128) tile * layout->extent + view->displacement + layout->true_lb +
              layout->true_extent;
    }
    if (first + bytes >= DISK_LIMIT || end >= DISK_LIMIT)
        return error_new(MPI_ERR_ARG, "offset=%" PRId64 " reaches past 2^62 bytes", etypes);
    *position = (int64_t)first;
    return MPI_SUCCESS;
}

bool view_ascends(const struct view *view, struct stretch stretch)
{
    const struct datatype *layout = view->layout;
    if (view->overlaps)
        return false;
    return layout->extent >= layout->true_extent ||
           stretch.position % layout->size + stretch.bytes <= layout->size;
}

int64_t view_bytes_before(const struct view *view, struct stretch stretch, int64_t offset)
{
    int64_t low = 0, high = stretch.bytes;
    if (!high || view_offset_of(view, stretch.position) >= offset)
        return 0;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (view_offset_of(view, stretch.position + middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t view_runs_in(const struct view *view, int64_t bytes)
{
    return view->layout->dense ? 1 : divide_up(bytes, view->layout->size / view->runs);
}

int64_t view_etype_after(const struct view *view, int64_t offset)
{
    const struct datatype *layout = view->layout;
    if (!layout->size || offset <= view->displacement)
        return 0;
    int64_t tiles = layout->extent ? (offset - view->displacement) / layout->extent + 1 : 1;
    struct stretch all = {0, min64(tiles, DISK_LIMIT / layout->size) * layout->size};
    return divide_up(view_bytes_before(view, all, offset), view->etype_bytes);
}

/* Counts the runs of a tile, and checks their order. */
static int survey(struct view *view, bool may_overlap)
{
    const struct datatype *layout = view->layout;
    struct run_walk walk = runs_walk(layout, 0, layout->size);
    int64_t start = 0, end = 0; /* of the latest run */
    const char *fault = layout->extent < 0 ? "a negative extent" : NULL;
    for (struct stripe stripe; !fault && runs_next_stripe(&walk, &stripe);) {
        bool repeats = stripe.count > 1;
        view->overlaps |= stripe.offset < end || (repeats && stripe.stride < stripe.bytes);
        view->runs += stripe.count;
        if (stripe.offset < 0)
            fault = "a negative displacement";
        else if (stripe.offset < start || (repeats && stripe.stride < 0))
            fault = "decreasing displacements";
        else if (view->overlaps && !may_overlap)
            fault = "parts that overlap, and the file can be written";
        start = stripe.offset + (stripe.count - 1) * stripe.stride;
        end = start + stripe.bytes;
    }
    if (fault)
        return error_new(MPI_ERR_IO, "filetype=%s has %s", datatype_name(view->filetype), fault);
    return MPI_SUCCESS;
}

static int check_displacement(const struct file *file, int64_t disp)
{
    if (!(file->amode & MPI_MODE_SEQUENTIAL)) {
        if (disp < 0 || disp >= DISK_LIMIT)
            return error_new(MPI_ERR_ARG, "disp=%" PRId64 " is not from 0 to 2^62", disp);
    } else if (disp != MPI_DISPLACEMENT_CURRENT) {
        return error_new(MPI_ERR_ARG,
                         "disp=%" PRId64 ", but a sequential file needs MPI_DISPLACEMENT_CURRENT",
                         disp);
    }
    return MPI_SUCCESS;
}

static int complete_view(struct view *view, const struct file *file, const char *datarep)
{
    TRY(check_displacement(file, view->displacement));
    TRY(datarep_find(datarep, &view->datarep));
    TRY(datarep_size_of(view->datarep, view->etype, &view->etype_bytes));
    TRY(datarep_layout_of(view->datarep, view->filetype, &view->layout));
    view->etype_bytes = max64(view->etype_bytes, 1);
    if (view->layout->size % view->etype_bytes)
        return error_new(MPI_ERR_TYPE,
                         "filetype has %" PRId64 " bytes, which are not whole etypes of %" PRId64,
                         view->layout->size, view->etype_bytes);
    return survey(view, file->amode & MPI_MODE_RDONLY);
}

int api_file_set_view(struct file *fh, MPI_Offset disp, struct datatype *etype,
                      struct datatype *filetype, const char *datarep, struct info *info)
{
    struct view view = {disp, retained(etype), .filetype = retained(filetype)};
    vote_await_exchanges(fh);
    struct vote vote = {.code = complete_view(&view, fh, datarep)};
    vote.own = !vote.code && !view.layout->dense;
    vote.all = memory_array(fh->comm->size, sizeof *vote.all);
    int code = vote_hold(fh, COLLECTIVE_File_set_view, vote);
    bool has_gaps = false;
    for (int rank = 0; rank < fh->comm->size; rank++)
        has_gaps |= vote.all[rank];
    free(vote.all);
    if (code) {
        view_clear(&view);
        return code;
    }
    if (disp == MPI_DISPLACEMENT_CURRENT)
        view.displacement =
            view_offset_of(&fh->view, shared_pointer_get(&fh->shared) * fh->view.etype_bytes);
    view_clear(&fh->view);
    fh->view = view;
    fh->some_view_has_gaps = has_gaps;
    fh->pointer = 0;
    shared_pointer_set(&fh->shared, 0);
    return api_file_set_info(fh, info);
}

/* A derived type goes to the program as a new one, without the old one's name or attributes. */
static int copy_of(struct datatype *type, struct datatype **copy)
{
    if (type->object.predefined) {
        *copy = retained(type);
        return MPI_SUCCESS;
    }
    TRY(construct_contiguous(1, type, copy, false));
    (*copy)->committed = true;
    return MPI_SUCCESS;
}

int api_file_get_view(struct file *fh, MPI_Offset *disp, struct datatype **etype,
                      struct datatype **filetype, char *datarep)
{
    *disp = fh->view.displacement;
    snprintf(datarep, MPI_MAX_DATAREP_STRING, "%s", fh->view.datarep->name);
    TRY(copy_of(fh->view.etype, etype));
    return copy_of(fh->view.filetype, filetype);
}

int api_file_get_byte_offset(struct file *fh, MPI_Offset offset, MPI_Offset *disp)
{
    int64_t position = 0;
    TRY(view_position_of(&fh->view, offset, 0, &position));
    *disp = view_offset_of(&fh->view, position);
    return MPI_SUCCESS;
}

int api_file_get_type_extent(struct file *fh, struct datatype *datatype, int64_t *extent)
{
    struct datatype *layout;
    TRY(datarep_layout_of(fh->view.datarep, datatype, &layout));
    *extent = layout->extent;
    object_release(&layout->object);
    return MPI_SUCCESS;
}
