#include "storage/fetch/holdings.h"

#include <stdlib.h>
#include <string.h>

#include "core/hash.h"
#include "core/memory.h"

void stk_holdings_init(stk_holdings *holdings) {
    TAILQ_INIT(&holdings->queued);
    TAILQ_INIT(&holdings->started);
}

static stk_holding **link_to(stk_holdings *holdings, const char *url) {
    uint64_t hash = stk_hash_text(STK_HASH_START, url);
    stk_holding **link = &holdings->chains[(hash ^ hash >> 32) % STK_HOLDING_CHAINS];
    while (*link && strcmp((*link)->url, url) != 0) link = &(*link)->next;
    return link;
}

stk_holding *stk_holdings_find(stk_holdings *holdings, const char *url) {
    stk_holding *holding = *link_to(holdings, url);
    if (holding) holding->users++;
    return holding;
}

stk_holding *stk_holdings_find_or_add(stk_holdings *holdings, const char *url) {
    stk_holding **link = link_to(holdings, url);
    if (!*link) {
        size_t url_size = strlen(url) + 1;
        *link = stk_allocate(1, sizeof **link + url_size);
        if (!*link) return NULL;
        memcpy((*link)->url, url, url_size);
    }
    (*link)->users++;
    return *link;
}

static void drop_if_idle(stk_holdings *holdings, stk_holding *holding) {
    if (holding->users > 0 || holding->count > 0) return;
    *link_to(holdings, holding->url) = holding->next;
    free(holding->pieces);
    free(holding->districts);
    free(holding);
}

void stk_holdings_leave(stk_holdings *holdings, stk_holding *holding) {
    holding->users--;
    drop_if_idle(holdings, holding);
}

static size_t place_from(const stk_holding *holding, int64_t offset) {
    size_t low = 0, high = holding->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (holding->pieces[middle]->end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

stk_piece *stk_holding_piece_from(const stk_holding *holding, int64_t offset) {
    size_t place = place_from(holding, offset);
    return place < holding->count ? holding->pieces[place] : NULL;
}

static void set_charge(stk_holdings *holdings, stk_piece *piece, int64_t charge) {
    holdings->charge += charge - piece->charge;
    piece->charge = charge;
}

bool stk_holdings_queue(stk_holdings *holdings, stk_piece model) {
    stk_holding *holding = model.holding;
    stk_piece **pieces =
        stk_reserve(holding->pieces, &holding->capacity, holding->count + 1, sizeof(stk_piece *));
    if (!pieces) return false;
    holding->pieces = pieces;
    stk_piece *piece = stk_allocate(1, sizeof *piece);
    if (!piece) return false;
    *piece = model;
    size_t place = place_from(holding, piece->start);
    memmove(pieces + place + 1, pieces + place, (holding->count++ - place) * sizeof(stk_piece *));
    pieces[place] = piece;
    set_charge(holdings, piece, piece->end - piece->start);
    TAILQ_INSERT_TAIL(&holdings->queued, piece, link);
    return true;
}

void stk_holdings_start(stk_holdings *holdings, stk_piece *piece) {
    TAILQ_REMOVE(&holdings->queued, piece, link);
    TAILQ_INSERT_TAIL(&holdings->started, piece, link);
    piece->state = STK_PIECE_UNDER_WAY;
}

void stk_holdings_settle(stk_holdings *holdings, stk_piece *piece, stk_buffer *bytes) {
    piece->state = STK_PIECE_SETTLED;
    piece->bytes = bytes;
    set_charge(holdings, piece, bytes ? (int64_t)bytes->size : 0);
    holdings->held += piece->charge;
    holdings->most_held = STK_MAX(holdings->most_held, holdings->held);
}

static void drop(stk_holdings *holdings, stk_piece *piece) {
    stk_holding *holding = piece->holding;
    size_t place = place_from(holding, piece->start);
    memmove(holding->pieces + place, holding->pieces + place + 1,
            (--holding->count - place) * sizeof(stk_piece *));
    if (piece->bytes) holdings->held -= piece->charge;
    set_charge(holdings, piece, 0);
    stk_release(piece->bytes);
    free(piece->failure);
    free(piece);
    drop_if_idle(holdings, holding);
}

static void drop_from(stk_holdings *holdings, struct stk_piece_list *list, int64_t batch) {
    for (stk_piece *piece = TAILQ_FIRST(list), *next; piece; piece = next) {
        next = TAILQ_NEXT(piece, link);
        if (piece->last_batch > batch || piece->state == STK_PIECE_UNDER_WAY) continue;
        TAILQ_REMOVE(list, piece, link);
        drop(holdings, piece);
    }
}

void stk_holdings_drop_through(stk_holdings *holdings, int64_t batch) {
    drop_from(holdings, &holdings->queued, batch);
    drop_from(holdings, &holdings->started, batch);
}
