/* Turns a job's filled columns into the batch. The outcome, errors included, depends on the order
 * of the samples and never on the order in which they arrived. */
#ifndef STK_LOADER_COLLATE_H
#define STK_LOADER_COLLATE_H

#include "loader/job.h"

/* For the one thread that finishes the job's last sample. A failure is recorded in the job. */
void stk_collate(stk_job *job);

#endif
