#include "storage/fetch/agenda.h"

#include <stdlib.h>
#include <string.h>

#include "core/limits.h"
#include "core/memory.h"

enum {
    DISTRICT_BYTES = 8 << 20, /* Larger requests to an object store are no faster. */
    MOST_DISTRICTS = 1 << 17,
    LEAST_FRONT_BYTES = 1 << 20,
    FRONTS_IN_BUDGET = 256,
    /* A first batch waits for no more than this of what other batches read. */
    MOST_BYTES_BEFORE_FIRST_BATCH = 64 << 20,
};

typedef struct stk_want {
    stk_holding *holding;
    int64_t offset, size, batch;
} want;

/* The wants that begin in one stretch of an object, since there was last none. */
typedef struct stk_district {
    int64_t start, end, bytes, count, last_batch;
    int64_t uncovered;
    bool is_begun; /* Merging it now would fetch again what has been read and dropped. */
} district;

static district *district_of(const want *wanted) {
    size_t place = (size_t)(wanted->offset / DISTRICT_BYTES);
    bool has_one = wanted->size > 0 && wanted->size <= DISTRICT_BYTES && place < MOST_DISTRICTS;
    return has_one ? &wanted->holding->districts[place] : NULL;
}

static bool reserve_district(stk_holding *holding, int64_t offset) {
    size_t place = (size_t)(offset / DISTRICT_BYTES), before = holding->district_count;
    if (place < before || place >= MOST_DISTRICTS) return true;
    district *districts = stk_reallocate(holding->districts, place + 1, sizeof *districts);
    if (!districts) return false;
    memset(districts + before, 0, (place + 1 - before) * sizeof *districts);
    holding->districts = districts;
    holding->district_count = place + 1;
    return true;
}

static bool reserve_want(stk_agenda *agenda) {
    if (agenda->first > agenda->end / 2) {
        agenda->end -= agenda->first;
        memmove(agenda->wants, agenda->wants + agenda->first, agenda->end * sizeof(want));
        agenda->first = 0;
    }
    want *wants = stk_reserve(agenda->wants, &agenda->capacity, agenda->end + 1, sizeof *wants);
    if (wants) agenda->wants = wants;
    return wants != NULL;
}

static void join_district(district *area, const want *wanted) {
    if (area->uncovered++ == 0) *area = (district){.start = wanted->offset, .uncovered = 1};
    area->start = STK_MIN(area->start, wanted->offset);
    area->end = STK_MAX(area->end, wanted->offset + wanted->size);
    area->bytes += wanted->size;
    area->count++;
    area->last_batch = wanted->batch;
}

void stk_agenda_add(stk_agenda *agenda, const char *url, int64_t offset, int64_t size,
                    int64_t batch) {
    if (size > stk_limit_get(STK_MAX_FILE_BYTES) || !reserve_want(agenda)) return;
    const want wanted = {stk_holdings_find_or_add(agenda->holdings, url), offset, size, batch};
    if (!wanted.holding) return;
    if (size > 0 && !reserve_district(wanted.holding, offset)) {
        stk_holdings_leave(agenda->holdings, wanted.holding);
        return;
    }
    district *area = district_of(&wanted);
    if (area) join_district(area, &wanted);
    agenda->wants[agenda->end++] = wanted;
    agenda->bytes += STK_MIN(size, DISTRICT_BYTES);
}

static void retire_first(stk_agenda *agenda) {
    const want *wanted = &agenda->wants[agenda->first++];
    district *area = district_of(wanted);
    if (area) area->uncovered--;
    agenda->bytes -= STK_MIN(wanted->size, DISTRICT_BYTES);
    stk_holdings_leave(agenda->holdings, wanted->holding);
}

static bool has_room(const stk_agenda *agenda, int64_t bytes) {
    return agenda->holdings->charge + bytes <= agenda->budget;
}

/* Keeps the pieces within the model for as long as it, and queues the gaps of over `least` bytes.
 */
