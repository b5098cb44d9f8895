/* Checks and stores the values of one declared JSON field, record after record.
 * A failure's cause continues a sentence that begins with the field's name. */
#ifndef STK_PARSERS_JSON_FIELD_H
#define STK_PARSERS_JSON_FIELD_H

#include "parsers/json.h"
#include "parsers/json_segmentation.h"
#include "parsers/series.h"

typedef struct {
    stk_json_field *field;
    stk_series numbers, counts, faulty;
    stk_strings *texts, *faults;
    int64_t record;       /* The current one, from 0. */
    bool present;         /* In the current record. */
    bool spoiled;         /* Likewise. */
    int open_lists;       /* Within the current value. */
    int64_t record_start; /* Where in `numbers` the current record begins. */
    int64_t row_start;    /* Where the latest inner list begins, or -1 once it has ended. */
    stk_json_segmentation segmentation;
} stk_collector;

bool stk_collector_start(stk_collector *collector, stk_json_field *field);

bool stk_collect_number(stk_collector *collector, const char *text, size_t length);
bool stk_collect_text(stk_collector *collector, const char *text, size_t length);
bool stk_collect_null(stk_collector *collector);
bool stk_collect_list_start(stk_collector *collector);
bool stk_collect_list_end(stk_collector *collector);
bool stk_collect_record_end(stk_collector *collector);

/* A segmentation takes every event of its value through this one. */
bool stk_collect_segmentation(stk_collector *collector, stk_json_event event, const char *text,
                              size_t length);

/* Fails, saying that the field cannot hold `found`. */
bool stk_collector_refuse(const stk_collector *collector, const char *found);

/* Notes the cause, and makes the current record's value absent. The rest of it must not follow. */
bool stk_collector_spoil(stk_collector *collector, const char *cause);

/* Moves what was collected to the field's results. */
bool stk_collector_finish(stk_collector *collector);

/* Frees what has not been moved. Accepts a zeroed collector. */
void stk_collector_discard(stk_collector *collector);

#endif
