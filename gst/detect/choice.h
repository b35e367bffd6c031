/* Classes that are chosen by name, each with its threshold. */
#pragma once

#include "model/labels.h"

/* The threshold, as a float, of each class up to the last that @names has; infinite for one that it
 * has not. @thresholds has one for each name. A name that is no label may be an index. */
GArray *hv_choose_classes(const char *const *names, const double *thresholds,
                          const HvLabels *labels, int classes, GError **error);
