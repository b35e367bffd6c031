/* The branch of a camera's pipeline that looks for objects. It fails and starts again by itself, so
 * that a bad model or a lost GPU costs no recording. One thread may call. */
#pragma once

#include "events.h"

typedef struct Analysis Analysis;

/* It takes coded pictures from the tee @fork, and adds those it looks at to the atomic @frames. */
Analysis *analysis_new(const Config *config, const char *folder, Events *events, int *frames,
                       GstElement *fork);

/* Ends the open tracks. */
void analysis_free(Analysis *analysis);

/* Prints the branch's messages, stops it after an error, and starts it when that is due. */
void analysis_keep_running(Analysis *analysis);