static void cover(stk_agenda *agenda, stk_piece model, int64_t least) {
    for (int64_t at = model.start, end = model.end; at < end;) {
        stk_piece *next = stk_holding_piece_from(model.holding, at);
        model.start = at;
        model.end = next ? STK_MIN(next->start, end) : end;
        if (model.end - at > least) stk_holdings_queue(agenda->holdings, model);
        if (!next || next->start >= end) return;
        next->last_batch = STK_MAX(next->last_batch, model.last_batch);
        at = next->end;
    }
}

static bool is_covered(const want *wanted) {
    const stk_piece *piece = stk_holding_piece_from(wanted->holding, wanted->offset);
    return piece && piece->start <= wanted->offset && piece->end >= wanted->offset + wanted->size;
}

/* A window that is resumed has gaps, and is still read whole unless little of it is left. */
static bool is_worth_merging(const stk_agenda *agenda, const district *area) {
    int64_t filled = area->bytes + area->count * STK_BYTES_BETWEEN_SAMPLES;
    return area->count > 1 && !area->is_begun &&
           area->end - area->start <= filled * (agenda->horizon.has_windows ? 4 : 1);
}

/* Merged pieces leave some of the budget to the samples that are fetched one by one. */
static void merge_if_possible(stk_agenda *agenda, const want *wanted, const district *area) {
    if (!is_worth_merging(agenda, area) ||
        !has_room(agenda, area->end - area->start + agenda->budget / 8))
        return;
    stk_piece model = {.holding = wanted->holding,
                       .start = area->start,
                       .end = area->end,
                       .last_batch = area->last_batch,
                       .kind = STK_PIECE_MERGED};
    cover(agenda, model, STK_BYTES_BETWEEN_SAMPLES);
}

static stk_piece piece_for(const stk_agenda *agenda, const want *wanted) {
    int64_t front = STK_CLAMP(agenda->budget / FRONTS_IN_BUDGET, LEAST_FRONT_BYTES, DISTRICT_BYTES);
    return (stk_piece){.holding = wanted->holding,
                       .start = wanted->offset,
                       .end = wanted->offset + (wanted->size > 0 ? wanted->size : front),
                       .last_batch = wanted->batch,
                       .kind = wanted->size > 0 ? STK_PIECE_EXACT : STK_PIECE_FRONT};
}

/* False if the want has to wait. */
static bool plan_want(stk_agenda *agenda, const want *wanted) {
    const stk_horizon *horizon = &agenda->horizon;
    if (wanted->batch <= horizon->made) return true;
    if (wanted->batch > horizon->far) return false;
    district *area = district_of(wanted);
    bool is_hurried =
        wanted->batch == horizon->first && agenda->bytes > MOST_BYTES_BEFORE_FIRST_BATCH;
    if (area && !is_hurried) merge_if_possible(agenda, wanted, area);

    stk_piece piece = piece_for(agenda, wanted);
    int64_t size = piece.end - piece.start;
    if (!is_covered(wanted)) {
        bool is_due = wanted->batch <= horizon->submitted, fits = has_room(agenda, size);
        if (!is_due && (wanted->batch > horizon->near || !fits)) return false;
        if (!fits && size > DISTRICT_BYTES) return true;
        if (area && !is_hurried) area->is_begun = true;
    }
    cover(agenda, piece, 0);
    return true;
}

void stk_agenda_plan(stk_agenda *agenda) {
    while (agenda->first < agenda->end && plan_want(agenda, &agenda->wants[agenda->first]))
        retire_first(agenda);
}

void stk_agenda_follow(stk_agenda *agenda, const stk_piece *front) {
    int64_t size = front->reply.size;
    bool has_all = front->bytes && front->reply.offset + (int64_t)front->bytes->size >= size;
    if (has_all || size > stk_limit_get(STK_MAX_FILE_BYTES) || !has_room(agenda, size - front->end))
        return;
    stk_piece model = {
        .holding = front->holding, .last_batch = front->last_batch, .kind = STK_PIECE_EXACT};
    for (model.start = front->end; model.start < size; model.start = model.end) {
        model.end = STK_MIN(model.start + DISTRICT_BYTES, size);
        cover(agenda, model, 0);
    }
}

void stk_agenda_clear(stk_agenda *agenda) {
    while (agenda->first < agenda->end) retire_first(agenda);
    free(agenda->wants);
    *agenda = (stk_agenda){.holdings = agenda->holdings, .budget = agenda->budget};
}
