/* The matching of rows to columns with the greatest total weight. */
#pragma once

#include <glib.h>

typedef struct {
  guint column;
  float weight; /* above 0 */
} HvEdge;

/* Row r may take the columns of @edges from @first[r] to before @first[r + 1]. Sets each row's
 * @choice to its column, or to -1. */
void hv_assign(const HvEdge *edges, const guint *first, guint rows, guint columns, int *choice);
