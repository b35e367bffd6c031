/* What the library makes of those files. */
#pragma once

#include "fixture.h"
#include "model/model.h"

HvModel *load_model(const char *path);

/* Checks that the message holds each of the @parts, which bars divide. Frees @error. */
void assert_error(GError *error, const char *parts);
void assert_model_refused(const char *path, const char *parts);

/* A path under $HV_SHARED_DATA; or NULL, after reporting the skip. */
char *shared_file(const char *name);
