/* The Hungarian method by shortest augmenting paths. A search visits only the columns that it can
 * reach, so objects that lie apart cost nothing. Each row has a spare column of weight 0. */
#include "track/assignment.h"

#include <math.h>

typedef struct {
  double price, distance;
  int row;       /* that holds it, or -1 */
  int from;      /* the row that the search came by */
  guint search;  /* the last that reached it */
  gboolean done; /* in that search */
} Column;

typedef struct {
  const HvEdge *edges;
  const guint *first;
  guint spares; /* the first of them */
  Column *columns;
  double *profit;  /* of each row: its edge's weight less its column's price */
  GArray *reached; /* the indices of columns, those that are done first */
  guint search;
} Solver;

static void reach(Solver *solver, guint index, int row, double distance) {
  Column *column = &solver->columns[index];
  if (column->search != solver->search) {
    *column = (Column){column->price, INFINITY, column->row, .search = solver->search};
    g_array_append_val(solver->reached, index);
  }
  if (!column->done && distance + column->price < column->distance) {
    column->distance = distance + column->price;
    column->from = row;
  }
}

/* Among equals a free column, which ends the search. */
static gboolean is_nearer(const Column *a, const Column *b) {
  return a->distance < b->distance || (a->distance == b->distance && a->row < 0);
}

static void add_row(Solver *solver, int start, int *choice) {
  Column *columns = solver->columns;
  guint n_done = 0, last = 0;
  double distance = 0;
  solver->search++;
  g_array_set_size(solver->reached, 0);
  for (int row = start; row >= 0; row = columns[last].row) {
    double base = distance + solver->profit[row];
    reach(solver, solver->spares + row, row, base);
    for (guint e = solver->first[row]; e < solver->first[row + 1]; e++)
      reach(solver, solver->edges[e].column, row, base - solver->edges[e].weight);
    guint *reached = (guint *)solver->reached->data, nearest = n_done;
    for (guint i = n_done + 1; i < solver->reached->len; i++)
      nearest = is_nearer(&columns[reached[i]], &columns[reached[nearest]]) ? i : nearest;
    last = reached[nearest];
    reached[nearest] = reached[n_done];
    reached[n_done++] = last;
    columns[last].done = TRUE;
    distance = columns[last].distance;
  }

  solver->profit[start] = -distance;
  for (guint i = 0; i + 1 < n_done; i++) {
    Column *column = &columns[g_array_index(solver->reached, guint, i)];
    column->price += distance - column->distance;
    solver->profit[column->row] -= distance - column->distance;
  }
  for (int index = (int)last; index >= 0;) {
    int row = columns[index].row = columns[index].from, freed = choice[row];
    choice[row] = index;
    index = freed;
  }
}

void hv_assign(const HvEdge *edges, const guint *first, guint rows, guint columns, int *choice) {
  g_autofree Column *all = g_new(Column, columns + rows);
  g_autofree double *profit = g_new0(double, rows);
  g_autoptr(GArray) reached = g_array_new(FALSE, FALSE, sizeof(guint));
  Solver solver = {edges, first, columns, all, profit, reached, 0};
  for (guint i = 0; i < columns + rows; i++)
    all[i] = (Column){.row = -1};
  for (guint row = 0; row < rows; row++) {
    choice[row] = -1;
    add_row(&solver, (int)row, choice);
  }
  for (guint row = 0; row < rows; row++)
    choice[row] = choice[row] < (int)columns ? choice[row] : -1;
}
